/* The Configuration of Kueue's manager. */
#ifndef TRACES_KUBE_QUOTAS_CONFIGURATION_H
#define TRACES_KUBE_QUOTAS_CONFIGURATION_H

#include "traces/kube/quotas/draft.h"

/* Without one, the draft gets the defaults of Kueue 0.19. */
bool kueue_configuration_read(struct quota_draft *draft, GError **error);

#endif
