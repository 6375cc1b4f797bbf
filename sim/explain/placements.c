#include "sim/explain/placements.h"

#include <stdlib.h>

#include "sim/engine/preemption.h"
#include "sim/explain/spool.h"
#include "sim/quota/waits.h"

#define PODS_PER_BLOCK 4096
#define CHANGES_PER_PAGE 128

struct change {
    uint16_t pod; /* Within its block. */
    uint8_t kind;
    uint32_t number; /* A node, a profile or an era. */
    union {
        int64_t at_ms;
        const char *text;
        struct mig_device device;
    };
};

enum change_kind {
    CLEARED,
    BOUND,
    STARTED,
    GOT_DEVICE,
    ENDED,
    GOT_REASON,
    GOT_MESSAGE,       /* What the policy said at an attempt, as Kubernetes keeps it. */
    GOT_FINAL_MESSAGE, /* What it says at the end, for a pod that has no other. */
};

struct journal {
    GArray *offsets;     /* Of its full pages in the spool. */
    struct change *page; /* NULL until it is needed. */
    unsigned length;     /* Of that. */
};

struct placements {
    struct arena *arena;
    uint32_t subject;
    struct journal *journals;
    struct spool *spool;
    GStringChunk *reasons;

    /* Messages hold for an era: until the engine's `wakeups` move on from this. */
    uint64_t wakeups;
    uint32_t era;
    GHashTable *messages;       /* The set of this era's. */
    GHashTable *final_messages; /* From a shape to that for the pods left in the queue. */

    /* The block that was read back last. */
    uint32_t block;
    size_t block_size;
    struct placement *of_pod;
    const char **message_of_pod;
    GArray *devices;
};

static const struct placement nowhere = {MIG_NO_NODE, 0, NEVER_RAN, NOT_ENDED, NULL};

struct placements *placements_create(struct arena *arena, size_t pod_count, uint32_t subject)
{
    size_t block_size = MIN(pod_count + 1, PODS_PER_BLOCK);

    return ARENA_MAKE(
        arena, struct placements, .arena = arena, .subject = subject,
        .journals = ARENA_NEW(arena, struct journal, pod_count / PODS_PER_BLOCK + 1),
        .spool = arena_own(arena, spool_create(), (GDestroyNotify)spool_destroy),
        .reasons =
            arena_own(arena, g_string_chunk_new(REASON_SIZE), (GDestroyNotify)g_string_chunk_free),
        .messages = arena_table(arena, g_free),
        .final_messages = arena_own_table(arena, g_hash_table_new(NULL, NULL)), .block = UINT32_MAX,
        .block_size = block_size, .of_pod = ARENA_NEW(arena, struct placement, block_size),
        .message_of_pod = ARENA_NEW(arena, const char *, block_size),
        .devices =
            arena_own(arena, g_array_sized_new(false, false, sizeof(struct logged_device), 1),
                      (GDestroyNotify)g_array_unref));
}

static void record(void *state, const struct pod_record *pod, struct change change)
{
    struct placements *placements = state;
    struct journal *journal = &placements->journals[pod->number / PODS_PER_BLOCK];

    if (placements->subject != EVERY_POD && placements->subject != pod->number)
        return;
    if (!journal->page) {
        journal->page = ARENA_NEW(placements->arena, struct change, CHANGES_PER_PAGE);
        journal->offsets = arena_array(placements->arena, sizeof(uint64_t));
    }
    if (journal->length == CHANGES_PER_PAGE) {
        uint64_t offset = spool_size(placements->spool);

        g_array_append_val(journal->offsets, offset);
        spool_append(placements->spool, journal->page, CHANGES_PER_PAGE * sizeof change);
        journal->length = 0;
    }
    change.pod = pod->number % PODS_PER_BLOCK;
    journal->page[journal->length++] = change;
}

static void note_replaced(void *placements, const struct engine *engine,
                          const struct pod_record *pod)
{
    (void)engine;
    record(placements, pod, (struct change){.kind = CLEARED});
}

