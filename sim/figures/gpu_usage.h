/* Allocation, stranded capacity and fragmentation, integrated over time as GPUs change.
 * The sums are integers, so a figure is exact up to its last division. */
#ifndef SIM_FIGURES_GPU_USAGE_H
#define SIM_FIGURES_GPU_USAGE_H

#include "sim/compiled/compiled.h"
#include "sim/figures/snapshot.h"
#include "sim/results/result.h"

/* Time before `from_ms` and after `to_ms` does not count. */
struct gpu_usage *gpu_usage_create(const struct compiled *compiled, int64_t from_ms, int64_t to_ms);
void gpu_usage_destroy(struct gpu_usage *usage); /* Accepts NULL. */

/* Count the present state up to `now_ms`. Call it before the changes of that instant. */
void gpu_usage_advance(struct gpu_usage *usage, int64_t now_ms);

/* End the window at the last advance. */
void gpu_usage_end_window(struct gpu_usage *usage);

/* Take note after a decision has been committed or released. */
void gpu_usage_update(struct gpu_usage *usage, const struct mig_decision *decision);

/* The same after a node has joined, left or changed in any other way. */
void gpu_usage_update_node(struct gpu_usage *usage, uint32_t node);

/* Start fetching the memory that releasing this decision will touch. */
void gpu_usage_prefetch(const struct gpu_usage *usage, const struct mig_decision *decision);

struct snapshot gpu_usage_snapshot(const struct gpu_usage *usage);
struct gpu_figures gpu_usage_figures(const struct gpu_usage *usage);

#endif
