/* What Kueue makes of each shape: its queue, its requests, and the flavors that it holds already.
 */
#ifndef TRACES_KUBE_QUOTAS_SHAPE_QUOTAS_H
#define TRACES_KUBE_QUOTAS_SHAPE_QUOTAS_H

#include "traces/kube/quotas/draft.h"

/* `used` says by shape whether some pod has it. `*any_is_managed` is of those alone. */
bool shape_quotas_fill(struct quota_draft *draft, const bool *used, bool *any_is_managed,
                       GError **error);

#endif
