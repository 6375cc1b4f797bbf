#include "sim/pod_figures.h"

#include <gsl/gsl_statistics_double.h>
#include <string.h>

#include "sim/fragmentation.h"
#include "traces/pods/intake.h"

#define WITHOUT_DEVICES "cpu"

struct tally {
    struct pod_figures figures;
    wide_t total_ms;
    struct cause_times causes;
    GArray *waits_ms; /* Of double, which holds them exactly. Waits of 0 are only counted. */
};

/* The tallies that a request's pods go into, ending with NULL. */
struct destinations {
    struct tally *tallies[MIG_MAX_WANTS + 2];
    bool has_causes; /* They have been added. */
};

static struct tally *find_tally(GPtrArray *tallies, const char *resource)
{
    for (guint i = 0; i < tallies->len; i++)
        if (((struct tally *)tallies->pdata[i])->figures.resource == resource)
            return tallies->pdata[i];

    struct tally *tally = g_new0(struct tally, 1);

    tally->figures.resource = resource;
    tally->waits_ms = g_array_new(false, false, sizeof(double));
    g_ptr_array_add(tallies, tally);
    return tally;
}

static void destroy_tally(void *data)
{
    g_array_unref(((struct tally *)data)->waits_ms);
    g_free(data);
}

static struct tally **find_destinations(struct destinations *all, GPtrArray *tallies,
                                        const struct mig_request *request)
{
    struct tally **list = all[mig_request_id(request)].tallies;
    const struct mig_request_spec *spec = mig_request_spec(request);

    if (list[0])
        return list;
    list[0] = find_tally(tallies, NULL);
    if (!spec->want_count)
        list[1] = find_tally(tallies, g_intern_static_string(WITHOUT_DEVICES));
    for (size_t i = 0; i < spec->want_count; i++) {
        struct tally *tally = find_tally(tallies, g_intern_string(spec->wants[i].resource));

        size_t at = 0;

        while (list[at] && list[at] != tally)
            at++;
        list[at] = tally;
    }
    return list;
}

static void add_pod(struct tally *tally, struct fate fate, int64_t wait_ms)
{
    tally->figures.submitted++;
    if (fate.started)
        tally->figures.started++;
    else if (fate.state == POD_PENDING)
        tally->figures.still_pending++;
    else if (fate.state == POD_NEVER_FIT)
        tally->figures.never_fit++;
    else if (fate.state == POD_REJECTED)
        tally->figures.rejected++;
    else
        tally->figures.abandoned++;
    if (wait_ms) {
        double wait = (double)wait_ms;

        tally->total_ms += wait_ms;
        g_array_append_val(tally->waits_ms, wait);
    }
}

/* Nearest rank: the smallest wait that at least `percent` of the pods do not exceed. */
static double percentile_s(struct tally *tally, uint64_t pods, unsigned percent)
{
    uint64_t rank = (pods * percent + 99) / 100;
    uint64_t without_wait = pods - tally->waits_ms->len;

    if (rank <= without_wait)
        return 0;
    return gsl_stats_select((double *)(void *)tally->waits_ms->data, 1, tally->waits_ms->len,
                            rank - without_wait - 1) /
           1000;
}

static struct pod_figures finish(struct tally *tally)
{
    struct pod_figures figures = tally->figures;
    uint64_t pods = pods_with_wait(&figures);

    figures.waited = tally->waits_ms->len;
    figures.total_s = (double)tally->total_ms / 1000;
    figures.mean_s = pods ? (double)tally->total_ms / (1000 * (double)pods) : 0;
    figures.p50_s = percentile_s(tally, pods, 50);
    figures.p95_s = percentile_s(tally, pods, 95);
    figures.p99_s = percentile_s(tally, pods, 99);
    figures.max_s = percentile_s(tally, pods, 100);
    for (enum cause cause = 0; cause < CAUSES; cause++)
        figures.by_cause_s[cause] = tally->causes.ms[cause] / 1000;
    return figures;
}

static int by_resource_name(const void *a, const void *b)
{
    return strcmp(((const struct pod_figures *)a)->resource,
                  ((const struct pod_figures *)b)->resource);
}

static void add_shape(const struct history *history, uint32_t shape, struct destinations *all,
                      GPtrArray *tallies)
{
    const struct mig_request *request = history->testbed->shapes[shape].pod.request;
    struct destinations *own = request ? &all[mig_request_id(request)] : NULL;
    bool is_successor = request && !history->testbed->shapes[shape].pod_count;

    if (!own || (!*own->tallies && !is_successor))
        return;
    for (struct tally **tally = find_destinations(all, tallies, request); *tally; tally++) {
        (*tally)->figures.short_of_devices += history->short_of_devices[shape];
        for (enum cause cause = 0; !own->has_causes && cause < CAUSES; cause++)
            (*tally)->causes.ms[cause] += history->causes[mig_request_id(request)].ms[cause];
    }
    own->has_causes = true;
}

void pod_figures_compute(const struct history *history, struct run_result *result)
{
    const struct testbed *testbed = history->testbed;
    g_autoptr(GPtrArray) tallies = g_ptr_array_new_with_free_func(destroy_tally);
    g_autofree struct destinations *destinations =
        g_new0(struct destinations, testbed->request_count + 1);
    struct tally *overall = find_tally(tallies, NULL);

    for (uint32_t i = 0; i < history->submitted; i++) {
        const struct pod *pod = pod_at(history->pods, i);
        int64_t waited_to_ms = history_has_wait(history, i)
                                   ? MIN(history->wait_end_ms[i], history->end_ms)
                                   : pod->arrival_ms;

        /* A pod that cannot run at all is no passing effect of an empty start. */
        if (i < history->warmed_up && history_has_wait(history, i)) {
            result->pending_from_warmup += history_state(history, i) == POD_PENDING;
            continue;
        }
        result->run_ms += (double)MAX(pod->duration_ms, 0);
        for (struct tally **tally =
                 find_destinations(destinations, tallies, testbed->shapes[pod->shape].pod.request);
             *tally; tally++)
            add_pod(*tally, history->fates[i], waited_to_ms - pod->arrival_ms);
    }
    for (uint32_t shape = 0; shape < testbed->shape_count; shape++)
        add_shape(history, shape, destinations, tallies);
    result->pods = finish(overall);
    result->by_resource = g_array_new(false, false, sizeof(struct pod_figures));
    for (guint i = 1; i < tallies->len; i++) {
        struct pod_figures figures = finish(tallies->pdata[i]);

        g_array_append_val(result->by_resource, figures);
    }
    g_array_sort(result->by_resource, by_resource_name);
}

struct pod_figures pod_figures_recorded(const GPtrArray *intakes)
{
    g_autoptr(GPtrArray) tallies = g_ptr_array_new_with_free_func(destroy_tally);
    struct tally *tally = find_tally(tallies, NULL);

    for (guint i = 0; i < intakes->len; i++) {
        const GArray *waits_ms = ((const struct intake *)intakes->pdata[i])->waits_ms;

        for (guint j = 0; j < waits_ms->len; j++)
            add_pod(tally, (struct fate){POD_FINISHED, true},
                    (int64_t)g_array_index(waits_ms, double, j));
    }
    return finish(tally);
}