static void forget_old_messages(void *state, const struct engine *engine, int64_t to_ms)
{
    struct placements *placements = state;

    (void)to_ms;
    if (placements->wakeups != engine->wakeups && g_hash_table_size(placements->messages)) {
        g_hash_table_remove_all(placements->messages);
        placements->era++;
    }
    placements->wakeups = engine->wakeups;
}

/* NULL if the policy has none. */
static const char *find_message(struct placements *placements, const struct engine *engine,
                                const struct pod_record *pod)
{
    const struct compiled_shape *shape = shape_of(engine, pod);
    char text[REASON_SIZE];

    if (shape->gang || shape->follows || shape->variant_count ||
        !preemption_explain(engine, &shape->pod, text, sizeof text))
        return NULL;
    if (!g_hash_table_contains(placements->messages, text))
        g_hash_table_add(placements->messages, g_strdup(text));
    return g_hash_table_lookup(placements->messages, text);
}

/* With no finish to come, this attempt is its last. */
static void keep_message_if_last(void *state, const struct engine *engine,
                                 const struct pod_record *pod)
{
    struct placements *placements = state;
    const char *message =
        pod->cause != CAUSE_QUOTA && engine_next_departure_ms(engine) >= engine->scenario->until_ms
            ? find_message(placements, engine, pod)
            : NULL;

    if (message)
        record(placements, pod,
               (struct change){.kind = GOT_MESSAGE, .number = placements->era, .text = message});
}

static void note_refused(void *placements, const struct engine *engine,
                         const struct pod_record *pod)
{
    if (pod->end == POD_NEVER_FIT)
        keep_message_if_last(placements, engine, pod);
}

static void note_bound(void *placements, const struct engine *engine, const struct pod_record *pod)
{
    (void)engine;
    record(placements, pod, (struct change){.kind = BOUND, .number = pod->held.node});
}

struct logged_device logged_device_of(const struct mig_cluster *cluster,
                                      const struct mig_decision *held, uint32_t index)
{
    return (struct logged_device){
        held->devices[index],
        (uint8_t)mig_device_profile(cluster, held->node, held->devices[index])};
}

static void note_started(void *placements, const struct engine *engine,
                         const struct pod_record *pod)
{
    record(placements, pod, (struct change){.kind = STARTED, .number = pod->held.node});
    for (uint32_t i = 0; i < pod->held.device_count; i++) {
        struct logged_device logged = logged_device_of(engine->cluster, &pod->held, i);

        record(placements, pod,
               (struct change){
                   .kind = GOT_DEVICE, .number = logged.created_as, .device = logged.device});
    }
}

static void note_ended(void *placements, const struct engine *engine, const struct pod_record *pod)
{
    if (pod->end != POD_REJECTED && pod->end != POD_NEVER_FIT)
        record(placements, pod, (struct change){.kind = ENDED, .at_ms = engine->now_ms});
    if (pod->reason)
        record(placements, pod, (struct change){.kind = GOT_REASON, .text = pod->reason});
}

/* For a pod that is neither queued nor running. */
static const char *why_it_waits(struct placements *placements, const struct engine *engine,
                                const struct pod_record *pod)
{
    const struct compiled_shape *shape = shape_of(engine, pod);
    g_autoptr(GString) text = g_string_new(NULL);

    if (quota_describe_wait(engine, pod, text))
        return g_string_chunk_insert_const(placements->reasons, text->str);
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
        record(placements, pod,
               (struct change){.kind = GOT_REASON, .text = why_it_waits(placements, engine, pod)});
    if (pod->phase != PHASE_QUEUED || !preemption_is_on(engine))
        return;
    if (!g_hash_table_lookup_extended(placements->final_messages, shape, NULL, &message)) {
        message = (gpointer)find_message(placements, engine, pod);
        g_hash_table_insert(placements->final_messages, shape, message);
    }
    record(placements, pod, (struct change){.kind = GOT_FINAL_MESSAGE, .text = message});
}

