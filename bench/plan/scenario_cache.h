/* Variants of one scenario, by their settings. While memory allows, each is loaded only once. */
#ifndef BENCH_PLAN_SCENARIO_CACHE_H
#define BENCH_PLAN_SCENARIO_CACHE_H

#include "sim/scenario/scenario.h"

struct scenario_cache *scenario_cache_create(const struct scenario *base, struct arena *owner);

/* As scenario_vary(). If the scenario is not kept, `*owned` is set to it for the caller to free. */
const struct scenario *scenario_cache_get(struct scenario_cache *cache,
                                          const struct value *settings, struct scenario **owned,
                                          GError **error);

#endif
