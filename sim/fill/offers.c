#include "sim/fill/offers.h"

#include <string.h>

#include "migpolicy/supply.h"
#include "sim/fill/go_random.h"

#define DRAWS_LOST_AT_START_UP 10
#define MOST_PODS_TO_THIN 200000 /* Thinning takes quadratic time. */

double offers_demand(const struct compiled *compiled, uint32_t shape)
{
    return (double)mig_request_units(compiled->cluster, compiled->shapes[shape].pod.request) /
           (MIG_GPU_UNITS / 1000.0);
}

static int by_pod_name(const void *a, const void *b)
{
    const struct pod *first = a;
    const struct pod *second = b;
    int order = strcmp(first->name, second->name);

    return order ? order : THREE_WAY(first->serial, second->serial);
}

static gint by_node_name(gconstpointer a, gconstpointer b, gpointer cluster)
{
    return strcmp(mig_node_spec(cluster, *(const uint32_t *)a)->name,
                  mig_node_spec(cluster, *(const uint32_t *)b)->name);
}

static void shuffle(GArray *pods, struct go_random *random)
{
    for (guint i = pods->len; i-- > 1;) {
        struct pod *other = pod_at(pods, go_random_scaled(random, i + 1));
        struct pod own = *pod_at(pods, i);

        *pod_at(pods, i) = *other;
        *other = own;
    }
}

/* The test for stopping looks at one device of the pod, so several can pass the target a little. */
static void extend(const struct compiled *compiled, const double *demands, const GArray *sorted,
                   double demand, double target, struct go_random *random, GArray *pods)
{
    for (;;) {
        const struct pod *pick = pod_at(sorted, go_random_below(random, sorted->len));

        if (demand + demands[pick->shape] / MAX(1, mig_request_device_count(
                                                       compiled->shapes[pick->shape].pod.request)) >
            target)
            return;
        demand += demands[pick->shape];
        g_array_append_vals(pods, pick, 1);
    }
}

static void thin(const double *demands, double demand, double target, struct go_random *random,
                 GArray *pods)
{
    while (demand > target && pods->len) {
        guint position = go_random_below(random, pods->len);

        demand -= demands[pod_at(pods, position)->shape];
        g_array_remove_index(pods, position);
    }
}

static uint32_t *order_nodes(struct mig_cluster *cluster, struct go_random *random)
{
    uint32_t count = mig_node_count(cluster);
    g_autofree uint32_t *by_name = g_new(uint32_t, count);
    g_autofree uint32_t *ranks = g_new0(uint32_t, count);
    uint32_t *order = g_new(uint32_t, count);

    for (uint32_t i = 0; i < count; i++) {
        uint32_t j = go_random_below(random, i + 1);

        ranks[i] = ranks[j];
        ranks[j] = by_name[i] = i;
    }
    g_qsort_with_data(by_name, (gint)count, sizeof *by_name, by_node_name, cluster);
    for (uint32_t i = 0; i < count; i++)
        order[ranks[i]] = by_name[i];
    return order;
}

bool offers_draw(const struct compiled *compiled, const GArray *pods, double to, uint64_t seed,
                 struct offers *out, GError **error)
{
    g_autoptr(GArray) sorted = g_array_copy((GArray *)pods);
    g_autofree double *demands = g_new0(double, compiled->shape_count + 1);
    double target = to * (1000.0 * mig_gpu_count(compiled->cluster));
    struct go_random random;
    double demand = 0;

    for (uint32_t shape = 0; shape < compiled->shape_count; shape++) {
        demands[shape] = compiled->shapes[shape].pod_count ? offers_demand(compiled, shape) : 0;
        demand += demands[shape] * compiled->shapes[shape].pod_count;
    }
    if (demand <= 0 || target <= 0)
        return INPUT_FAIL(error, (struct location){0},
                          "fill needs a cluster with GPUs, and a workload that asks for some");
    if (target / demand * pods->len > MAX_PODS ||
        (target < demand && pods->len > MOST_PODS_TO_THIN))
        return INPUT_FAIL(error, (struct location){0}, "fill would have to %s more than %s",
                          target < demand ? "thin out" : "offer",
                          COUNTED(target < demand ? MOST_PODS_TO_THIN : MAX_PODS, "pod"));
    for (guint i = 0; i < sorted->len; i++) {
        pod_at(sorted, i)->arrival_ms = 0;
        pod_at(sorted, i)->duration_ms = RUNS_TO_THE_END;
    }
    g_array_sort(sorted, by_pod_name);
    out->pods = g_array_copy(sorted);
    go_random_seed(&random, seed);
    go_random_next(&random);
    shuffle(out->pods, &random);
    if (demand < target)
        extend(compiled, demands, sorted, demand, target, &random, out->pods);
    else
        thin(demands, demand, target, &random, out->pods);
    for (int i = 0; i < DRAWS_LOST_AT_START_UP; i++)
        go_random_next(&random);
    out->node_order = order_nodes(compiled->cluster, &random);
    return true;
}

void offers_clear(struct offers *offers)
{
    g_clear_pointer(&offers->pods, g_array_unref);
    g_clear_pointer(&offers->node_order, g_free);
}
