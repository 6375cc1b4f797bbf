/* A remedy in words, for the terminal and the page. All of it is safe to print. */
#ifndef SIM_STATUS_REMEDY_TEXT_H
#define SIM_STATUS_REMEDY_TEXT_H

#include "sim/status/remedy.h"

/* To be said once, if status_has_plans(). */
#define REMEDY_CAVEAT                                                                              \
    "No command was run. Each plan stands alone, so carry out one and then look again. The "       \
    "scheduler may put a moved pod on another node that fits it, or give the room to another "     \
    "Pending pod."

bool status_has_plans(const struct status *status);

/* One sentence on the plan, or on the lack of one. Free it with g_free(). */
char *remedy_summary(const struct status *status, const struct remedy *remedy);

/* "web/embed-3 from h100-2 to h100-0". Free it with g_free(). */
char *move_describe(const struct status *status, const struct pod_move *move);

/* What the plan costs, and what may go otherwise, as sentences in an array that owns them. */
GPtrArray *remedy_cautions(const struct status *status, const struct remedy *remedy);

/* Does the dump say enough for the GPUs and slices of this place to be named? */
bool place_is_known(const struct status *status, struct mig_decision place);

/* Pods whose remedies read the same. */
struct shown_remedy {
    const struct remedy *remedy;
    GPtrArray *pods; /* Of struct pending_pod. */
};

/* Those of a group, in an array that owns them. */
GPtrArray *group_remedies(const struct status *status, const struct pending_group *group);

#endif
