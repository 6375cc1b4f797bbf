/* Turns a DRA claim into wants. Selectors are evaluated once for each set of alike nodes. */
#ifndef TRACES_KUBE_CLAIMS_H
#define TRACES_KUBE_CLAIMS_H

#include "traces/loader.h"

struct want_list {
    struct mig_want items[MIG_MAX_WANTS];
    size_t count;
    GArray *held; /* If not NULL, gets the struct mig_device of each result that a claim records. */
    const struct mig_model *model; /* Of the node that holds those. */
};

/* `spec` is that of a ResourceClaim. Each request becomes a want named after its device class. */
bool claim_add_wants(struct loader *loader, const struct value *spec, struct want_list *wants,
                     GError **error);

/* Let the devices of a class serve the want too. */
bool claim_match_class(struct loader *loader, const char *class, struct mig_want *want,
                       GError **error);

#endif
