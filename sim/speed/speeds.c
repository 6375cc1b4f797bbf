#include "sim/speed/speeds.h"

#include <math.h>
#include <string.h>

#include "migpolicy/parts.h"
#include "sim/engine/pace.h"
#include "traces/gpus/plugin_config.h"
#include "traces/loader/inventory.h"

struct speed_of_node {
    double speed;
    const struct mig_model *model;
    const struct mig_plugin_config *plugin; /* The one of which `uses_mps` is known. */
    bool uses_mps;
    bool has_shared; /* One of its devices has been shared. */
};

struct user {
    struct pod_record *pod;
    double load; /* Its `busy` if the users take turns, and else `demand * busy`. */
    double
        alone; /* Its speed, if that turns on nothing but the turns that it takes here; else 0. */
};

/* Its users are the pods that run on it, each once. */
struct shared_device {
    uint32_t user_count;
    uint32_t capacity;
    double load; /* Of all of them. */
    struct user users[];
};

static enum sharing sharing_of_replicas(const struct speeds *speeds, uint32_t node)
{
    const struct mig_plugin_config *plugin = mig_node_spec(speeds->engine->cluster, node)->plugin;
    struct speed_of_node *own = &speeds->nodes[node];

    if (own->plugin != plugin)
        own->uses_mps = plugin_uses_mps(speeds->engine->scenario->loader, plugin);
    own->plugin = plugin;
    return own->uses_mps ? SIDE_BY_SIDE : TAKING_TURNS;
}

struct device_use speeds_use_of(const struct speeds *speeds, const struct compiled_shape *shape,
                                uint32_t node, unsigned want, unsigned profile)
{
    const struct mig_cluster *cluster = speeds->engine->cluster;
    const struct mig_request *request = shape->pod.request;
    const struct speed_traits *traits = &shape->traits->speed;
    struct device_kind kind = {speeds->nodes[node].model, speeds->nodes[node].speed, profile};
    uint32_t share = mig_want_share(request, mig_node_status(cluster, node)->type, want);
    struct device_use use = {share ? SIDE_BY_SIDE : NOT_SHARED, traits->demand, 0};

    if (!share && mig_node_replicas(cluster, node, profile) > 1)
        use.sharing = sharing_of_replicas(speeds, node);
    if (use.demand <= 0)
        use.demand =
            share                      ? (double)share / MIG_FULL_SHARE
            : profile == MIG_WHOLE_GPU ? 1
            : g_str_has_prefix(mig_request_spec(request)->wants[want].resource, MIG_GPU_RESOURCE)
                ? DEMAND_ON_INSTANCE
                : compute_share(kind.model, profile);
    use.alone = speed_alone(traits, use.demand, kind);
    return use;
}

static struct device_use use_of(const struct speeds *speeds, const struct pod_record *pod,
                                const struct mig_device *device)
{
    return speeds_use_of(speeds, shape_of(speeds->engine, pod), pod->held.node, device->want,
                         device->profile);
}

static struct shared_device **slot_of(const struct speeds *speeds, const struct pod_record *pod,
                                      const struct mig_device *device)
{
    size_t gpu = mig_node_status(speeds->engine->cluster, pod->held.node)->first_gpu + device->gpu;

    return &speeds->devices[gpu * MIG_MAX_SLICES + device->start];
}

#define FOR_EACH_DEVICE(device, pod)                                                               \
    for (const struct mig_device *device = (pod)->held.devices;                                    \
         (device) && (device) < (pod)->held.devices + (pod)->held.device_count; (device)++)

static double factor_on(const struct speeds *speeds, const struct pod_record *pod,
                        const struct mig_device *device, struct device_use use)
{
    const struct shared_device *shared = use.sharing ? *slot_of(speeds, pod, device) : NULL;

    if (!shared)
        return 1;
    if (use.sharing == TAKING_TURNS)
        return factor_taking_turns(shared->load);
    return factor_side_by_side(
        compute_share(mig_node_spec(speeds->engine->cluster, pod->held.node)->model,
                      device->profile),
        use.demand, shared->load);
}

/* That of its slowest device; INFINITY without one. */
static double rate_of(const struct speeds *speeds, const struct pod_record *pod, bool is_alone)
{
    double rate = INFINITY;

    FOR_EACH_DEVICE(device, pod)
    {
        struct device_use use = use_of(speeds, pod, device);

        rate = MIN(rate, use.alone * (is_alone ? 1 : factor_on(speeds, pod, device, use)));
    }
    return rate;
}

