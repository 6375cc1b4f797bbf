#include "sim/figures/window.h"

#define DAY_MS 86400000.0
#define FEWEST_PODS 4
#define GAPS_PER_STRAY 50  /* Each stray must add so many mean gaps between arrivals. */
#define LEAST_STRETCH 0.25 /* Of the time over which the others arrive. */
#define MOST_LOAD 0.5      /* During the stretch, of the load among the others. */

static int64_t arrival_ms(const struct outcomes *outcomes, uint32_t pod)
{
    return pod_at(outcomes->pods, pod)->arrival_ms;
}

/* The GPU units that pods would hold on average between two times, if none waited. */
static double mean_load(const struct outcomes *outcomes, int64_t from_ms, int64_t to_ms)
{
    double unit_ms = 0;

    to_ms = MAX(to_ms, from_ms + 1);
    for (uint32_t i = 0; i < outcomes->submitted && arrival_ms(outcomes, i) < to_ms; i++) {
        const struct pod *pod = pod_at(outcomes->pods, i);
        int64_t end_ms = pod->duration_ms == RUNS_TO_THE_END
                             ? to_ms
                             : MIN(pod->arrival_ms + pod->duration_ms, to_ms);

        unit_ms += (double)outcomes->compiled->shapes[pod->shape].units *
                   (double)MAX(end_ms - MAX(pod->arrival_ms, from_ms), 0);
    }
    return unit_ms / (double)(to_ms - from_ms);
}

/* How many of the first pods, or of the last, lie far from the others with little load between. */
static uint32_t count_strays(const struct outcomes *outcomes, bool at_end)
{
    uint32_t last = outcomes->submitted - 1;
    uint32_t most = pods_most_strays(outcomes->submitted);
    int64_t core_ms[2] = {arrival_ms(outcomes, most), arrival_ms(outcomes, last - most)};
    double span_ms = (double)(core_ms[1] - core_ms[0]);
    int64_t edge_ms = arrival_ms(outcomes, at_end ? last : 0);
    int64_t inner_ms = edge_ms;
    uint32_t strays = 0;
    double best = 0;

    for (uint32_t count = 1; count <= most; count++) {
        int64_t next_ms = arrival_ms(outcomes, at_end ? last - count : count);
        double excess_ms = (double)ABS(next_ms - edge_ms) -
                           GAPS_PER_STRAY * (double)count * span_ms / (last - 2 * most);

        if (excess_ms > best) {
            best = excess_ms;
            strays = count;
            inner_ms = next_ms;
        }
    }

    /* A few pods, or a burst, have no rate by which to call a gap of hours long. */
    double least_ms = MAX(LEAST_STRETCH * span_ms,
                          outcomes->submitted < PODS_PER_STRAY || span_ms == 0 ? DAY_MS : 0);

    return (double)ABS(inner_ms - edge_ms) >= least_ms &&
                   mean_load(outcomes, MIN(inner_ms, edge_ms), MAX(inner_ms, edge_ms)) <
                       MOST_LOAD * mean_load(outcomes, core_ms[0], core_ms[1])
               ? strays
               : 0;
}

bool window_find(const struct outcomes *outcomes, struct run_result *result, GError **error)
{
    const struct scenario *scenario = outcomes->scenario;
    uint32_t count = outcomes->submitted;
    uint32_t early = count >= FEWEST_PODS ? count_strays(outcomes, false) : 0;
    uint32_t late =
        count >= FEWEST_PODS && scenario->until_ms == NO_END ? count_strays(outcomes, true) : 0;

    if (count && outcomes->warmed_up == count)
        return INPUT_FAIL(
            error, value_get(scenario->tree, "warmup")->at,
            "warmup is %s, and the last pod arrives at %s; expected a time before that",
            phrase_time((double)scenario->warmup_ms / 1000).text,
            phrase_time((double)arrival_ms(outcomes, count - 1) / 1000).text);
    if (late && arrival_ms(outcomes, count - 1 - late) < scenario->warmup_ms)
        late = 0;

    int64_t first_ms = MAX(count ? arrival_ms(outcomes, early) : 0, scenario->warmup_ms);
    int64_t last_ms = count ? arrival_ms(outcomes, count - 1 - late) : 0;

    result->strays = (struct strays){early, late};
    result->window_ms[0] = first_ms;
    result->window_ms[1] =
        scenario->until_ms != NO_END || last_ms == first_ms ? scenario->until_ms : last_ms;
    return true;
}
