/* What a workload entry says of all its pods. */
#ifndef TRACES_PODS_AMENDMENTS_H
#define TRACES_PODS_AMENDMENTS_H

#include "traces/pods/lifecycle.h"

struct amendments {
    const struct mig_model *as_mig;
    struct lifecycle life;
    bool states_split;
    const char *space; /* These two for the pods that have none. */
    const char *team;
};

bool amendments_read(struct loader *loader, const struct value *entry, struct amendments *out,
                     GError **error);
bool amendments_say_anything(const struct amendments *amendments);

/* The number of the amended shape. */
uint32_t amendments_apply(struct loader *loader, const struct amendments *amendments,
                          uint32_t number);

#endif
