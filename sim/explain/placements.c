#include "sim/explain/placements.h"

#include <stdlib.h>

#include "sim/engine/preemption.h"
#include "sim/quota/waits.h"

static const struct placement nowhere = {MIG_NO_NODE, 0, NEVER_RAN, NOT_ENDED, NULL};

struct placements *placements_create(struct arena *arena, size_t pod_count)
{
    return ARENA_MAKE(
        arena, struct placements,
        .of_pod = arena_own(arena, g_new(struct placement, pod_count + 1), g_free),
        .devices =
            arena_own(arena, g_array_sized_new(false, false, sizeof(struct logged_device), 1),
                      (GDestroyNotify)g_array_unref),
        .messages = arena_own_table(arena, g_hash_table_new_full(NULL, NULL, NULL, g_free)),
        .final_messages = arena_own_table(arena, g_hash_table_new(NULL, NULL)));
}

static struct placement *placement_of(void *placements, const struct pod_record *pod)
{
    return &((struct placements *)placements)->of_pod[pod->number];
}

static void clear(void *placements, const struct engine *engine, const struct pod_record *pod)
{
    (void)engine;
    *placement_of(placements, pod) = nowhere;
}

static void forget_old_messages(void *state, const struct engine *engine, int64_t to_ms)
{
    struct placements *placements = state;

    (void)to_ms;
    if (placements->messages_wakeups != engine->wakeups)
        g_hash_table_remove_all(placements->messages);
    placements->messages_wakeups = engine->wakeups;
}

/* Returns the message, or NULL if the policy has none. */
static const char *keep_message(struct placements *placements, const struct engine *engine,
                                const struct pod_record *pod)
{
    const struct compiled_shape *shape = shape_of(engine, pod);
    char text[REASON_SIZE];

    if (shape->gang || shape->follows || shape->variant_count ||
        !preemption_explain(engine, &shape->pod, text, sizeof text))
        return NULL;

    char *message = g_strdup(text);

    g_hash_table_insert(placements->messages, GUINT_TO_POINTER(pod->number), message);
    return message;
}

/* With no finish to come, this attempt is its last. */
static void keep_message_if_last(void *placements, const struct engine *engine,
                                 const struct pod_record *pod)
{
    if (pod->cause != CAUSE_QUOTA && engine_next_departure_ms(engine) >= engine->scenario->until_ms)
        keep_message(placements, engine, pod);
}

static void note_refused(void *placements, const struct engine *engine,
                         const struct pod_record *pod)
{
    *placement_of(placements, pod) = nowhere;
    if (pod->end == POD_NEVER_FIT)
        keep_message_if_last(placements, engine, pod);
}

static void note_bound(void *placements, const struct engine *engine, const struct pod_record *pod)
{
    (void)engine;
    placement_of(placements, pod)->node = pod->held.node;
}

static void note_started(void *state, const struct engine *engine, const struct pod_record *pod)
{
    struct placements *placements = state;
    const struct mig_decision *held = &pod->held;

    placements->of_pod[pod->number] = (struct placement){held->node, held->device_count,
                                                         placements->devices->len, NOT_ENDED, NULL};
    for (uint32_t i = 0; i < held->device_count; i++) {
        struct logged_device device = {
            held->devices[i],
            (uint8_t)mig_device_profile(engine->cluster, held->node, held->devices[i])};

        g_array_append_val(placements->devices, device);
    }
}

static void note_ended(void *placements, const struct engine *engine, const struct pod_record *pod)
{
    placement_of(placements, pod)->end_ms =
        pod->end == POD_REJECTED || pod->end == POD_NEVER_FIT ? NOT_ENDED : engine->now_ms;
    placement_of(placements, pod)->reason = pod->reason;
}

