/* What the controllers of a dump's pods add to what is known of those pods: how many replicas they
 * want, and whether they would recreate a pod elsewhere. */
#ifndef TRACES_KUBE_RECORDED_CONTROLLERS_H
#define TRACES_KUBE_RECORDED_CONTROLLERS_H

#include "traces/loader/loader.h"

/* Stands for the pod's controller, which may come in a later file. NULL if it has none. */
const struct recorded_controller *controllers_find(struct loader *loader, const struct value *pod,
                                                   const char *space);

/* The pod at this index of a state has this controller, which may be NULL. */
void controllers_note(struct loader *loader, const struct recorded_controller *controller,
                      GArray *pods, guint index);

/* Once all files have been read, and the budgets applied. */
void controllers_apply(struct loader *loader);

#endif
