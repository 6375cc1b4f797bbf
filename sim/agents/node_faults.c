/* A trouble is kept as the time at which it ends, so that overlapping events need no care. */
#include "sim/agents/node_faults.h"

#include <string.h>

#include "sim/agents/relayout.h"
#include "sim/engine/binding.h"
#include "sim/engine/lives.h"
#include "sim/queue/backfill.h"
#include "traces/nodes/inventory.h"

enum trouble {
    DOWN,
    NO_PLUGIN,
    HUNG,
    HUNG_WITH_MIG,
    CORDONED,
    FAULTS, /* So many end with `recover`. */
    RECONFIGURING = FAULTS,
    STARTING,
    TROUBLES
};

struct node_state {
    int64_t until_ms[TROUBLES];
    bool absent;
    bool blocked;                            /* The kubelet's loop is stuck. */
    bool drain_stalls;                       /* A drain waits for that to end. */
    GSequenceIter *refresh;                  /* When its next trouble ends. */
    const struct mig_node_spec *next_layout; /* It waits for GPUs to come free. */
};

struct nodes {
    struct node_state *states;
    int64_t *unhealthy_until_ms; /* By GPU. */
};

static void refresh(struct engine *engine, uint32_t node);

void nodes_create(struct engine *engine)
{
    struct nodes *nodes = engine->nodes = g_new(struct nodes, 1);

    nodes->states = g_new0(struct node_state, mig_node_count(engine->cluster));
    nodes->unhealthy_until_ms = g_new0(int64_t, mig_gpu_count(engine->cluster) + 1);
    for (uint32_t node = 0; node < mig_node_count(engine->cluster); node++) {
        nodes->states[node].absent = inventory_joins_ms(engine->scenario->loader, node) > 0;
        if (nodes->states[node].absent)
            refresh(engine, node);
    }
}

void nodes_destroy(struct nodes *nodes)
{
    if (!nodes)
        return;
    g_free(nodes->states);
    g_free(nodes->unhealthy_until_ms);
    g_free(nodes);
}

static bool has(const struct engine *engine, uint32_t node, enum trouble trouble)
{
    return engine->nodes->states[node].until_ms[trouble] > engine->now_ms;
}

static int64_t *unhealthy_until_ms(const struct engine *engine, uint32_t node)
{
    return &engine->nodes->unhealthy_until_ms[mig_node_status(engine->cluster, node)->first_gpu];
}

static void refresh_at(struct engine *engine, uint32_t node, int64_t at_ms)
{
    GSequenceIter **task = &engine->nodes->states[node].refresh;

    agenda_cancel(task);
    if (at_ms != FOR_GOOD)
        *task = agenda_add(engine->agenda, (struct task){.at_ms = at_ms, TASK_REFRESH_NODE, node});
}

static int64_t next_end_ms(const struct engine *engine, const int64_t *until_ms, size_t count,
                           int64_t earliest_ms)
{
    for (size_t i = 0; i < count; i++)
        earliest_ms = until_ms[i] > engine->now_ms ? MIN(earliest_ms, until_ms[i]) : earliest_ms;
    return earliest_ms;
}

static void prolong(const struct engine *engine, int64_t *until_ms, int64_t for_ms)
{
    *until_ms = MAX(*until_ms, for_ms == FOR_GOOD ? FOR_GOOD : engine->now_ms + for_ms);
}

static void afflict(struct engine *engine, uint32_t node, enum trouble trouble, int64_t for_ms)
{
    prolong(engine, &engine->nodes->states[node].until_ms[trouble], for_ms);
}

/* The driver and plugin then have to start again. */
static void stop_plugin(struct engine *engine, uint32_t node, int64_t for_ms)
{
    afflict(engine, node, NO_PLUGIN,
            for_ms == FOR_GOOD ? for_ms : for_ms + engine->scenario->delays_ms[DELAY_NODE_STARTUP]);
}

static bool is_hung(const struct engine *engine, uint32_t node)
{
    const struct mig_node_spec *spec = mig_node_spec(engine->cluster, node);

    for (unsigned gpu = 0; has(engine, node, HUNG_WITH_MIG) && gpu < spec->gpu_count; gpu++)
        if (has_mig_on(spec, gpu))
            return true;
    return has(engine, node, HUNG);
}

bool nodes_block_admission(struct engine *engine, const struct life *life)
{
    const struct mig_request_spec *request =
        mig_request_spec(engine->shapes[life->shape].pod.request);
    struct node_state *state = &engine->nodes->states[life->held.node];

    /* A claim goes to the DRA driver. Its device class has no slash, and a resource has. */
    for (size_t i = 0; i < request->want_count; i++)
        state->blocked |=
            strchr(request->wants[i].resource, '/') && is_hung(engine, life->held.node);
    return state->blocked;
}

