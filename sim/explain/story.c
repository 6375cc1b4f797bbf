#include "sim/explain/story.h"

#include "sim/compiled/request_text.h"
#include "sim/explain/gpu_drawing.h"
#include "sim/explain/reason.h"
#include "sim/quota/waits.h"

#define FIRST_WAITS_IN_DETAIL 3 /* After those, only the first of each cause. */

static void clear_entry(void *data)
{
    struct story_entry *entry = data;

    g_free(entry->detail);
    g_free(entry->refusals);
    g_free(entry->drawing);
}

struct story *story_create(uint32_t pod)
{
    struct story *story = g_new0(struct story, 1);

    story->pod = pod;
    story->entries = g_array_new(false, false, sizeof(struct story_entry));
    g_array_set_clear_func(story->entries, clear_entry);
    return story;
}

void story_destroy(struct story *story)
{
    if (!story)
        return;
    g_array_unref(story->entries);
    g_free(story->asks_for);
    g_free(story->reason);
    g_free(story);
}

static struct story_entry *last_entry(const struct story *story)
{
    return story->entries->len
               ? &g_array_index(story->entries, struct story_entry, story->entries->len - 1)
               : NULL;
}

/* `what` must be a constant, and `detail` may be NULL. */
static void add_entry(struct story *story, int64_t now_ms, const char *what, const char *detail)
{
    g_array_append_vals(story->entries,
                        &(struct story_entry){now_ms, now_ms, NO_CAUSE, .what = what,
                                              .detail = detail ? g_strdup(SHOWN(detail)) : NULL},
                        1);
}

static void record(const struct story_recorder *recorder, const struct engine *engine,
                   const struct pod_record *pod, const char *what, const char *detail)
{
    if (pod->number == recorder->story->pod)
        add_entry(recorder->story, engine->now_ms, what, detail);
}

#define RECORD(name, what, detail)                                                                 \
    static void name(void *recorder, const struct engine *engine, const struct pod_record *pod)    \
    {                                                                                              \
        record(recorder, engine, pod, what, detail);                                               \
    }

RECORD(record_arrival, "arrived", NULL)
RECORD(record_binding, "scheduled", mig_node_spec(engine->cluster, pod->held.node)->name)
RECORD(record_block, "blocked", "the kubelet waits for a hung device plugin")
RECORD(record_acceptance, "admitted", NULL)
RECORD(record_recreation, "recreated", NULL)
RECORD(record_end, pod_state_names[pod->end], pod->reason)

static void record_quota(void *state, const struct engine *engine, const struct pod_record *pod)
{
    struct story *story = ((const struct story_recorder *)state)->story;

    if (pod->number != story->pod)
        return;

    GString *text = g_string_new(NULL);

    quota_describe_admission(engine, pod, text);
    add_entry(story, engine->now_ms, "got quota", NULL);
    last_entry(story)->detail = g_string_free(text, false);
}

static void record_victim(void *recorder, const struct engine *engine, const struct pod_record *pod,
                          const char *what)
{
    g_autoptr(GString) name = g_string_new(NULL);

    record(recorder, engine, pod, what, pod_name(pod_at(engine->pods, pod->victim), name));
}

static void record_preemption(void *recorder, const struct engine *engine,
                              const struct pod_record *pod)
{
    record_victim(recorder, engine, pod, "preempts");
}

static void record_move(void *recorder, const struct engine *engine, const struct pod_record *pod)
{
    record_victim(recorder, engine, pod, "displaces");
}

static void record_start(void *state, const struct engine *engine, const struct pod_record *pod)
{
    const struct story_recorder *recorder = state;
    struct story *story = recorder->story;

    if (pod->number != story->pod)
        return;

    g_autofree struct logged_device *devices = g_new(struct logged_device, pod->held.device_count);
    GString *text = g_string_new(SHOWN(mig_node_spec(engine->cluster, pod->held.node)->name));

    for (uint32_t i = 0; i < pod->held.device_count; i++)
        devices[i] = logged_device_of(engine->cluster, &pod->held, i);
    g_string_append(text, pod->held.device_count ? ", devices " : "");
    story->devices = pod->held.device_count;
    story->distinct_devices = logged_devices_append(engine->cluster, pod->held.node, devices,
                                                    pod->held.device_count, text);
    add_entry(story, engine->now_ms, "started", NULL);
    last_entry(story)->detail = g_string_free(text, false);
    last_entry(story)->drawing =
        draw_gpus_given(engine->cluster, pod->held.node, devices, story->devices);
}