static void settle_gangs(struct engine *engine, struct timed_task task)
{
    struct speeds *speeds = task.state;

    for (guint i = 0; i < speeds->stale_gangs->len; i++) {
        const struct gang *gang = speeds->stale_gangs->pdata[i];
        double rate = INFINITY;
        double alone = INFINITY;

        speeds->is_stale[gang->number] = false;
        FOR_EACH_MEMBER(member, engine, gang) {
            if (pod_is_bound(member)) {
                rate = fmin(rate, rate_of(speeds, member, member->phase != PHASE_RUNNING));
                alone = fmin(alone, rate_of(speeds, member, true));
            }
        }
        FOR_EACH_MEMBER(member, engine, gang) {
            if (pod_is_bound(member))
                pod_set_rate(engine, member, isinf(rate) ? 1 : rate, isinf(alone) ? 1 : alone);
        }
    }
    g_ptr_array_set_size(speeds->stale_gangs, 0);
}

/* A gang's members come and go together, and each would otherwise cost a look at all the others. */
static void note_gang(struct speeds *speeds, const struct gang *gang)
{
    if (speeds->is_stale[gang->number])
        return;
    if (!speeds->stale_gangs->len)
        engine_schedule(speeds->engine,
                        (struct timed_task){speeds->engine->now_ms, TASK_POD_STEP, UINT32_MAX,
                                            settle_gangs, .state = speeds});
    speeds->is_stale[gang->number] = true;
    g_ptr_array_add(speeds->stale_gangs, (gpointer)gang);
}

static void refresh(struct speeds *speeds, struct pod_record *pod)
{
    if (shape_of(speeds->engine, pod)->gang)
        note_gang(speeds, shape_of(speeds->engine, pod)->gang);
    else
        pod_set_rate(speeds->engine, pod, rate_of(speeds, pod, false),
                     pod->is_uneven ? pod->pace.rate_alone : 1);
}

static void add_user(struct arena *arena, struct shared_device **slot, struct user user)
{
    struct shared_device *device = *slot;

    if (device && device->user_count && device->users[device->user_count - 1].pod == user.pod)
        return;
    if (!device || device->user_count == device->capacity) {
        uint32_t capacity = device ? 2 * device->capacity : 4;

        *slot = arena_alloc(arena, sizeof *device + capacity * sizeof user);
        if (device)
            memcpy(*slot, device, sizeof *device + device->user_count * sizeof user);
        (*slot)->capacity = capacity;
    }
    (*slot)->users[(*slot)->user_count++] = user;
}

static void remove_user(struct shared_device *device, const struct pod_record *pod)
{
    for (uint32_t i = 0; i < device->user_count; i++)
        if (device->users[i].pod == pod)
            device->users[i] = device->users[--device->user_count];
}

static void prefetch_pace(const struct pod_record *pod)
{
    pod_prefetch(pod);
    __builtin_prefetch(&pod->pace);
    __builtin_prefetch(&pod->ran_ms);
}

/* The load is summed anew each time, so that rounding cannot build up. */
static void reload(struct speeds *speeds, struct shared_device *device)
{
    const struct user *end = device->users + device->user_count;
    double before = device->load;

    device->load = 0;
    for (const struct user *user = device->users; user < end; user++) {
        device->load += user->load;
        prefetch_pace(user->pod);
    }
    /* Nobody is slowed on a whole GPU with a load of up to 1, and only whole GPUs run pods side by
     * side. A pod that is never busy is slowed by the others all the same. */
    if (MAX(before, device->load) <= 1)
        return;

    double factor = factor_taking_turns(device->load);

    for (const struct user *user = device->users; user < end; user++) {
        if (user->alone > 0)
            pod_set_rate(speeds->engine, user->pod, user->alone * factor, user->alone);
        else
            refresh(speeds, user->pod);
    }
}

static void note_accepted(void *state, const struct engine *engine, const struct pod_record *seen)
{
    struct speeds *speeds = state;
    struct pod_record *pod = engine->records[seen->number];

    if (shape_of(engine, pod)->gang) {
        note_gang(speeds, shape_of(engine, pod)->gang);
    } else if (pod->held.device_count) {
        if (speeds->nodes[pod->held.node].has_shared)
            __builtin_prefetch(*slot_of(speeds, pod, pod->held.devices));

        double rate = rate_of(speeds, pod, true);

        pod_set_rate(speeds->engine, pod, rate, rate);
    }
}

static void note_started(void *state, const struct engine *engine, const struct pod_record *pod)
{
    struct speeds *speeds = state;
    const struct compiled_shape *shape = shape_of(engine, pod);

    FOR_EACH_DEVICE(device, pod)
    {
        struct device_use use = use_of(speeds, pod, device);
        double busy = 1 - shape->traits->speed.idle;
        bool takes_turns = use.sharing == TAKING_TURNS;

        if (!use.sharing)
            continue;
        speeds->nodes[pod->held.node].has_shared = true;
        add_user(engine->arena, slot_of(speeds, pod, device),
                 (struct user){
                     engine->records[pod->number], takes_turns ? busy : busy * use.demand,
                     takes_turns && pod->held.device_count == 1 && !shape->gang ? use.alone : 0});
        reload(speeds, *slot_of(speeds, pod, device));
    }
}

