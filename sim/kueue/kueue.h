/* Kueue's scheduler: it admits workloads within their quotas, and preempts others for them. It sees
 * neither pods nor nodes, and keeps no clock. */
#ifndef SIM_KUEUE_KUEUE_H
#define SIM_KUEUE_KUEUE_H

#include "sim/kueue/terms.h"

struct kueue *kueue_create(const struct quotas *quotas);
void kueue_destroy(struct kueue *kueue); /* Accepts NULL. */

/* For tests: try every head in every cycle, and search for victims wherever Kueue would. */
void kueue_take_no_shortcuts(struct kueue *kueue);

/* A new workload joins its queue. */
struct kueue_workload *kueue_submit(struct kueue *kueue, const struct workload_identity *identity);

/* Start loading what kueue_submit() will read, and what kueue_finish() will. */
void kueue_prefetch_spec(const struct kueue *kueue, const struct workload_spec *spec);
void kueue_prefetch_workload(const struct kueue_workload *workload);
void kueue_prefetch_books(const struct kueue_workload *workload); /* This reads the workload. */

/* One that waits for nothing, since a dump shows it admitted. It may exceed the quota. `flavors`
 * is by pod set, and within that by resource group of its queue. */
struct kueue_workload *kueue_adopt(struct kueue *kueue, const struct workload_identity *identity,
                                   const uint32_t *flavors, int64_t admitted_ms);

/* It has ended, in whatever state it was, and its handle is gone. */
void kueue_finish(struct kueue *kueue, struct kueue_workload *workload);

/* An admitted workload gives back part of its quota, as when some of its pods have succeeded. */
void kueue_reclaim(struct kueue *kueue, struct kueue_workload *workload, uint32_t set,
                   const struct quota_amount *amounts, uint32_t count);

/* An admitted workload gives up its quota, but does not join its queue. */
void kueue_evict(struct kueue *kueue, struct kueue_workload *workload);

/* An evicted workload joins its queue again, asking for `spec`. It is ordered by `queued_ms`, which
 * after a preemption is its time of creation. */
void kueue_requeue(struct kueue *kueue, struct kueue_workload *workload,
                   const struct workload_spec *spec, int64_t queued_ms);

/* Run cycles, and the wakes that are due, until one cycle decides something; return how many
 * decisions it made. 0 means that all is at rest. Victims have been evicted as by kueue_evict(),
 * and should be requeued or finished before the next call. With `admits_one`, a cycle admits at
 * most one workload. The decisions last until the next call.
 *
 * However often it is called at one instant, it comes to rest; see kueue_loops(). */
size_t kueue_schedule(struct kueue *kueue, int64_t now_ms, bool admits_one,
                      const struct kueue_decision **decisions);

/* False if kueue_schedule() would do nothing. */
bool kueue_has_work(const struct kueue *kueue);

/* What an admitted workload has for a pod set, in a resource group of its queue. NO_FLAVOR if the
 * set asks for nothing there. */
uint32_t kueue_flavor(const struct kueue_workload *workload, uint32_t set, uint32_t group);

const GArray *kueue_loops(const struct kueue *kueue); /* Of struct preemption_loop, each once. */

/* A ClusterQueue's or a cohort's books for a flavor and a resource. */
struct quota_balance {
    int64_t nominal; /* For a cohort, with what its children lend it. */
    int64_t used;
    int64_t available; /* What more it could have now, by borrowing too. */
    int64_t most;      /* What it could have if nothing else were admitted. */
};

struct quota_balance kueue_balance(const struct kueue *kueue, uint32_t node, uint32_t flavor,
                                   uint32_t resource);

#endif