static void record_wait(void *state, const struct engine *engine, int64_t to_ms)
{
    const struct story_recorder *recorder = state;
    struct story *story = recorder->story;
    const struct pod_record *pod = engine->records[story->pod];

    if (!pod || pod->phase == PHASE_RUNNING || to_ms == engine->now_ms)
        return;

    struct story_entry *last = last_entry(story);
    struct story_entry wait = {engine->now_ms, to_ms, causes_of_pod(recorder->causes, pod),
                               !pod->has_started, .what = "waited"};

    if (last && last->cause == wait.cause && last->to_ms == wait.from_ms) {
        last->to_ms = to_ms;
        return;
    }
    if (pod->phase == PHASE_QUEUED &&
        (story->detailed_waits < FIRST_WAITS_IN_DETAIL || !story->has_detailed_wait[wait.cause])) {
        wait.refusals = reason_by_node(recorder->outcomes, shape_of(engine, pod));
        wait.drawing = draw_nearest_gpus(engine->cluster, &shape_of(engine, pod)->pod);
        story->detailed_waits++;
        story->has_detailed_wait[wait.cause] = true;
    }

    g_autoptr(GString) shortfall = g_string_new(NULL);

    if (quota_describe_wait(engine, pod, shortfall))
        wait.refusals = g_strconcat(shortfall->str, "\n", NULL);
    g_array_append_val(story->entries, wait);
}

const struct observer story_observer = {
    .on = {[STEP_SUBMITTED] = record_arrival,
           [STEP_TAKES_QUOTA] = record_quota,
           [STEP_PREEMPTS] = record_preemption,
           [STEP_DISPLACES] = record_move,
           [STEP_BOUND] = record_binding,
           [STEP_BLOCKED] = record_block,
           [STEP_ACCEPTED] = record_acceptance,
           [STEP_STARTED] = record_start,
           [STEP_REPLACED] = record_end,
           [STEP_RESUBMITTED] = record_recreation,
           [STEP_ENDED] = record_end},
    .on_clock = record_wait,
};

static void append_constraints(GString *text, const struct shape *shape,
                               const struct mig_request_spec *request)
{
    for (size_t i = 0; i < request->selector_count; i++)
        g_string_append_printf(text, "%s%s=%s", i ? ", " : "; on nodes labelled ",
                               SHOWN(request->selector[i].key), SHOWN(request->selector[i].value));
    for (size_t i = 0; i < request->model_count; i++)
        g_string_append_printf(text, "%s%s", i ? " or " : "; on a GPU of model ",
                               SHOWN(request->models[i]));
    if (request->affinity_count)
        g_string_append(text, "; on nodes that its affinity matches");
    if (shape->node)
        g_string_append_printf(text, "; on the node %s", SHOWN(shape->node));
    if (shape->priority)
        g_string_append_printf(text, "; priority %d", shape->priority);
}

bool story_conclude(struct story *story, const struct outcomes *outcomes,
                    const struct compiled *empty, GError **error)
{
    const struct pod *pod = pod_at(outcomes->pods, story->pod);
    const struct compiled_shape *shape = &outcomes->compiled->shapes[pod->shape];
    GString *text = g_string_new(NULL);

    append_requests(text, &shape->pod);
    append_constraints(text, shape->source, mig_request_spec(shape->pod.request));
    if (pod->duration_ms != RUNS_TO_THE_END)
        g_string_append_printf(text, "; for %s", phrase_time((double)pod->duration_ms / 1000).text);
    if (shape->gang) {
        g_autofree char *gang = gang_describe(outcomes->compiled, shape->gang);

        g_string_append_printf(text, "; in a gang of %s", gang);
    }
    story->asks_for = g_string_free(text, false);
    story->state = outcomes_state(outcomes, story->pod);
    if (story->state < POD_PENDING || story->state > POD_RESTARTING)
        return true;

    const struct placement *placement = placements_find(outcomes->placements, story->pod, error);

    if (!placement)
        return false;
    story->reason = placement->reason ? g_strdup(placement->reason)
                                      : reason_for_log(outcomes, empty, story->pod);
    if (!story->entries->len)
        add_entry(story, pod->arrival_ms, pod_state_names[story->state], NULL);
    return true;
}
