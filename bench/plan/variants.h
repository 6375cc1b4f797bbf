/* Forms of one scenario. While memory allows, each is loaded once for all threads. */
#ifndef BENCH_PLAN_VARIANTS_H
#define BENCH_PLAN_VARIANTS_H

#include "sim/scenario/scenario.h"

struct variants *variants_create(const struct scenario *base);
void variants_destroy(struct variants *variants); /* Accepts NULL. */

/* As scenario_vary(). If the scenario is not kept, `*owned` is set to it for the caller to free. */
const struct scenario *variants_get(struct variants *variants, const struct value *settings,
                                    struct scenario **owned, GError **error);

#endif
