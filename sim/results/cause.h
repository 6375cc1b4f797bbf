/* Why a pod waits. docs/results.md defines each cause. */
#ifndef SIM_RESULTS_CAUSE_H
#define SIM_RESULTS_CAUSE_H

/* In the order in which they are tested. */
enum cause {
    CAUSE_GATED,
    CAUSE_QUOTA,
    CAUSE_NODE_FAULT,
    CAUSE_RECONFIGURATION,
    CAUSE_STARTUP,
    CAUSE_QUEUE,
    CAUSE_POLICY,
    CAUSE_CPU_MEMORY,
    CAUSE_GEOMETRY,
    CAUSE_FRAGMENTATION,
    CAUSE_LAYOUT,
    CAUSE_CONSTRAINTS,
    CAUSE_CAPACITY,
    CAUSES,
    NO_CAUSE = CAUSES
};

/* Those from the first up to the second are conditions of a node. */
#define FIRST_OBSTACLE CAUSE_NODE_FAULT
#define OBSTACLES CAUSE_QUEUE

struct cause_times {
    double ms[CAUSES]; /* Whole numbers. */
};

extern const char *const cause_names[CAUSES];
extern const char *const cause_meanings[CAUSES];

#endif
