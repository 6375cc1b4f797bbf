/* What a report draws of one run besides its figures: its course over time, and its waits. The size
 * does not depend on the run's. */
#ifndef SIM_PORTRAIT_H
#define SIM_PORTRAIT_H

#include "sim/json_writer.h"
#include "sim/replay.h"

#define PORTRAIT_STEPS 240
#define PORTRAIT_GPUS 32
#define PORTRAIT_ROWS 8 /* For each GPU, whatever its number of slices. */
#define PORTRAIT_WAITS 161

enum slice_use {
    SLICE_FREE,
    SLICE_OF_EIGHTH, /* By the size of the instance that holds it. */
    SLICE_OF_QUARTER,
    SLICE_OF_HALF,
    SLICE_OF_WHOLE,
    SLICE_OF_SHARE,
    SLICE_UNUSABLE,
    SLICE_USES
};

struct portrait {
    double span_s[2];
    double allocation[PORTRAIT_STEPS];
    double fragmentation[PORTRAIT_STEPS];
    double pending[PORTRAIT_STEPS];     /* The mean number of pods. */
    double waited_over[PORTRAIT_WAITS]; /* The share of pods, for each portrait_wait_s(). */
    unsigned gpu_count;                 /* Of those drawn, which are evenly spaced. */
    struct drawn_gpu {
        const char *name;                                /* Interned. */
        char slices[PORTRAIT_ROWS * PORTRAIT_STEPS + 1]; /* Digits, row by row. */
    } gpus[PORTRAIT_GPUS];
};

double portrait_wait_s(unsigned step);
double portrait_time_s(const struct portrait *portrait, unsigned step); /* Its middle. */

/* The time from the first arrival until the last of these runs' waits may have ended. */
void portrait_span(const struct run_result *runs, size_t count, int64_t span_ms[2]);

/* Replay once more. `out` must be zeroed. */
bool portrait_take(struct replay replay, const int64_t span_ms[2], struct portrait *out,
                   GError **error);

void json_portrait(yajl_gen json, const struct portrait *portrait);
bool portrait_read(const struct value *stored, struct portrait *out, GError **error);

#endif
