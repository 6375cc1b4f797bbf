#include "traces/slurm/records.h"

#include <string.h>

/* Slurm stamps each component of a heterogeneous job as it gets to it. */
#define MOST_SECONDS_BETWEEN_COMPONENTS 60

#define NO_WAIT G_MAXUINT
#define READ_ALREADY "a job that was read already"

struct record {
    struct recorded_times times;
    const struct trace *trace; /* The first that listed it, and has its pods. */
    guint first_pod;
    guint first_wait; /* Or NO_WAIT, if it started before the recording. */
    guint nodes;
};

/* One run of a heterogeneous job. */
struct run {
    const char *gang;
    int64_t created_ms;
};

struct slurm_records {
    struct arena *arena;
    GHashTable *records;   /* These three by key_of(). */
    GHashTable *unstarted; /* To the intake that counts it as skipped work. */
    GHashTable *runs;
    GHashTable *taken; /* The names of gangs, and "GANG+N" for each component. */
    GString *key;
    const struct value *first_entry;
    const char *first_path;
    bool shows_gpus;
};

DEFINE_LOADER_STATE(slurm_records,
                    .arena = arena_own(arena, arena_create(), (GDestroyNotify)arena_destroy))

/* The tables are in an arena of their own, which is emptied when the workload has been read. */
static struct slurm_records *open_records(const struct trace *trace)
{
    struct slurm_records *records = slurm_records_of(trace->loader);

    if (!records->key) {
        records->records = arena_table(records->arena, NULL);
        records->unstarted = arena_table(records->arena, NULL);
        records->runs = arena_table(records->arena, NULL);
        records->taken = arena_table(records->arena, NULL);
        records->key = arena_string(records->arena);
    }
    return records;
}

/* It lasts until the next call. */
static const char *key_of(const struct slurm_records *records, struct slurm_identity identity)
{
    g_string_assign(records->key, identity.cluster);
    g_string_append(g_string_append_c(records->key, '|'), identity.id);
    append_seconds(g_string_append_c(records->key, '|'), identity.submitted_ms);
    append_seconds(g_string_append_c(records->key, '|'), identity.offset_ms);
    return records->key->str;
}

/* One export may have been made while the job ran, and -T cuts a job down to each window. */
static void complete(struct record *record, struct recorded_times other)
{
    const struct trace *trace = record->trace;
    struct recorded_times *times = &record->times;

    times->created_ms = MIN(times->created_ms, other.created_ms);
    times->scheduled_ms = MIN(times->scheduled_ms, other.scheduled_ms);
    times->ended_ms = MAX(times->ended_ms, other.ended_ms);
    for (guint i = 0; i < record->nodes; i++) {
        struct pod *pod = pod_at(trace->pods, record->first_pod + i);
        int64_t wait_ms = recorded_times_apply(*times, trace->from_ms, pod);

        pod->duration_ms = MIN(pod->duration_ms, TIME_LIMIT_MS);
        if (record->first_wait != NO_WAIT)
            g_array_index(trace->intake->waits_ms, double, record->first_wait + i) =
                (double)MAX(wait_ms, 0);
    }
}

/* An id returns after a requeue and when the counter wraps, and each run is a gang of its own. */
static const char *name_gang(const struct trace *trace, const char *id)
{
    struct slurm_records *records = open_records(trace);
    char *name = g_hash_table_contains(records->taken, id)
                     ? arena_printf(records->arena, "%s/%zu", id, trace->loader->pod_count)
                     : arena_text(records->arena, id);

    g_hash_table_add(records->taken, name);
    return name;
}

static bool take_component(const struct slurm_records *records, const struct run *run,
                           const char *component)
{
    return g_hash_table_add(records->taken,
                            arena_printf(records->arena, "%s%s", run->gang, component));
}

