/* Carries out the scenario's events, at their times or at random. */
#include <math.h>

#include "policies/support/bits.h"
#include "sim/agents/node_faults.h"
#include "sim/engine/eviction.h"
#include "traces/loader/inventory.h"

#define MOST_OCCURRENCES 10000000

struct events {
    struct faults *faults;
    GHashTable *named_pods; /* From a name that an event deletes to an array of its pods. */
    int64_t random_until_ms;
    int64_t **struck_ms; /* By random event and position: when it last struck an autoscaled node. */
};

/* A function of the seed, the event, the node's name and the round alone. So every policy meets the
 * same failures, and adding nodes leaves those of the others as they were. */
static uint64_t draw_for(const struct engine *engine, struct timed_task task)
{
    uint32_t node = event_at(engine->scenario, task.subject)->nodes[task.position];
    const char *name = mig_node_spec(engine->cluster, node)->name;
    uint64_t draw = mix_bits(engine->seed + UINT64_C(0x9E3779B97F4A7C15));

    for (draw = mix_bits(draw + task.subject); *name; name++)
        draw = mix_bits(draw + (unsigned char)*name);
    return mix_bits(draw + task.round);
}

static void plan_at_random(struct engine *engine, struct timed_task task, int64_t from_ms)
{
    double uniform = ldexp((double)(draw_for(engine, task) >> 11) + 1, -53);

    task.at_ms = from_ms +
                 llround(-log(uniform) * (double)event_at(engine->scenario, task.subject)->mtbf_ms);
    if (task.at_ms <= ((const struct events *)task.state)->random_until_ms)
        engine_schedule(engine, task);
}

static void occur(struct engine *engine, struct timed_task task)
{
    const struct events *events = task.state;
    const struct event *event = event_at(engine->scenario, task.subject);

    FOR_EACH_ITEM(name, event->pods) {
        const GArray *pods = g_hash_table_lookup(events->named_pods, name->text);

        for (guint i = 0; i < pods->len && g_array_index(pods, uint32_t, i) < engine->arrived; i++)
            pod_delete(engine, g_array_index(pods, uint32_t, i), "deleted by an event");
    }
    if (event->action != DELETE_POD)
        faults_apply(events->faults, event, task.position, mix_bits(draw_for(engine, task)));
    task.round++;
    if (event->mtbf_ms)
        plan_at_random(engine, task, engine->now_ms + event->for_ms);
}

/* A node may be replaced while the event lasts, and the new one is at risk at once. So the draws go
 * on without a pause, and are passed over while the same machine is still struck. */
static void occur_on_autoscaled(struct engine *engine, struct timed_task task)
{
    const struct events *events = task.state;
    const struct event *event = event_at(engine->scenario, task.subject);
    int64_t *struck_ms = &events->struck_ms[task.subject][task.position];
    uint32_t node = event->nodes[task.position];

    if (faults_reach(events->faults, node, engine->now_ms) &&
        (!*struck_ms || engine->now_ms >= *struck_ms + event->for_ms ||
         !faults_reach(events->faults, node, *struck_ms - 1))) {
        *struck_ms = engine->now_ms;
        faults_apply(events->faults, event, task.position, mix_bits(draw_for(engine, task)));
    }
    task.round++;
    plan_at_random(engine, task, engine->now_ms);
}

static void note_name(GHashTable *named_pods, const char *name, uint32_t pod)
{
    GArray *pods = g_hash_table_lookup(named_pods, name);

    if (pods)
        g_array_append_val(pods, pod);
}

