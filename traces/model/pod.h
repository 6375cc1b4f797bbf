/* One pod of a workload, kept small: there may be tens of millions. */
#ifndef TRACES_MODEL_POD_H
#define TRACES_MODEL_POD_H

#include "traces/input/message.h"
#include "traces/model/shape.h"

#define MAX_PODS 50000000
#define RUNS_TO_THE_END INT64_C(-1)
#define NO_SERIAL 0x7FFFFFFFU
#define SERIAL(number) (NO_SERIAL & (uint32_t)(number)) /* For a pod's field of 31 bits. */

struct pod {
    int64_t arrival_ms;
    int64_t duration_ms; /* Or RUNS_TO_THE_END. */
    const char *name;    /* Followed by "-" and `serial`, unless that is NO_SERIAL. */
    uint32_t serial : 31;
    uint32_t has_recorded_wait : 1; /* It is among those of its history's intake. */
    uint32_t shape;
};

/* The pods of one entry of `workload`. */
struct pod_list {
    GArray *pods; /* NULL for a generator. */
    struct location at;
    bool is_trace; /* A recorded or native trace, and not manifests, inline pods or a state. */
    bool begins_running; /* Some of its first pods were created before the recording began. */
    int64_t start_ms;    /* When it begins, on the clock of the run. */
};

static inline struct pod *pod_at(const GArray *pods, size_t index)
{
    return (struct pod *)(void *)pods->data + index;
}

/* Overwrite `text` with the pod's full name, and return it. */
const char *pod_name(const struct pod *pod, GString *text);

/* Is `wanted` its NAME or its NAMESPACE/NAME? `scratch` is overwritten. */
bool pod_is_called(const struct shapes *shapes, const struct pod *pod, const char *wanted,
                   GString *scratch);

/* A key that is equal for two pods whose names would collide. Free it with g_free(). */

char *pod_name_key(const struct shape *shape, const char *name);

/* " Did you mean ...?", or nothing. */
struct phrase pods_nearest_name(const GArray *pods, const char *typed);

bool pods_check_count(size_t count, struct location at, GError **error);

/* By arrival; equal arrivals keep their order. */
void pods_sort(GArray *pods);

int64_t pods_first_arrival_ms(const GArray *pods); /* INT64_MAX if there are none. */

#endif
