/* The flavors that Kueue passes over for a request, because of their taints or labels. */
#ifndef SIM_COMPILED_FLAVOR_FIT_H
#define SIM_COMPILED_FLAVOR_FIT_H

#include "traces/loader/loader.h"
#include "traces/model/quota.h"

struct flavor_fit *flavor_fit_create(struct arena *arena, const struct loader *loader);

/* By flavor, for one of the loader's requests. NULL if it may have them all. */
const bool *flavor_fit_barred(struct flavor_fit *fit, uint32_t request);

#endif
