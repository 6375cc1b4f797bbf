/* A second, naive account of one node, kept from the rules alone and with none of the library's
 * tables: a list of what is held, and a search through every way to add to it. It knows the mixed
 * strategy, DRA claims for one profile, and models on which only slices, instance limits and the
 * +me rule matter. */
#ifndef POLICIES_TESTS_LEDGER_H
#define POLICIES_TESTS_LEDGER_H

#include "migpolicy/parts.h"

#define LEDGER_MOST_HELD 512

struct ledger {
    const struct mig_node_spec *node;
    int64_t cpu_milli;
    int64_t pods;
    size_t count;
    struct held {
        struct mig_device device;
        int64_t memory; /* Of a part, in millionths of a MiB; 0 for any other device. */
        uint32_t cores;
        uint32_t consumes[MIG_MAX_CAPACITIES]; /* Of a claim, which then has no `memory`. */
    } held[LEDGER_MOST_HELD];
};

/* Fails the test if the decision breaks a rule. */
void ledger_take(struct ledger *ledger, const struct mig_pod *pod,
                 const struct mig_decision *decision);
void ledger_give_back(struct ledger *ledger, const struct mig_pod *pod,
                      const struct mig_decision *decision);

bool ledger_fits(struct ledger *ledger, const struct mig_pod *pod, bool distinct);

/* Is there a way to add the pod for which `then`, called with the pod added, is true? */
bool ledger_fits_so_that(struct ledger *ledger, const struct mig_pod *pod, bool distinct,
                         bool (*then)(void *data), void *data);
double ledger_gpus_held(const struct ledger *ledger);

#endif
