#include "sim/figures/window.h"

#define DAY_MS 86400000.0
#define FEWEST_PODS 4
#define PODS_FOR_A_RATE 50
#define GAPS_PER_STRAY 50  /* A stray stretches the window by so many mean gaps of arrivals, */
#define LEAST_STRETCH 0.25 /* and by this share of the time over which the others arrive. */
#define MOST_LOAD 0.5      /* During the stretch, of the load among the others. */

static int64_t arrival_ms(const struct outcomes *outcomes, uint32_t pod)
{
    return pod_at(outcomes->pods, pod)->arrival_ms;
}

/* The GPU units that pods would hold on average between two times, if none waited. Those that last
 * beyond `lasting_ms` are left out: they are there whether the others are or not. */
static double mean_load(const struct outcomes *outcomes, int64_t from_ms, int64_t to_ms,
                        int64_t lasting_ms)
{
    double unit_ms = 0;

    to_ms = MAX(to_ms, from_ms + 1);
    for (uint32_t i = 0; i < outcomes->submitted && arrival_ms(outcomes, i) < to_ms; i++) {
        const struct pod *pod = pod_at(outcomes->pods, i);
        int64_t end_ms =
            pod->duration_ms == RUNS_TO_THE_END ? NO_END : pod->arrival_ms + pod->duration_ms;

        if (pod->arrival_ms >= lasting_ms || end_ms <= lasting_ms)
            unit_ms += (double)outcomes->compiled->shapes[pod->shape].units *
                       (double)MAX(MIN(end_ms, to_ms) - MAX(pod->arrival_ms, from_ms), 0);
    }
    return unit_ms / (double)(to_ms - from_ms);
}

/* How many of the first pods, or of the last, lie far from the others with little load between.
 * Pods that arrive together, as a gang does, are one stray. */
static uint32_t count_strays(const struct outcomes *outcomes, bool at_end)
{
    uint32_t last = outcomes->submitted - 1;
    uint32_t most = MAX(outcomes->submitted / 8, 1);
    int64_t middle_ms[2] = {arrival_ms(outcomes, most), arrival_ms(outcomes, last - most)};
    double gap_ms = (double)(middle_ms[1] - middle_ms[0]) / (last - 2 * most);
    int64_t edge_ms = arrival_ms(outcomes, at_end ? last : 0);
    int64_t inner_ms = edge_ms;
    uint32_t strays = 0;
    double instants = 0;
    double best = 0;

    for (uint32_t count = 1; count <= most; count++) {
        int64_t next_ms = arrival_ms(outcomes, at_end ? last - count : count);
        double others_ms = (double)ABS(middle_ms[!at_end] - next_ms);

        instants += next_ms != arrival_ms(outcomes, at_end ? last - count + 1 : count - 1);

        double excess_ms = (double)ABS(next_ms - edge_ms) -
                           instants * MAX(GAPS_PER_STRAY * gap_ms, LEAST_STRETCH * others_ms);

        if (excess_ms > best) {
            best = excess_ms;
            strays = count;
            inner_ms = next_ms;
        }
    }

    int64_t from_ms = MIN(inner_ms, edge_ms);
    int64_t to_ms = MAX(inner_ms, edge_ms);

    /* A few pods, or a burst, have no rate by which to call a gap of hours long. */
    if (!strays || ((outcomes->submitted < PODS_FOR_A_RATE || gap_ms == 0) &&
                    (double)(to_ms - from_ms) < DAY_MS))
        return 0;
    return mean_load(outcomes, from_ms, to_ms, to_ms) <
                   MOST_LOAD * mean_load(outcomes, middle_ms[0], middle_ms[1], to_ms)
               ? strays
               : 0;
}

bool window_find(const struct outcomes *outcomes, struct run_result *result, GError **error)
{
    const struct scenario *scenario = outcomes->scenario;
    uint32_t count = outcomes->submitted;
    uint32_t early = count >= FEWEST_PODS ? count_strays(outcomes, false) : 0;
    uint32_t late = count >= FEWEST_PODS ? count_strays(outcomes, true) : 0;

    if (count && outcomes->warmed_up >= count - late)
        return INPUT_FAIL(
            error, value_get(scenario->tree, "warmup")->at,
            "warmup is %s, and the last pod%s arrives at %s; expected a time before that",
            phrase_time((double)scenario->warmup_ms / 1000).text, late ? " that is no stray" : "",
            phrase_time((double)arrival_ms(outcomes, count - 1 - late) / 1000).text);

    int64_t first_ms = MAX(count ? arrival_ms(outcomes, early) : 0, scenario->warmup_ms);
    int64_t last_ms = count ? arrival_ms(outcomes, count - 1 - late) : 0;

    result->strays = (struct strays){early, late};
    result->window_ms[0] = first_ms;
    result->window_ms[1] =
        scenario->until_ms != NO_END || last_ms == first_ms ? scenario->until_ms : last_ms;
    return true;
}
