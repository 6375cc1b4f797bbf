/* How much the pods ask of some nodes, over what those nodes supply in the same time. */
#ifndef SIM_FIGURES_OFFERED_LOAD_H
#define SIM_FIGURES_OFFERED_LOAD_H

#include "sim/figures/outcomes.h"

struct offered_load {
    double load;
    const char *of; /* The scarcest thing: "GPU capacity", "CPU", "memory" or a resource.  */
};

/* Counts the pods that arrive from `from_ms` to the last arrival, and can run only on the `nodes`
 * marked. `empty` is the same pods compiled again, with nothing run. */
struct offered_load offered_load_measure(const struct outcomes *outcomes,
                                         const struct compiled *empty, const bool *nodes,
                                         int64_t from_ms);

#endif
