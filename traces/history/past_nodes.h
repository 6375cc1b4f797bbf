/* A file of nodes shows the day of the dump. If a pod of a history ran on a node that would now
 * refuse it, the cordon, taint or label came later, and the replay gets the node as it was. */
#ifndef TRACES_HISTORY_PAST_NODES_H
#define TRACES_HISTORY_PAST_NODES_H

#include "traces/history/trace.h"

#define NODE_CHANGES "node-changes" /* In `ignore`, it takes the nodes as they are now. */

/* The file of nodes says since when the node has had its taints of this key. */
void past_nodes_note_taint(struct loader *loader, const char *node, const char *key,
                           int64_t since_ms);

/* A pod that the scheduler put on a node of the cluster. `is_given` if the replay begins with it
 * there. */
void past_nodes_note_pod(const struct trace *trace, uint32_t node, const struct shape *shape,
                         struct recorded_times times, bool is_given);

/* Once all files are read: give the nodes their old labels and taints back, and warn of it. */
void past_nodes_restore(struct loader *loader);

/* Of uint32_t: the nodes that had a cordon or taint lifted. */
const GArray *past_nodes_reopened(const struct loader *loader);

/* A restored node takes no more pods from then on. */
struct closing {
    uint32_t node;
    const struct trace *trace;
    int64_t at_ms; /* On the trace's clock, until the workload has put it on that of the run. */
};

GArray *past_nodes_closings(const struct loader *loader);

#endif
