/* The event loop. At one instant come all finishes, then the events, then the waiting pods, then
 * the arrivals. The policy decides; the engine has each decision checked, and carries it out. */
#ifndef SIM_ENGINE_ENGINE_H
#define SIM_ENGINE_ENGINE_H

#include "sim/figures/outcomes.h"
#include "sim/results/result.h"

/* Play `outcomes->pods` on its compiled, fill in the outcomes, and set the result's end, window,
 * disruption and GPU figures. `progress`, if not NULL, is kept at the thousandths done, atomically.
 */
bool engine_run(struct outcomes *outcomes, struct run_result *result, gint *progress,
                GError **error);

#endif