static bool find_named_pods(const struct engine *engine, GHashTable *named_pods, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);

    for (guint i = 0; i < engine->scenario->events->len; i++)
        FOR_EACH_ITEM(name, event_at(engine->scenario, i)->pods)
            g_hash_table_insert(named_pods, (gpointer)name->text,
                                arena_array(engine->arena, sizeof(uint32_t)));
    for (uint32_t i = 0; g_hash_table_size(named_pods) && i < engine->pods->len; i++) {
        note_name(named_pods, pod_name(pod_at(engine->pods, i), text), i);
        g_string_prepend_c(text, '/');
        g_string_prepend(text,
                         shape_namespace(engine->shapes[pod_at(engine->pods, i)->shape].source));
        note_name(named_pods, text->str, i);
    }
    for (guint i = 0; !engine->is_part && i < engine->scenario->events->len; i++)
        FOR_EACH_ITEM(name, event_at(engine->scenario, i)->pods)
            if (!((GArray *)g_hash_table_lookup(named_pods, name->text))->len)
                return INPUT_FAIL(error, name->at,
                                  "the event names the pod \"%s\", which is not in the workload.%s",
                                  SHOWN(name->text),
                                  pods_nearest_name(engine->pods, name->text).text);
    return true;
}

/* Without `until`, failures that went on for as long as pods do could keep a long job from ever
 * finishing. They stop when the last pod would have ended, had none waited. */
static int64_t end_of_workload_ms(const struct engine *engine)
{
    int64_t end_ms = 0;

    for (uint32_t i = 0; i < engine->submitted; i++)
        end_ms = MAX(end_ms, pod_at(engine->pods, i)->arrival_ms +
                                 MAX(pod_at(engine->pods, i)->duration_ms, 0));
    return end_ms;
}

static bool plan_events(struct engine *engine, struct events *events, GError **error)
{
    const struct scenario *scenario = engine->scenario;
    double occurrences = 0;

    for (struct timed_task task = {.kind = TASK_EVENT, .state = events};
         task.subject < scenario->events->len; task.subject++) {
        const struct event *event = event_at(engine->scenario, task.subject);

        if (!event_check_labels(scenario->loader, event, error))
            return false;
        for (size_t i = 0; event->mtbf_ms && i < event->node_count; i++)
            occurrences += (double)events->random_until_ms /
                           (double)(event->mtbf_ms +
                                    (inventory_is_autoscaled(scenario->loader, event->nodes[i])
                                         ? 0
                                         : event->for_ms));
        if (event->mtbf_ms && scenario->until_ms == NO_END && engine->submitted &&
            events->random_until_ms <=
                MAX(pod_at(engine->pods, 0)->arrival_ms, scenario->warmup_ms))
            return INPUT_FAIL(error, event->at,
                              "this random event would never strike, since all pods arrive at once "
                              "and none has a duration; set \"until\"");
        if (occurrences > MOST_OCCURRENCES)
            return INPUT_FAIL(
                error, event->at,
                "random events would strike about %.3g times, past the limit of %s; raise mtbf",
                occurrences, COUNTED(MOST_OCCURRENCES, ""));
        events->struck_ms[task.subject] = ARENA_NEW(engine->arena, int64_t, event->node_count);
        for (task.position = 0; task.position < event->node_count + (event->action == DELETE_POD);
             task.position++) {
            task.at_ms = event_reaches_ms(event, task.position);
            task.run = event->mtbf_ms && inventory_is_autoscaled(scenario->loader,
                                                                 event->nodes[task.position])
                           ? occur_on_autoscaled
                           : occur;
            if (event->mtbf_ms)
                plan_at_random(engine, task, task.at_ms);
            else
                engine_schedule(engine, task);
        }
    }
    return true;
}

static void *create(struct engine *engine)
{
    if (!engine->scenario->events->len)
        return NULL;

    int64_t until_ms = engine->scenario->until_ms;
    struct events *events = ARENA_MAKE(
        engine->arena, struct events, faults_create(engine), arena_table(engine->arena, NULL),
        until_ms != NO_END ? until_ms : end_of_workload_ms(engine),
        ARENA_NEW(engine->arena, int64_t *, engine->scenario->events->len));

    if (find_named_pods(engine, events->named_pods, &engine->error))
        plan_events(engine, events, &engine->error);
    return events;
}

static void conclude(void *events, struct run_result *result)
{
    faults_conclude(((struct events *)events)->faults, &result->disruption);
}

const struct agent agent_events = {.create = create, .conclude = conclude};