/* Their numbers, since disturbing one pod can end others. */
static GArray *list_residents(const struct engine *engine, uint32_t node)
{
    GArray *pods = g_array_new(false, false, sizeof(uint32_t));

    FOR_EACH_LINK(link, &engine->residents[node])
        g_array_append_val(pods, ((struct life *)link->data)->pod);
    return pods;
}

static bool uses_any(const struct life *life, const bool *gpus)
{
    for (uint32_t i = 0; i < life->held.device_count; i++)
        if (gpus[life->held.devices[i].gpu])
            return true;
    return false;
}

/* Those that use one of `gpus`; or if that is NULL all, but that an eviction spares DaemonSets. */
static void remove_pods(struct engine *engine, uint32_t node, const bool *gpus,
                        enum pod_state state, const char *reason)
{
    g_autoptr(GArray) pods = list_residents(engine, node);
    int64_t delay_ms =
        state == POD_LOST && !gpus ? engine->scenario->delays_ms[DELAY_NODE_LOSS] : 0;

    for (guint i = 0; i < pods->len; i++) {
        struct life *life = engine->lives[g_array_index(pods, uint32_t, i)];

        if (life && life->phase >= PHASE_BLOCKED &&
            (gpus ? uses_any(life, gpus)
                  : state == POD_LOST || engine->shapes[life->shape].source->life.controller !=
                                             CONTROLLER_DAEMON_SET))
            life_disrupt(engine, life, state, reason, delay_ms);
    }
}

static void drain(struct engine *engine, uint32_t node)
{
    struct node_state *state = &engine->nodes->states[node];

    state->drain_stalls = state->blocked;
    if (!state->blocked)
        remove_pods(engine, node, NULL, POD_EVICTED, "its node was drained");
}

static void unblock(struct engine *engine, uint32_t node)
{
    struct node_state *state = &engine->nodes->states[node];

    state->blocked = false;
    if (state->drain_stalls && has(engine, node, CORDONED))
        drain(engine, node);
    state->drain_stalls = false;

    g_autoptr(GArray) pods = list_residents(engine, node);

    for (guint i = 0; i < pods->len; i++) {
        struct life *life = engine->lives[g_array_index(pods, uint32_t, i)];

        if (life && life->phase == PHASE_BLOCKED)
            life_admit(engine, life);
    }
}

static bool holds_pods(const struct engine *engine, uint32_t node, const struct relayout *plan)
{
    FOR_EACH_LINK(link, &engine->residents[node])
        if (uses_any(link->data, plan->clears))
            return true;
    return false;
}

static void change_layout_if_free(struct engine *engine, uint32_t node)
{
    struct node_state *state = &engine->nodes->states[node];
    struct relayout plan;

    relayout_plan(mig_node_spec(engine->cluster, node), state->next_layout,
                  engine->scenario->delays_ms, &plan);
    if (holds_pods(engine, node, &plan))
        return;
    mig_cluster_set_layout(engine->cluster, node, g_steal_pointer(&state->next_layout));
    afflict(engine, node, RECONFIGURING, plan.duration_ms);
}

static void set_mig(struct engine *engine, const struct event *event, uint32_t position)
{
    uint32_t node = event->nodes[position];
    struct node_state *state = &engine->nodes->states[node];
    struct disruption *disruption = &engine->result->disruption;
    struct relayout plan;

    relayout_plan(mig_node_spec(engine->cluster, node), &event->layouts[position],
                  engine->scenario->delays_ms, &plan);
    state->next_layout = plan.changes ? &event->layouts[position] : NULL;
    if (!holds_pods(engine, node, &plan) || event->if_busy == BUSY_WAIT)
        return;
    if (event->if_busy == BUSY_EVICT) {
        remove_pods(engine, node, plan.clears, POD_EVICTED, "its GPU was given another MIG layout");
        return;
    }
    state->next_layout = NULL;
    afflict(engine, node, RECONFIGURING, engine->scenario->delays_ms[DELAY_MIG_MANAGER]);
    if (!disruption->failed_layout_changes++) {
        disruption->first_failed_node = g_intern_string(mig_node_spec(engine->cluster, node)->name);
        disruption->first_failed_ms = engine->now_ms;
    }
}

static void fail_gpus(struct engine *engine, const struct event *event, uint32_t node,
                      uint64_t draw)
{
    uint32_t gpu_count = mig_node_status(engine->cluster, node)->gpu_count;
    bool failed[MIG_MAX_GPUS_PER_NODE] = {0};
    int64_t index = 0;

    FOR_EACH_ITEM(gpu, event->gpus)
        if (field_integer(value_field(gpu), 0, MIG_MAX_GPUS_PER_NODE - 1, &index, NULL))
            failed[index] = true;
    if (!event->gpus && gpu_count)
        failed[draw % gpu_count] = true;
    for (unsigned gpu = 0; gpu < gpu_count; gpu++)
        if (failed[gpu])
            prolong(engine, &unhealthy_until_ms(engine, node)[gpu], event->for_ms);
    if (event->evicts)
        remove_pods(engine, node, failed, POD_LOST, "its GPU failed");
}