const struct observer placements_observer = {
    .on = {[STEP_REFUSED] = note_refused,
           [STEP_LEFT_WAITING] = keep_message_if_last,
           [STEP_BOUND] = note_bound,
           [STEP_STARTED] = note_started,
           [STEP_REPLACED] = note_replaced,
           [STEP_ENDED] = note_ended,
           [STEP_OUTLASTS_RUN] = note_unfinished},
    .on_clock = forget_old_messages,
};

static void apply(struct placements *placements, const struct change *change)
{
    struct placement *placement = &placements->of_pod[change->pod];
    const char **message = &placements->message_of_pod[change->pod];

    switch ((enum change_kind)change->kind) {
    case CLEARED:
        *placement = nowhere;
        break;
    case BOUND:
        placement->node = change->number;
        break;
    case STARTED:
        *placement =
            (struct placement){change->number, 0, placements->devices->len, NOT_ENDED, NULL};
        break;
    case GOT_DEVICE:
        g_array_append_vals(placements->devices,
                            &(struct logged_device){change->device, (uint8_t)change->number}, 1);
        placement->device_count++;
        break;
    case ENDED:
        placement->end_ms = change->at_ms;
        break;
    case GOT_REASON:
        placement->reason = change->text;
        break;
    case GOT_MESSAGE:
        *message = change->number == placements->era ? change->text : NULL;
        break;
    case GOT_FINAL_MESSAGE:
        *message = *message ? *message : change->text;
        break;
    }
}

static bool read_block(struct placements *placements, uint32_t block, GError **error)
{
    const struct journal *journal = &placements->journals[block];
    struct change page[CHANGES_PER_PAGE];

    g_array_set_size(placements->devices, 0);
    for (size_t i = 0; i < placements->block_size; i++) {
        placements->of_pod[i] = nowhere;
        placements->message_of_pod[i] = NULL;
    }
    for (guint i = 0; journal->page && i < journal->offsets->len; i++) {
        if (!spool_read(placements->spool, g_array_index(journal->offsets, uint64_t, i), page,
                        sizeof page, error))
            return false;
        for (unsigned at = 0; at < CHANGES_PER_PAGE; at++)
            apply(placements, &page[at]);
    }
    for (unsigned at = 0; journal->page && at < journal->length; at++)
        apply(placements, &journal->page[at]);
    placements->block = block;
    return true;
}

const struct placement *placements_find(struct placements *placements, uint32_t pod, GError **error)
{
    struct placement *placement = &placements->of_pod[pod % PODS_PER_BLOCK];

    if (placements->block != pod / PODS_PER_BLOCK &&
        !read_block(placements, pod / PODS_PER_BLOCK, error))
        return NULL;
    if (!placement->reason)
        placement->reason = placements->message_of_pod[pod % PODS_PER_BLOCK];
    return placement;
}

struct logged_device *placements_devices(const struct placements *placements,
                                         const struct placement *placement)
{
    return &g_array_index(placements->devices, struct logged_device, placement->first_device);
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

uint32_t logged_devices_append(const struct mig_cluster *cluster, uint32_t node,
                               struct logged_device *devices, uint32_t count, GString *text)
{
    uint32_t distinct = 0;

    if (count > 1)
        qsort(devices, count, sizeof *devices, by_position);
    for (uint32_t i = 0; i < count; i++) {
        struct mig_device device = devices[i].device;

        distinct += !i || device.gpu != devices[i - 1].device.gpu ||
                    device.start != devices[i - 1].device.start;
        if (i)
            g_string_append_c(text, ' ');
        append_number(text, device.gpu);
        if (devices[i].created_as != MIG_WHOLE_GPU) {
            g_string_append_c(text, '/');
            g_string_append(
                text, mig_node_spec(cluster, node)->model->profiles[devices[i].created_as].name);
            g_string_append_c(text, '@');
            append_number(text, device.start);
        }
        if (mig_node_replicas(cluster, node, device.profile) > 1) {
            g_string_append_c(text, '#');
            append_number(text, device.replica);
        }
    }
    return distinct;
}
