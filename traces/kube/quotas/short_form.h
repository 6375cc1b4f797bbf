/* The short form of `quotas`: a queue for each team, all in one cohort. */
#ifndef TRACES_KUBE_QUOTAS_SHORT_FORM_H
#define TRACES_KUBE_QUOTAS_SHORT_FORM_H

#include "traces/kube/quotas/draft.h"

bool short_form_read(struct quota_draft *draft, const struct value *teams, GError **error);

#endif
