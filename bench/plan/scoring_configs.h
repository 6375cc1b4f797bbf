/* The settings of the stock scheduler's scores that a plan tries, as KubeSchedulerConfigurations.
 */
#ifndef BENCH_PLAN_SCORING_CONFIGS_H
#define BENCH_PLAN_SCORING_CONFIGS_H

#include "sim/scenario/scenario.h"

struct scoring_config {
    const char *yaml;
    const char *summary; /* As part of a sentence. */
    bool packs_replicas; /* It turns off the spreading of a Deployment's pods. */
};

/* Of struct scoring_config: the stock settings first, and the plainer changes before the others. */
GArray *scoring_configs(const struct scenario *scenario, struct arena *arena);

#endif
