#include "sim/figures/pod_figures.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>

#include "sim/figures/record_end.h"
#include "traces/input/field.h"
#include "traces/model/intake.h"

#define WITHOUT_DEVICES "cpu"
#define MS_PER_HOUR 3600000

struct tally {
    struct pod_figures figures;
    wide_t total_ms;
    wide_t unit_ms;
    struct cause_times causes;
    GArray *waits_ms;      /* Of double, which holds them exactly. Waits of 0 are only counted. */
    GArray *open_waits_ms; /* Likewise, those of the pods that are still pending. */
};

static struct tally *create_tally(const char *key)
{
    struct tally *tally = g_new0(struct tally, 1);

    tally->figures.key = key;
    tally->waits_ms = g_array_new(false, false, sizeof(double));
    tally->open_waits_ms = g_array_new(false, false, sizeof(double));
    return tally;
}

static void destroy_tally(void *data)
{
    g_array_unref(((struct tally *)data)->waits_ms);
    g_array_unref(((struct tally *)data)->open_waits_ms);
    g_free(data);
}

typedef struct tally Tally;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tally, destroy_tally)

/* Why neither the cluster nor the policy may be to blame that a pod never started. */
enum excuse {
    NO_EXCUSE,
    GATED,
    CUT_OFF,
    CANCELLED
};

static void add_pod(struct tally *tally, struct outcome outcome, enum excuse excuse,
                    int64_t wait_ms)
{
    tally->figures.submitted++;
    if (excuse) {
        tally->figures.gated += excuse == GATED;
        tally->figures.cut_off += excuse == CUT_OFF;
        tally->figures.cancelled += excuse == CANCELLED;
    }
    if (outcome.started)
        tally->figures.started++;
    else if (outcome.state == POD_PENDING)
        tally->figures.still_pending++;
    else if (outcome.state == POD_NEVER_FIT)
        tally->figures.never_fit++;
    else if (outcome.state == POD_REJECTED)
        tally->figures.rejected++;
    else
        tally->figures.abandoned++;
    if (wait_ms) {
        double wait = (double)wait_ms;
        bool is_open = !outcome.started && outcome.state == POD_PENDING;

        tally->total_ms += wait_ms;
        g_array_append_val(is_open ? tally->open_waits_ms : tally->waits_ms, wait);
    }
}

/* Nearest rank: the smallest wait that at least `percent` of the pods do not exceed. So many of
 * them are `endless`, and those that are not in `waits_ms` either did not wait. */
static double percentile_s(GArray *waits_ms, uint64_t pods, uint64_t endless, unsigned percent)
{
    uint64_t rank = (pods * percent + 99) / 100;
    uint64_t without_wait = pods - endless - waits_ms->len;

    if (rank <= without_wait || rank > pods - endless)
        return rank <= without_wait ? 0 : INFINITY;
    return gsl_stats_select((double *)(void *)waits_ms->data, 1, waits_ms->len,
                            rank - without_wait - 1) /
           1000;
}

static struct pod_figures finish(struct tally *tally)
{
    struct pod_figures figures = tally->figures;
    uint64_t pods = pods_with_wait(&figures);
    uint64_t pending = figures.still_pending;

    figures.p50_at_most_s = percentile_s(tally->waits_ms, pods, pending, 50);
    figures.p95_at_most_s = percentile_s(tally->waits_ms, pods, pending, 95);
    figures.p99_at_most_s = percentile_s(tally->waits_ms, pods, pending, 99);
    g_array_append_vals(tally->waits_ms, tally->open_waits_ms->data, tally->open_waits_ms->len);
    figures.waited = tally->waits_ms->len;
    figures.total_s = (double)tally->total_ms / 1000;
    figures.mean_s = pods ? (double)tally->total_ms / (1000 * (double)pods) : 0;
    figures.p50_s = pending ? percentile_s(tally->waits_ms, pods, 0, 50) : figures.p50_at_most_s;
    figures.p95_s = pending ? percentile_s(tally->waits_ms, pods, 0, 95) : figures.p95_at_most_s;
    figures.p99_s = pending ? percentile_s(tally->waits_ms, pods, 0, 99) : figures.p99_at_most_s;
    figures.max_s = percentile_s(tally->waits_ms, pods, 0, 100);
    for (enum cause cause = 0; cause < CAUSES; cause++)
        figures.by_cause_s[cause] = tally->causes.ms[cause] / 1000;

    wide_t whole_gpu_ms = tally->unit_ms / MIG_GPU_UNITS;

    figures.gpu_hours = (double)whole_gpu_ms / MS_PER_HOUR +
                        (double)(tally->unit_ms % MIG_GPU_UNITS) / MIG_GPU_UNITS / MS_PER_HOUR;
    return figures;
}

/* For a pod that never started. The first pending one of each kind becomes the result's example.
 * `end` is found when it is first needed; until then its `late_ms` is NO_END. */
