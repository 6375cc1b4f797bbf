/* Variants of one scenario, by their settings. While memory allows, each is loaded only once. */
#ifndef BENCH_PLAN_SCENARIO_CACHE_H
#define BENCH_PLAN_SCENARIO_CACHE_H

#include "sim/scenario/scenario.h"

struct scenario_cache *scenario_cache_create(const struct scenario *base, struct arena *owner);

#define ANY_KINDS G_MAXUINT

/* As scenario_vary(). If the scenario is not kept, `*owned` is set to it for the caller to free.
 * Settings with equal `kinds` set the same keys, and leave the same groups without nodes. */
const struct scenario *scenario_cache_get(struct scenario_cache *cache,
                                          const struct value *settings, unsigned kinds,
                                          struct scenario **owned, GError **error);

#endif