/* The run that was submitted nearest in time and lacks this component, or else a new one. */
static const struct run *join_run(const struct trace *trace, struct slurm_identity identity,
                                  const char *component, int64_t created_ms)
{
    struct slurm_records *records = open_records(trace);
    struct run *run = NULL;

    identity.id = arena_text_of(records->arena, identity.id, (size_t)(component - identity.id));
    for (int64_t step = 0; step <= 2 * (int64_t)MOST_SECONDS_BETWEEN_COMPONENTS; step++) {
        struct slurm_identity near = identity;

        near.submitted_ms += (step % 2 ? -(step + 1) / 2 : step / 2) * 1000;
        run = near.submitted_ms < 0 ? NULL
                                    : g_hash_table_lookup(records->runs, key_of(records, near));
        if (run && take_component(records, run, component))
            return run;
    }
    run = ARENA_MAKE(records->arena, struct run, name_gang(trace, identity.id), created_ms);
    g_hash_table_insert(records->runs, arena_text(records->arena, key_of(records, identity)), run);
    take_component(records, run, component);
    return run;
}

bool slurm_records_add(struct trace *trace, struct slurm_identity identity, struct recorded_job job,
                       const struct shape_draft *totals, GError **error)
{
    struct slurm_records *records = open_records(trace);
    struct record *record = g_hash_table_lookup(records->records, key_of(records, identity));
    const char *component = strchr(identity.id, '+');

    if (record) {
        complete(record, job.times);
        intake_skip(trace->intake, READ_ALREADY);
        return true;
    }

    struct intake *skipped_by = g_hash_table_lookup(records->unstarted, records->key->str);

    if (skipped_by)
        skipped_by->skipped_work--;
    record = ARENA_NEW(records->arena, struct record, 1);
    g_hash_table_insert(records->records, arena_text(records->arena, records->key->str), record);
    if (component) {
        const struct run *run = join_run(trace, identity, component, job.times.created_ms);

        job.gang = run->gang;
        job.times.created_ms = run->created_ms;
    } else if (job.nodes > 1) {
        job.gang = name_gang(trace, identity.id);
    }
    *record = (struct record){
        job.times, trace, trace->pods->len,
        job.times.scheduled_ms < trace->from_ms ? NO_WAIT : trace->intake->waits_ms->len,
        (guint)job.nodes};
    if (!records->first_path) {
        records->first_path = trace->intake->path;
        records->first_entry = trace->loader->entry;
    }
    return job_pods_add(trace, job, totals, error);
}

void slurm_records_skip(struct trace *trace, struct slurm_identity identity, bool was_eligible,
                        bool asks_for_gpus)
{
    struct slurm_records *records = open_records(trace);
    const char *key = key_of(records, identity);

    records->shows_gpus |= asks_for_gpus;
    if (g_hash_table_contains(records->records, key) ||
        g_hash_table_contains(records->unstarted, key)) {
        intake_skip(trace->intake, READ_ALREADY);
    } else if (!was_eligible) {
        intake_skip(trace->intake, "a job that never became eligible to start");
    } else if (loader_ignores(trace->loader, "never-started")) {
        intake_skip(trace->intake, NEVER_STARTED);
    } else {
        intake_skip_work(trace->intake, NEVER_STARTED);
        g_hash_table_insert(records->unstarted, arena_text(records->arena, key), trace->intake);
    }
}

bool slurm_records_finish(struct loader *loader, GError **error)
{
    struct slurm_records *records = slurm_records_of(loader);

    arena_empty(records->arena);
    records->key = NULL;
    if (!records->first_path || records->shows_gpus || !loader->gpu_count)
        return true;
    for (uint32_t i = 0; i < shapes_request_count(loader->shapes); i++)
        if (shapes_request(loader->shapes, i)->want_count)
            return true;
    loader->entry = records->first_entry;

    bool ignored = loader_refuse_unless_ignored(
        loader, (struct location){records->first_path, 0}, "gres/gpu",
        "no job shows a GPU, although the cluster has some. Slurm records them only if "
        "AccountingStorageTRES lists gres/gpu; up to 20.02, export AllocGRES too",
        "the jobs are replayed without GPUs", error);

    loader->entry = NULL;
    return ignored;
}