static enum excuse find_excuse(const struct outcomes *outcomes, uint32_t index,
                               struct record_end *end, struct run_result *result)
{
    const struct pod *pod = pod_at(outcomes->pods, index);
    const struct shape_traits *traits = outcomes->compiled->shapes[pod->shape].traits;

    if (outcomes_state(outcomes, index) != POD_PENDING)
        return outcomes_state(outcomes, index) == POD_TIMED_OUT && traits->life.was_cancelled
                   ? CANCELLED
                   : NO_EXCUSE;
    if (end->late_ms == NO_END)
        *end = record_end_find(outcomes, result->window_ms[0]);

    enum excuse excuse = traits->gate                                                 ? GATED
                         : record_end_cuts_off(end, outcomes, index, pod->arrival_ms) ? CUT_OFF
                                                                                      : NO_EXCUSE;
    char **example = excuse == GATED     ? &result->gated_example
                     : excuse == CUT_OFF ? &result->cut_off_example
                                         : &result->pending_example;

    if (!*example) {
        g_autoptr(GString) name = g_string_new(NULL);
        const char *reason = traits->gate ? traits->gate : traits->stall;

        *example = g_strdup_printf("\"%s\"%s%s", SHOWN(pod_name(pod, name)), reason ? ": " : "",
                                   reason ? SHOWN(reason) : "");
    }
    return excuse;
}

/* One for each category. Sets what the result has beside them. */
static GPtrArray *tally_categories(const struct outcomes *outcomes, struct run_result *result)
{
    g_autoptr(Tally) replayed = create_tally(NULL);
    const struct compiled *compiled = outcomes->compiled;
    GPtrArray *tallies = g_ptr_array_new_with_free_func(destroy_tally);
    struct record_end end = {.late_ms = NO_END};

    for (guint i = 0; i < compiled->categories->len; i++) {
        const struct category *category = compiled->categories->pdata[i];
        struct tally *tally = create_tally(NULL);

        tally->causes = category->waits;
        tally->unit_ms = category_unit_ms(category, outcomes->end_ms);
        g_ptr_array_add(tallies, tally);
    }
    for (uint32_t i = 0; i < compiled->shape_count; i++)
        if (outcomes->short_of_devices[i])
            ((struct tally *)tallies->pdata[compiled->shapes[i].category->number])
                ->figures.short_of_devices += outcomes->short_of_devices[i];
    for (uint32_t i = 0; i < outcomes->submitted; i++) {
        const struct pod *pod = pod_at(outcomes->pods, i);
        int64_t waited_to_ms = outcomes_has_wait(outcomes, i)
                                   ? MIN(outcomes->wait_end_ms[i], outcomes->end_ms)
                                   : pod->arrival_ms;

        /* A pod that cannot run at all is no passing effect of an empty start. */
        if (i < outcomes->warmed_up && outcomes_has_wait(outcomes, i)) {
            result->pending_from_warmup += outcomes_state(outcomes, i) == POD_PENDING;
            result->abandoned_from_warmup +=
                !outcomes->of_pod[i].started && outcomes_state(outcomes, i) != POD_PENDING;
            continue;
        }

        enum excuse excuse =
            outcomes->of_pod[i].started ? NO_EXCUSE : find_excuse(outcomes, i, &end, result);

        result->run_ms += (double)MAX(pod->duration_ms, 0);
        add_pod(tallies->pdata[compiled->shapes[pod->shape].category->number], outcomes->of_pod[i],
                excuse, waited_to_ms - pod->arrival_ms);
        if (pod->has_recorded_wait)
            add_pod(replayed, outcomes->of_pod[i], excuse, waited_to_ms - pod->arrival_ms);
    }
    result->replayed = finish(replayed);
    return tallies;
}

static void add_tally(struct tally *sum, const struct tally *part)
{
    sum->figures.submitted += part->figures.submitted;
    sum->figures.started += part->figures.started;
    sum->figures.still_pending += part->figures.still_pending;
    sum->figures.never_fit += part->figures.never_fit;
    sum->figures.rejected += part->figures.rejected;
    sum->figures.abandoned += part->figures.abandoned;
    sum->figures.short_of_devices += part->figures.short_of_devices;
    sum->figures.gated += part->figures.gated;
    sum->figures.cut_off += part->figures.cut_off;
    sum->figures.cancelled += part->figures.cancelled;
    sum->total_ms += part->total_ms;
    sum->unit_ms += part->unit_ms;
    for (enum cause cause = 0; cause < CAUSES; cause++)
        sum->causes.ms[cause] += part->causes.ms[cause];
    g_array_append_vals(sum->waits_ms, part->waits_ms->data, part->waits_ms->len);
    g_array_append_vals(sum->open_waits_ms, part->open_waits_ms->data, part->open_waits_ms->len);
}