/* Its end will change the rates of the others on its device, whose records have left the cache. */
static void prefetch_sharers(void *speeds, const struct engine *engine,
                             const struct pod_record *pod)
{
    const struct shared_device *shared =
        pod->held.device_count && ((struct speeds *)speeds)->nodes[pod->held.node].has_shared
            ? *slot_of(speeds, pod, pod->held.devices)
            : NULL;

    if (pod->is_uneven) {
        prefetch_pace(pod);
        __builtin_prefetch(pod_at(engine->pods, pod->number));
    }
    for (uint32_t i = 0; shared && i < shared->user_count; i++)
        prefetch_pace(shared->users[i].pod);
}

static void note_released(void *state, const struct engine *engine, const struct pod_record *pod)
{
    struct speeds *speeds = state;

    if (shape_of(engine, pod)->gang)
        note_gang(speeds, shape_of(engine, pod)->gang);
    if (!speeds->nodes[pod->held.node].has_shared || pod->phase != PHASE_RUNNING)
        return;
    FOR_EACH_DEVICE(device, pod)
    {
        struct shared_device *shared = *slot_of(speeds, pod, device);

        if (!shared)
            continue;
        remove_user(shared, pod);
        reload(speeds, shared);
    }
}

static bool changes_speeds(const struct mig_node_spec *node)
{
    return node->plugin &&
           (node->plugin->shared_count || node->plugin->strategy == MIG_STRATEGY_SINGLE);
}

static bool some_node_changes_speeds(const struct scenario *scenario)
{
    const GArray *nodes = scenario->loader->nodes;

    for (guint node = 0; node < nodes->len; node++)
        if (changes_speeds(&g_array_index(nodes, struct mig_node_spec, node)))
            return true;
    for (guint i = 0; i < scenario->events->len; i++) {
        const struct event *event = event_at(scenario, i);

        for (size_t at = 0; event->layouts && at < event->node_count; at++)
            if (changes_speeds(&event->layouts[at]))
                return true;
    }
    return false;
}

/* Returns whether some pod could run at a speed other than 1 on a device that it has to itself. */
static bool survey(struct speeds *speeds)
{
    const struct engine *engine = speeds->engine;
    double slowest = INFINITY;
    double fastest = 0;
    bool varies = false;

    for (uint32_t node = 0; node < mig_node_count(engine->cluster); node++) {
        double speed = inventory_speed(engine->scenario->loader, node);

        speeds->nodes[node].speed = speed;
        speeds->nodes[node].model = mig_node_spec(engine->cluster, node)->model;
        slowest = speed > 0 ? fmin(slowest, speed) : slowest;
        fastest = fmax(fastest, speed);
    }
    for (uint32_t i = 0; i < engine->compiled->shape_count; i++) {
        const struct speed_traits *traits = &engine->shapes[i].traits->speed;

        if (!engine->shapes[i].units)
            continue;
        speeds->most_busy = fmax(speeds->most_busy, 1 - traits->idle);
        speeds->has_demands |= traits->demand > 0;
        varies |= traits->table ||
                  (traits->reference_speed > 0 &&
                   (traits->reference_speed > slowest || traits->reference_speed < fastest));
    }
    return varies || speeds->has_demands;
}

static void *create(struct engine *engine)
{
    static const struct observer observer = {.on = {[STEP_ACCEPTED] = note_accepted,
                                                    [STEP_STARTED] = note_started,
                                                    [STEP_DUE_NEXT] = prefetch_sharers,
                                                    [STEP_RELEASED] = note_released}};
    struct arena *arena = engine->arena;
    struct speeds *speeds =
        ARENA_MAKE(arena, struct speeds, engine,
                   ARENA_NEW(arena, struct speed_of_node, mig_node_count(engine->cluster)),
                   .stale_gangs = arena_pointers(arena));

    if (engine->scenario->ignores_speed ||
        (!survey(speeds) && !some_node_changes_speeds(engine->scenario)))
        return NULL;
    speeds->devices = arena_own(
        arena,
        g_new0(struct shared_device *, (size_t)mig_gpu_count(engine->cluster) * MIG_MAX_SLICES + 1),
        g_free);
    speeds->is_stale = ARENA_NEW(arena, bool, engine->compiled->gangs->len);
    engine_watch(engine, &observer, speeds);
    return engine->speeds = speeds;
}

const struct agent agent_speeds = {.create = create};