/* For a pod that is neither queued nor running. */
static const char *why_it_waits(const struct engine *engine, const struct pod_record *pod)
{
    const struct compiled_shape *shape = shape_of(engine, pod);
    g_autoptr(GString) text = g_string_new(NULL);

    if (quota_describe_wait(engine, pod, text))
        return arena_text(engine->compiled->arena, text->str);
    if (pod->phase == PHASE_BOUND)
        return "bound, but the kubelet waits for a hung device plugin";
    if (pod_is_bound(pod))
        return shape->source->stall ? shape->source->stall : "bound, and starting";
    if (shape->source->gate)
        return shape->source->gate;
    if (pod->next_step)
        return "its node has failed, and it has not been recreated yet";
    if (shape->follows)
        return "the minimum of its gang has not been placed";
    return shape->gang && shape->gang->lacking ? "its gang has fewer members than its minimum"
                                               : "the rest of its gang has not arrived";
}

/* What evicting could do for a pod is known only while the engine knows who is on each node. */
static void note_unfinished(void *state, const struct engine *engine, const struct pod_record *pod)
{
    struct placements *placements = state;
    gpointer shape = GUINT_TO_POINTER(pod->shape);
    gpointer message = NULL;

    if (pod->phase != PHASE_QUEUED && pod->phase != PHASE_RUNNING)
        placement_of(placements, pod)->reason = why_it_waits(engine, pod);
    if (pod->phase != PHASE_QUEUED || !preemption_is_on(engine) ||
        g_hash_table_contains(placements->messages, GUINT_TO_POINTER(pod->number)))
        return;
    if (g_hash_table_lookup_extended(placements->final_messages, shape, NULL, &message))
        placement_of(placements, pod)->reason = message;
    else
        g_hash_table_insert(placements->final_messages, shape,
                            (gpointer)keep_message(placements, engine, pod));
}

const struct observer placements_observer = {
    .on = {[STEP_REFUSED] = note_refused,
           [STEP_SUBMITTED] = clear,
           [STEP_LEFT_WAITING] = keep_message_if_last,
           [STEP_BOUND] = note_bound,
           [STEP_STARTED] = note_started,
           [STEP_REPLACED] = clear,
           [STEP_ENDED] = note_ended,
           [STEP_OUTLASTS_RUN] = note_unfinished},
    .on_clock = forget_old_messages,
};

const char *placements_reason(const struct placements *placements, uint32_t pod)
{
    const char *reason = placements->of_pod[pod].reason;

    return reason ? reason : g_hash_table_lookup(placements->messages, GUINT_TO_POINTER(pod));
}

static void append_number(GString *text, uint32_t number)
{
    append_seconds(text, number * INT64_C(1000));
}

static int64_t device_order(const struct logged_device *logged)
{
    const struct mig_device *device = &logged->device;

    return (int64_t)device->gpu << 32 | (int64_t)device->start << 16 | device->replica;
}

static int by_position(const void *a, const void *b)
{
    return THREE_WAY(device_order(a), device_order(b));
}

uint32_t placements_append_devices(const struct placements *placements,
                                   const struct mig_cluster *cluster, uint32_t pod, GString *text)
{
    const struct placement *placement = &placements->of_pod[pod];
    struct logged_device *devices =
        &g_array_index(placements->devices, struct logged_device, placement->first_device);
    uint32_t distinct = 0;

    if (placement->device_count > 1)
        qsort(devices, placement->device_count, sizeof *devices, by_position);
    for (uint32_t i = 0; i < placement->device_count; i++) {
        struct mig_device device = devices[i].device;

        distinct += !i || device.gpu != devices[i - 1].device.gpu ||
                    device.start != devices[i - 1].device.start;
        if (i)
            g_string_append_c(text, ' ');
        append_number(text, device.gpu);
        if (devices[i].created_as != MIG_WHOLE_GPU) {
            g_string_append_c(text, '/');
            g_string_append(text, mig_node_spec(cluster, placement->node)
                                      ->model->profiles[devices[i].created_as]
                                      .name);
            g_string_append_c(text, '@');
            append_number(text, device.start);
        }
        if (mig_node_replicas(cluster, placement->node, device.profile) > 1) {
            g_string_append_c(text, '#');
            append_number(text, device.replica);
        }
    }
    return distinct;
}
