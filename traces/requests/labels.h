/* Labels, taints, tolerations, selectors and affinity terms, written as Kubernetes writes them. */
#ifndef TRACES_REQUESTS_LABELS_H
#define TRACES_REQUESTS_LABELS_H

#include "migpolicy/request.h"
#include "traces/input/value.h"

/* Each takes NULL as an empty list, and copies what it reads into `arena`. */
bool labels_read(struct arena *arena, const struct value *map, const struct mig_label **out,
                 size_t *count, GError **error);
bool taints_read(struct arena *arena, const struct value *list, const struct mig_taint **out,
                 size_t *count, GError **error);
bool tolerations_read(struct arena *arena, const struct value *list,
                      const struct mig_toleration **out, size_t *count, GError **error);

/* `weighted` terms are preferences. The terms point into `list` and `arena`. */
bool node_terms_read(struct arena *arena, const struct value *list, bool weighted,
                     const struct mig_term **out, size_t *count, GError **error);

/* A label selector, as one unweighted term. Its texts point into `selector`, which may be NULL. */
bool label_selector_read(struct arena *arena, const struct value *selector, struct mig_term *out,
                         GError **error);

#endif
