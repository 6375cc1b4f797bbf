/* An observer that recounts a run from its pods whenever time passes. It checks what must always
 * hold, and adds up the causes of pending time. */
#ifndef SIM_TESTS_AUDIT_H
#define SIM_TESTS_AUDIT_H

#include "sim/engine/seams.h"

/* Start it zeroed. */
struct audit {
    const char *fault; /* The first rule that was broken, or NULL. */
    int64_t fault_ms;
    struct cause_times waits;
    bool *holds_quota; /* By pod. */
};

/* The pods are those of a small month. */
void audit_watch(struct audit *audit, struct engine *engine);

#endif
