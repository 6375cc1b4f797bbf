#include "sim/pod_figures.h"

#include <gsl/gsl_statistics_double.h>
#include <string.h>

#include "sim/fragmentation.h"
#include "traces/pods/intake.h"

#define WITHOUT_DEVICES "cpu"

struct tally {
    struct pod_figures figures;
    wide_t total_ms;
    GArray *waits_ms; /* Of double, which holds them exactly. Waits of 0 are only counted. */
};

/* The tallies that a request's pods go into, ending with NULL. */
struct destinations {
    struct tally *tallies[MIG_MAX_WANTS + 2];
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

static void add_pod(struct tally *tally, enum pod_state state, int64_t wait_ms)
{
    tally->figures.submitted++;
    tally->figures.started += state == POD_FINISHED || state == POD_RUNNING;
    tally->figures.still_pending += state == POD_PENDING;
    tally->figures.never_fit += state == POD_NEVER_FIT;
    tally->figures.rejected += state == POD_REJECTED;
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
    uint64_t pods = figures.started + figures.still_pending;

    figures.waited = tally->waits_ms->len;
    figures.total_s = (double)tally->total_ms / 1000;
    figures.mean_s = pods ? (double)tally->total_ms / (1000 * (double)pods) : 0;
    figures.p50_s = percentile_s(tally, pods, 50);
    figures.p95_s = percentile_s(tally, pods, 95);
    figures.p99_s = percentile_s(tally, pods, 99);
    figures.max_s = percentile_s(tally, pods, 100);
    return figures;
}

static int by_resource_name(const void *a, const void *b)
{
    return strcmp(((const struct pod_figures *)a)->resource,
                  ((const struct pod_figures *)b)->resource);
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
        enum pod_state state = history_state(history, i);
        int64_t waited_to_ms =
            state == POD_PENDING ? history->end_ms : MAX(history->start_ms[i], pod->arrival_ms);

        for (struct tally **tally =
                 find_destinations(destinations, tallies, testbed->shapes[pod->shape].pod.request);
             *tally; tally++)
            add_pod(*tally, state, waited_to_ms - pod->arrival_ms);
    }
    for (uint32_t shape = 0; shape < testbed->shape_count; shape++)
        if (history->short_of_devices[shape])
            for (struct tally **tally =
                     find_destinations(destinations, tallies, testbed->shapes[shape].pod.request);
                 *tally; tally++)
                (*tally)->figures.short_of_devices += history->short_of_devices[shape];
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
            add_pod(tally, POD_FINISHED, (int64_t)g_array_index(waits_ms, double, j));
    }
    return finish(tally);
}
