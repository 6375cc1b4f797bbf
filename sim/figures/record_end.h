/* The end of a history's record. The jobs that still ran then never leave in the replay, since
 * nothing says when they did. So a pod that came shortly before and is left pending may only seem
 * to wait for ever. */
#ifndef SIM_FIGURES_RECORD_END_H
#define SIM_FIGURES_RECORD_END_H

#include "sim/figures/outcomes.h"

struct record_end {
    int64_t late_ms;   /* A pod that arrives from then on has not waited long within the record. */
    bool has_open_job; /* One whose end is unknown runs at the end of the replay. */
    bool has_open_gpu_job; /* Such a one holds devices. */
};

/* `from_ms` is the start of the window, which leaves out early strays. */
struct record_end record_end_find(const struct outcomes *outcomes, int64_t from_ms);

/* For a pod that has waited from `since_ms` to the end. */
bool record_end_cuts_off(const struct record_end *end, const struct outcomes *outcomes,
                         uint32_t index, int64_t since_ms);

/* How many of the pods that are still down it cuts off. */
uint64_t record_end_count_down(const struct outcomes *outcomes, int64_t from_ms);

#endif
