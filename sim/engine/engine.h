/* The event loop. At one instant come all finishes, then the events, then the waiting pods, then
 * the arrivals. The policy decides; the engine has each decision checked, and carries it out. */
#ifndef SIM_ENGINE_ENGINE_H
#define SIM_ENGINE_ENGINE_H

#include "sim/history.h"
#include "sim/result.h"

/* Play `history->pods` on its testbed, fill in the history, and set the result's end, window,
 * disruption and GPU figures. `progress`, if not NULL, is kept at the thousandths done, atomically.
 */
bool engine_run(struct history *history, struct run_result *result, gint *progress, GError **error);

#endif
