/* Each team's use of its GPU quota, and what it borrowed, lent and lost to preemption. */
#ifndef SIM_FIGURES_QUOTA_USE_H
#define SIM_FIGURES_QUOTA_USE_H

#include "sim/figures/snapshots.h"

/* Start to watch the run; NULL if it has no quotas. The engine's arena owns it. `snapshots` may be
 * NULL. */
struct quota_books *quota_use_watch(struct engine *engine, const int64_t window_ms[2],
                                    const struct snapshots *snapshots);

/* After the run: a struct pod_figures with only `key` and `quota` for each team that has a quota,
 * and last one for them all. The compiled cluster's arena owns the list. */
GArray *quota_use_figures(struct quota_books *books, const struct engine *engine);

/* Put those into a result that has its other figures by team. */
void quota_figures_merge(const GArray *figures, struct run_result *result);

#endif
