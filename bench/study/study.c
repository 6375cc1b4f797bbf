#include "bench/study/study.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "sim/engine/seams.h"
#include "traces/model/intake.h"
#include "traces/workload/workload.h"

GPtrArray *arena_list(struct arena *arena, GDestroyNotify free_item)
{
    return arena_own(arena, g_ptr_array_new_with_free_func(free_item),
                     (GDestroyNotify)g_ptr_array_unref);
}

struct study *study_create(const char *name)
{
    struct arena *arena = arena_create();

    return ARENA_MAKE(
        arena, struct study, .arena = arena, .name = arena_text(arena, name),
        .sets = arena_list(arena, run_set_destroy), .warnings = arena_list(arena, g_free),
        .timelines = arena_array(arena, sizeof(struct timeline)),
        .assumptions = arena_list(arena, g_free), .inputs = arena_list(arena, g_free));
}

void study_destroy(struct study *study)
{
    if (study)
        arena_destroy(study->arena);
}

struct study *study_of(const struct scenario *scenario)
{
    struct study *study = study_create(scenario->name);

    study->intakes = scenario->loader->intakes;
    study->is_synthetic = workload_is_synthetic(scenario->workload);
    texts_append(study->warnings, scenario->loader->warnings);
    for (guint i = 0; i < study->intakes->len; i++) {
        const struct intake *intake = study->intakes->pdata[i];

        if (intake->skipped_work)
            input_warn(study->warnings, (struct location){intake->path, 0},
                       "the figures leave out the work of %s that could not be replayed",
                       COUNTED(intake->skipped_work, intake->unit));
    }
    return study;
}

struct study *study_replay(const struct run_spec *spec, GError **error)
{
    struct run_set *set = run_set_replay(spec, error);

    if (!set)
        return NULL;

    struct study *study = study_of(spec->scenario);

    g_ptr_array_add(study->sets, set);
    results_warn(set->runs, study->warnings);
    return study;
}

void warn_of_fixed_workload(const struct scenario *scenario, unsigned seeds, GPtrArray *warnings)
{
    if (seeds > 1 && !workload_varies(scenario->workload) && scenario->fill_to == 0)
        input_warn(warnings, (struct location){0},
                   "every seed replays the same pods, so the intervals show only random choices "
                   "and faults. "
                   "For intervals that speak of a trace's workload, add --set resample=days");
}

static void assume(struct study *study, bool applies, const char *text)
{
    if (applies)
        g_ptr_array_add(study->assumptions, g_strdup(text));
}

static bool has_old_copies(const struct scenario *scenario)
{
    bool grows = scenario_growth(scenario) > 1 || value_path(scenario->tree, "plan growth");

    for (uint32_t i = 0; grows && i < shapes_count(scenario->loader->shapes); i++)
        if (shapes_get(scenario->loader->shapes, i)->life.is_old)
            return true;
    return false;
}

static void list_assumptions(struct study *study, const struct scenario *scenario)
{
    bool is_replay = scenario->fill_to == 0;
    bool has_delays = false;

    for (enum delay delay = 0; delay < DELAYS; delay++)
        has_delays |= scenario->delays_ms[delay] > 0;
    assume(study, workload_is_synthetic(scenario->workload),
           "The workload is synthetic, wholly or in part.");
    assume(study, !is_replay,
           "This is a fill: each pod is offered once, and none waits or leaves.");
    assume(study, is_replay,
           "A pod runs for its given duration wherever it lands. A shared or smaller device does "
           "not slow it down.");
    assume(study, is_replay, queue_of(scenario)->summary);
    assume(study, is_replay,
           has_delays ? "Delays are those that the scenario sets; all others are zero."
                      : "Scheduling, making a MIG instance and starting a pod take no time.");
    assume(study, is_replay,
           scenario->events->len ? "The scenario's events are the only faults and changes."
                                 : "No node or GPU fails.");
    assume(study, is_replay && !scenario->warmup_ms,
           "The cluster starts with only the pods given, and no warm-up is left out.");
    assume(study, scenario->warmup_ms > 0,
           FORMATTED("Pods that arrive in the first %s run, but are left out of the figures.",
                     phrase_time((double)scenario->warmup_ms / 1000).text));
    assume(study, value_get(scenario->tree, "resample") != NULL,
           "Each seed draws the trace's own periods again with replacement, as if they were "
           "independent.");
    assume(study, value_get(scenario->tree, "growth") != NULL,
           "Growth repeats pods at their own times, and raises the rates of generated ones.");
    assume(study, is_replay && has_old_copies(scenario),
           "Growth's copies of the pods that were running when the history began start as densely "
           "packed as their originals under the stock scheduler. Other policies place them.");
}

struct timeline_job {
    struct study *study;
    struct replay replay;
    int64_t span_ms[2];
};

static bool take_timeline(void *data, size_t policy, GError **error)
{
    const struct timeline_job *job = data;
    struct timeline *timeline = &g_array_index(job->study->timelines, struct timeline, policy);
    struct replay replay = job->replay;

    replay.policy = policy_at(replay.scenario, policy);
    timeline_choose_teams(run_at(job->study->detailed->runs, 0), timeline);
    return timeline_take(replay, job->span_ms, timeline, error);
}

bool study_show_in_detail(struct study *study, const struct run_set *set,
                          const struct scenario *scenario, struct workers *workers, GError **error)
{
    uint64_t seed = run_at(set->runs, 0)->seed;

    study->detailed = set;
    list_assumptions(study, scenario);
    if (scenario->fill_to > 0)
        return true;

    g_autoptr(GArray) pods = workload_pods(scenario->workload, seed, error);
    struct timeline_job job = {.study = study,
                               .replay = {.scenario = scenario, .pods = pods, .seed = seed}};

    timeline_span(run_at(set->runs, 0), set->policies, job.span_ms);
    /* The plots show the warm-up, but not the empty time after an early stray. */
    if (pods && pods->len)
        job.span_ms[0] =
            MIN(job.span_ms[0], pod_at(pods, run_at(set->runs, 0)->strays.early)->arrival_ms);
    g_array_set_size(study->timelines, set->policies);
    return pods && workers_for(workers, set->policies, take_timeline, &job, error);
}

static char *hash_file(const char *path, GError **error)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    FILE *file = fopen(path, "rb");
    guchar buffer[BUFSIZ];

    for (size_t size = 0; file && (size = fread(buffer, 1, sizeof buffer, file));)
        g_checksum_update(checksum, buffer, (gssize)size);
    if (!file || ferror(file))
        input_set_error(error, (struct location){0}, "cannot read %s: %s", path, g_strerror(errno));
    if (file)
        (void)fclose(file);
    return *error ? NULL : g_strdup(g_checksum_get_string(checksum));
}

bool add_input_hashes(GPtrArray *inputs, const struct scenario *scenario, GError **error)
{
    const GPtrArray *paths = scenario->loader->paths;
    g_autofree char *directory = g_strconcat(scenario->loader->directory, "/", NULL);

    for (guint i = 0; i < paths->len; i++) {
        const char *path = paths->pdata[i];
        g_autofree char *hash = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? hash_file(path, error)
                                                                          : g_strdup("(a pipe)");

        if (!hash)
            return false;
        /* Relative to the scenario's folder, so that the working directory does not matter. */
        input_warn(inputs, (struct location){0}, "%s  %s", hash,
                   SHOWN(path + (g_str_has_prefix(path, directory) ? strlen(directory) : 0)));
    }
    return true;
}
