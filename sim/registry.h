/* One line here registers a queue, a stage of admission, an agent or a figure.
 * docs/architecture.md has examples. */
#ifndef SIM_REGISTRY_H
#define SIM_REGISTRY_H

/* DO(NAME) is `queue: NAME`, defined in sim/queue as `const struct queue_kind queue_NAME`. The
 * first is the default. Scenarios write a hyphen for an underscore. */
#define FOR_EACH_QUEUE(DO)                                                                         \
    DO(kubernetes)                                                                                 \
    DO(kube_scheduler)                                                                             \
    DO(fifo)                                                                                       \
    DO(backfill)

/* DO(NAME) is `const struct admission admission_NAME`. A pod passes them in this order. */
#define FOR_EACH_ADMISSION(DO)                                                                     \
    DO(kueue)                                                                                      \
    DO(resource_quota)                                                                             \
    DO(gates)                                                                                      \
    DO(gangs)

/* DO(NAME) is defined in sim/agents as `const struct agent agent_NAME`. */
#define FOR_EACH_AGENT(DO)                                                                         \
    DO(speeds)                                                                                     \
    DO(events)                                                                                     \
    DO(defragmenter)                                                                               \
    DO(autoscaler)

/* DO(GROUP, NAME, UNIT, TRAITS) is the result's GROUP.NAME, defined in sim/figures as
 * `const struct figure_kind figure_NAME`. sim/results/metric.h has the units and traits. */
#define FOR_EACH_FIGURE(DO)                                                                        \
    DO(disruption, moved, UNIT_COUNT, HIGH_IS_WORSE)                                               \
    DO(disruption, down_seconds, UNIT_SECONDS, HIGH_IS_WORSE)                                      \
    DO(disruption, gpu_seconds_lost, UNIT_SECONDS, HIGH_IS_WORSE)                                  \
    DO(disruption, gpu_seconds_lost_to_preemption, UNIT_SECONDS, HIGH_IS_WORSE)

#endif
