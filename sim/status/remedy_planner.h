/* The library's planner of moves, over the residents of a status. */
#ifndef SIM_STATUS_REMEDY_PLANNER_H
#define SIM_STATUS_REMEDY_PLANNER_H

#include "sim/status/remedy.h"

/* A lenient one moves even the pods that must stay, save those of DaemonSets, and so shows which of
 * them are in the way. `arena` owns it. */
struct remedy_planner *remedy_planner_create(struct status *status, struct arena *arena,
                                             bool is_lenient);

/* The plan lasts as the status does. `effort` is that of mig_planner_set_effort(). */
struct move_plan remedy_planner_plan(struct remedy_planner *planner, const struct remedy *remedy,
                                     uint32_t effort);

/* Add a struct named_pod for each move that is not allowed for a pod of this priority. */
void remedy_planner_list_blockers(const struct remedy_planner *planner,
                                  const struct move_plan *plan, int32_t priority, GArray *blockers);

#endif
