/* What a report draws of one run besides its figures: its course over time, and its waits. Its size
 * is the same for every run. */
#ifndef SIM_RUN_TIMELINE_H
#define SIM_RUN_TIMELINE_H

#include "sim/results/json_writer.h"
#include "sim/run/replay.h"

#define TIMELINE_STEPS 240
#define TIMELINE_GPUS 32
#define TIMELINE_ROWS 8 /* For each GPU, whatever its number of slices. */
#define TIMELINE_WAITS 161
#define TIMELINE_TEAMS 12

enum slice_use {
    SLICE_FREE,
    SLICE_OF_EIGHTH, /* By the size of the instance that holds it. */
    SLICE_OF_QUARTER,
    SLICE_OF_HALF,
    SLICE_OF_WHOLE,
    SLICE_OF_SHARE,
    SLICE_UNUSABLE,
    SLICE_ABSENT, /* Its node is not in the cluster. */
    SLICE_USES
};

struct timeline {
    double span_s[2];
    double allocation[TIMELINE_STEPS];
    double fragmentation[TIMELINE_STEPS];
    double present_gpus[TIMELINE_STEPS];
    double pending[TIMELINE_STEPS];     /* The mean number of pods. */
    double waited_over[TIMELINE_WAITS]; /* The share of pods, for each timeline_wait_s(). */
    unsigned gpu_count;                 /* Of those drawn, which are evenly spaced. */
    struct drawn_gpu {
        const char *name;                                /* Interned. */
        char slices[TIMELINE_ROWS * TIMELINE_STEPS + 1]; /* Digits, row by row. */
    } gpus[TIMELINE_GPUS];
    unsigned team_count;
    struct drawn_team {
        const char *name;                /* Interned. */
        double gpus[TIMELINE_STEPS + 2]; /* Held of its quota. The last two are room to work in. */
    } teams[TIMELINE_TEAMS];
};

double timeline_wait_s(unsigned step);
double timeline_time_s(const struct timeline *timeline, unsigned step); /* Its middle. */

/* The time from the first arrival until the last of these runs' waits may have ended. */
void timeline_span(const struct run_result *runs, size_t count, int64_t span_ms[2]);

/* Name the teams to draw in a zeroed timeline: those with a quota that wait longest in `run`. */
void timeline_choose_teams(const struct run_result *run, struct timeline *out);

/* Play the run once more, and sample it over the span. `out` must be zeroed, but for its teams. */
bool timeline_take(struct replay replay, const int64_t span_ms[2], struct timeline *out,
                   GError **error);

void json_timeline(yajl_gen json, const struct timeline *timeline);
bool timeline_read(const struct value *stored, struct timeline *out, GError **error);

#endif