size_t pod_figures_keys(const struct category *category, enum breakdown breakdown,
                        const char *keys[MIG_MAX_WANTS])
{
    const struct mig_request_spec *spec = mig_request_spec(category->request);
    size_t count = 0;

    keys[0] = breakdown == BY_TEAM   ? category->team
              : breakdown == BY_SIZE ? category->size
                                     : g_intern_static_string(WITHOUT_DEVICES);
    for (size_t i = 0; breakdown == BY_RESOURCE && i < spec->want_count; i++) {
        size_t at = 0;

        keys[count] = g_intern_string(spec->wants[i].resource);
        while (keys[at] != keys[count])
            at++;
        count += at == count;
    }
    return MAX(count, 1);
}

static GArray *break_down(const struct compiled *compiled, const GPtrArray *tallies,
                          const struct pod_figures *all, enum breakdown breakdown)
{
    g_autoptr(GHashTable) sums = g_hash_table_new_full(NULL, NULL, NULL, destroy_tally);
    GArray *figures = g_array_new(false, false, sizeof(struct pod_figures));
    GHashTableIter each;
    gpointer sum = NULL;

    for (guint i = 0; i < tallies->len; i++) {
        const char *keys[MIG_MAX_WANTS];

        for (size_t at = pod_figures_keys(compiled->categories->pdata[i], breakdown, keys);
             at-- > 0;) {
            if (!(sum = g_hash_table_lookup(sums, keys[at])))
                g_hash_table_insert(sums, (gpointer)keys[at], sum = create_tally(keys[at]));
            add_tally(sum, tallies->pdata[i]);
        }
    }
    for (g_hash_table_iter_init(&each, sums); g_hash_table_iter_next(&each, NULL, &sum);) {
        /* Most workloads have one team, whose percentiles need not be found again. */
        struct pod_figures own = g_hash_table_size(sums) == 1 ? *all : finish(sum);

        own.key = ((struct tally *)sum)->figures.key;
        if (own.submitted || (breakdown == BY_TEAM && own.gpu_hours > 0))
            g_array_append_val(figures, own);
    }
    breakdown_sort(breakdown, figures);
    return figures;
}

bool category_has_gpus(const struct category *category)
{
    return !g_str_equal(category->size, SIZE_NONE);
}

static struct pod_figures sum_up(const struct compiled *compiled, const GPtrArray *tallies,
                                 bool only_gpu_pods)
{
    g_autoptr(Tally) all = create_tally(NULL);

    for (guint i = 0; i < tallies->len; i++)
        if (!only_gpu_pods || category_has_gpus(compiled->categories->pdata[i]))
            add_tally(all, tallies->pdata[i]);
    return finish(all);
}

void pod_figures_compute(const struct outcomes *outcomes, struct run_result *result)
{
    g_autoptr(GPtrArray) tallies = tally_categories(outcomes, result);

    result->pods = sum_up(outcomes->compiled, tallies, false);
    FOR_EACH_BREAKDOWN(breakdown)
        result->by[breakdown] = break_down(outcomes->compiled, tallies, &result->pods, breakdown);
    if (run_has_cpu_pods(result))
        result->gpu_pods = sum_up(outcomes->compiled, tallies, true);
}

struct pod_figures pod_figures_recorded(const GPtrArray *intakes)
{
    g_autoptr(Tally) tally = create_tally(NULL);

    for (guint i = 0; i < intakes->len; i++) {
        const GArray *waits_ms = ((const struct intake *)intakes->pdata[i])->waits_ms;

        for (guint j = 0; j < waits_ms->len; j++)
            add_pod(tally, (struct outcome){.state = POD_FINISHED, .started = true}, NO_EXCUSE,
                    (int64_t)g_array_index(waits_ms, double, j));
    }
    return finish(tally);
}

static void write_history(yajl_gen json, const struct intake *intake)
{
    g_autofree char *file = g_path_get_basename(intake->path);

    json_open_map(json, NULL);
    json_text(json, "file", file);
    json_count(json, "read", intake->read);
    json_count(json, "used", intake->read - intake->skipped);
    json_count(json, "skipped", intake->skipped);
    json_count(json, "pods", intake->pods);
    json_count(json, "never_scheduled", intake->never_scheduled);
    json_open_map(json, "skipped_because");
    for (guint j = 0; j < intake->skips->len; j++)
        json_count(json, g_array_index(intake->skips, struct skip_count, j).reason,
                   g_array_index(intake->skips, struct skip_count, j).count);
    json_close_map(json);
    json_close_map(json);
}

void json_histories(yajl_gen json, const GPtrArray *intakes)
{
    if (!intakes->len)
        return;

    struct pod_figures recorded = pod_figures_recorded(intakes);

    json_open_list(json, "histories");
    for (guint i = 0; i < intakes->len; i++)
        write_history(json, intakes->pdata[i]);
    json_close_list(json);
    if (recorded.started) {
        json_open_map(json, "recorded");
        json_pod_figures(json, &recorded);
        json_close_map(json);
    }
}
