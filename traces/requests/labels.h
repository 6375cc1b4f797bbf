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

/* The same, but it is left to the caller to refuse an expression that is not valid. */
bool label_selector_parse(struct arena *arena, const struct value *selector, struct mig_term *out,
                          GError **error);
bool label_expression_is_valid(const struct mig_expression *expression);
#define LABEL_OPERATORS                                                                            \
    "a label selector takes In and NotIn with values, or Exists and DoesNotExist without"

/* Do all the expressions hold? With none, they do not. */
bool labels_match(const struct mig_label *labels, size_t label_count,
                  const struct mig_expression *expressions, size_t expression_count);

#endif
