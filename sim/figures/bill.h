/* What the nodes cost over the window, and whose pods held them. docs/cost.md has the rules. */
#ifndef SIM_FIGURES_BILL_H
#define SIM_FIGURES_BILL_H

#include "sim/engine/seams.h"

/* Begin to watch a run. The end of `window_ms` may be brought forward to the present. The bill
 * lasts as long as the engine's `compiled`. */
struct bill *bill_watch(struct engine *engine, const int64_t *window_ms);

/* Set the cost of the result and of its teams, once its window and teams are final. `bill` is NULL
 * for a fill. */
void bill_conclude(struct bill *bill, struct run_result *result);

#endif
