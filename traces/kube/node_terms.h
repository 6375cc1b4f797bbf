/* The terms of a node affinity, which pods and volumes write alike. */
#ifndef TRACES_KUBE_NODE_TERMS_H
#define TRACES_KUBE_NODE_TERMS_H

#include "traces/loader.h"

/* `weighted` terms are preferences. The terms point into `list` and `arena`. */
bool node_terms_read(struct arena *arena, const struct value *list, bool weighted,
                     const struct mig_term **out, size_t *count, GError **error);

/* A label selector, as one term without weight. Its texts point into `selector`, which may be NULL.
 */
bool label_selector_read(struct arena *arena, const struct value *selector, struct mig_term *out,
                         GError **error);

#endif