static void fail_node(struct engine *engine, uint32_t node, int64_t for_ms)
{
    afflict(engine, node, DOWN, for_ms);
    stop_plugin(engine, node, for_ms);
    remove_pods(engine, node, NULL, POD_LOST, "its node failed");
    engine->nodes->states[node].blocked = engine->nodes->states[node].drain_stalls = false;
}

static void recover(struct engine *engine, uint32_t node)
{
    bool restarts = has(engine, node, NO_PLUGIN);

    memset(engine->nodes->states[node].until_ms, 0, FAULTS * sizeof(int64_t));
    memset(unhealthy_until_ms(engine, node), 0,
           mig_node_status(engine->cluster, node)->gpu_count * sizeof(int64_t));
    if (restarts)
        stop_plugin(engine, node, 0);
}

void nodes_strike(struct engine *engine, const struct event *event, uint32_t position,
                  uint64_t draw)
{
    uint32_t node = event->nodes[position];

    if (engine->nodes->states[node].absent && event->action != ADD_NODES)
        return;
    switch (event->action) {
    case HANG_PLUGIN:
        afflict(engine, node, event->only_mig ? HUNG_WITH_MIG : HUNG, event->for_ms);
        break;
    case STOP_PLUGIN:
        stop_plugin(engine, node, event->for_ms);
        break;
    case FAIL_NODE:
        fail_node(engine, node, event->for_ms);
        break;
    case FAIL_GPU:
        fail_gpus(engine, event, node, draw);
        break;
    case CORDON:
    case DRAIN:
        afflict(engine, node, CORDONED, event->for_ms);
        if (event->action == DRAIN)
            drain(engine, node);
        break;
    case UNCORDON:
        engine->nodes->states[node].until_ms[CORDONED] = 0;
        break;
    case RECOVER:
        recover(engine, node);
        break;
    case ADD_NODES:
        engine->nodes->states[node].absent = false;
        afflict(engine, node, STARTING, engine->scenario->delays_ms[DELAY_NODE_STARTUP]);
        break;
    default:
        set_mig(engine, event, position);
    }
    refresh(engine, node);
}

static void refresh(struct engine *engine, uint32_t node)
{
    struct node_state *state = &engine->nodes->states[node];

    if (state->next_layout)
        change_layout_if_free(engine, node);

    enum mig_service service = state->absent                 ? MIG_ABSENT
                               : has(engine, node, DOWN)     ? MIG_DOWN
                               : has(engine, node, CORDONED) ? MIG_CORDONED
                                                             : MIG_IN_SERVICE;
    bool reconfiguring = state->next_layout || has(engine, node, RECONFIGURING);
    bool offers_none = state->absent || reconfiguring || has(engine, node, NO_PLUGIN) ||
                       has(engine, node, STARTING);
    bool faulty = service != MIG_IN_SERVICE || has(engine, node, NO_PLUGIN);

    mig_cluster_set_service(engine->cluster, node, service);
    for (unsigned gpu = 0; gpu < mig_node_status(engine->cluster, node)->gpu_count; gpu++) {
        bool unhealthy = unhealthy_until_ms(engine, node)[gpu] > engine->now_ms;

        mig_cluster_withhold_gpu(engine->cluster, node, gpu, offers_none || unhealthy);
        faulty |= unhealthy && !offers_none;
    }
    causes_set_obstacle(engine->causes, node,
                        state->absent   ? NO_CAUSE
                        : faulty        ? CAUSE_NODE_FAULT
                        : reconfiguring ? CAUSE_RECONFIGURATION
                        : offers_none   ? CAUSE_STARTUP
                                        : NO_CAUSE);
    gpu_usage_update_node(engine->usage, node);
    refresh_at(
        engine, node,
        next_end_ms(engine, state->until_ms, TROUBLES,
                    next_end_ms(engine, unhealthy_until_ms(engine, node),
                                mig_node_status(engine->cluster, node)->gpu_count, FOR_GOOD)));
    if (state->blocked && !is_hung(engine, node))
        unblock(engine, node);
    backfill_forget_plans(engine->backfill);
    binding_note_room(engine, node);
}

void nodes_note_release(struct engine *engine, uint32_t node)
{
    if (engine->nodes->states[node].next_layout)
        refresh_at(engine, node, engine->now_ms);
}

void nodes_do_refresh_task(struct engine *engine, uint32_t node)
{
    engine->nodes->states[node].refresh = NULL;
    refresh(engine, node);
}

bool nodes_is_blocked(const struct engine *engine, uint32_t node)
{
    return engine->nodes->states[node].blocked;
}
