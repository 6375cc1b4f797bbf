#include "traces/history/recording_start.h"

#include "traces/input/field.h"
#include "traces/input/timestamp.h"

#define FEWEST_PODS 5
#define MOST_STRAYS 4 /* At each end. The window of the averages leaves out no more. */

static int64_t arrival_ms(const GArray *pods, guint index)
{
    return pod_at(pods, index)->arrival_ms;
}

static int64_t end_ms(const struct pod *pod)
{
    return pod->duration_ms == RUNS_TO_THE_END ? INT64_MAX : pod->arrival_ms + pod->duration_ms;
}

static guint count_strays(const GArray *pods)
{
    return CLAMP(pods->len / 8, 1, MOST_STRAYS);
}

/* A pod that surely came during the recording: a fifth of all came before it, and so did a fifth of
 * those that ended, since a cluster may have any number of old servers and daemons. */
static guint find_bulk(const GArray *pods)
{
    guint ended = 0;
    guint index = 0;

    for (guint i = 0; i < pods->len; i++)
        ended += pod_at(pods, i)->duration_ms != RUNS_TO_THE_END;
    for (guint seen = 0; ended >= FEWEST_PODS; index++) {
        seen += pod_at(pods, index)->duration_ms != RUNS_TO_THE_END;
        if (seen > ended / 5)
            break;
    }
    return MAX(index, pods->len / 5 + 1);
}

/* Of the pods that ended, of which there must be one. */
static int64_t median_duration_ms(const GArray *pods)
{
    g_autoptr(GArray) durations = g_array_new(false, false, sizeof(int64_t));

    for (guint i = 0; i < pods->len; i++)
        if (pod_at(pods, i)->duration_ms != RUNS_TO_THE_END)
            g_array_append_val(durations, pod_at(pods, i)->duration_ms);
    g_array_sort(durations, compare_int64);
    return g_array_index(durations, int64_t, durations->len / 2);
}

/* Go back from the bulk for as long as the gaps between arrivals are like the later ones. */
static int64_t find_start(const GArray *pods, guint bulk)
{
    int64_t gap_ms = HOUR_MS;
    int64_t first_end_ms = INT64_MAX;
    guint first = bulk;

    for (guint i = bulk + 1; i + count_strays(pods) < pods->len; i++)
        gap_ms = MAX(gap_ms, 2 * (arrival_ms(pods, i) - arrival_ms(pods, i - 1)));
    while (first && arrival_ms(pods, first) - arrival_ms(pods, first - 1) <= gap_ms)
        first--;
    for (guint i = 0; i < bulk; i++)
        if (end_ms(pod_at(pods, i)) >= arrival_ms(pods, first) - gap_ms)
            first_end_ms = MIN(first_end_ms, end_ms(pod_at(pods, i)));
    if (first_end_ms > arrival_ms(pods, bulk))
        return arrival_ms(pods, first);

    /* It was recording when that pod ended, and not for long, or it would have seen others end. */
    int64_t earliest_ms =
        first_end_ms -
        MAX(median_duration_ms(pods), (arrival_ms(pods, pods->len - 1) - first_end_ms) / 100);

    while (arrival_ms(pods, first) < earliest_ms)
        first++;
    return MIN(arrival_ms(pods, first), first_end_ms - SECOND_MS);
}

int64_t recording_start_estimate(GArray *pods)
{
    pods_sort(pods);
    return pods->len < FEWEST_PODS ? 0 : find_start(pods, find_bulk(pods));
}

/* The very first pods do not count, since the window of the averages leaves strays out. */
bool recording_check_stretch(GArray *pods, struct location at, GError **error)
{
    if (pods->len < FEWEST_PODS)
        return true;
    pods_sort(pods);

    guint strays = count_strays(pods);
    guint bulk = find_bulk(pods);
    int64_t first_ms = arrival_ms(pods, strays);
    int64_t stretch_ms = arrival_ms(pods, bulk) - first_ms;

    if (stretch_ms < DAY_MS ||
        stretch_ms < arrival_ms(pods, pods->len - 1 - strays) - arrival_ms(pods, bulk))
        return true;
    /* A pod that ended before the others came was seen, so the recording had begun by then. */
    for (guint i = strays; i < bulk; i++)
        if (end_ms(pod_at(pods, i)) - first_ms < stretch_ms / 2)
            return true;

    int64_t start_ms = find_start(pods, bulk);

    if (start_ms <= first_ms) /* They came as steadily as the later ones. */
        start_ms = arrival_ms(pods, bulk);

    g_autoptr(GDateTime) date = g_date_time_new_from_unix_utc(start_ms / 1000);
    g_autofree char *text = g_date_time_format_iso8601(date);

    return INPUT_FAIL(
        error, at,
        "a few old pods stretch this history by %s, and averages over that time would "
        "mean nothing. Give the entry the start of the recording, such as \"from: "
        "%s\", where its pods begin to arrive steadily",
        phrase_time((double)(start_ms - first_ms) / 1000).text, text);
}
