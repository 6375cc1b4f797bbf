/* Why a workload is not admitted, in words. */
#ifndef SIM_KUEUE_SHORTFALL_H
#define SIM_KUEUE_SHORTFALL_H

#include "sim/kueue/kueue.h"
#include "traces/input/message.h"

/* Append the reason for a workload that waits, as a clause with no full stop: "ClusterQueue a is
 * short of 2 nvidia.com/gpu in flavor h100 (the workload asks for 4, with 2 to be had): it uses 2
 * with a quota of 8, and b borrows 4". */
void kueue_describe_wait(const struct kueue *kueue, const struct kueue_workload *workload,
                         GString *text);

/* "1.5" or "16Gi". It has up to three decimals, in which a shortage never shows as none. */
struct phrase phrase_quota_number(const char *resource, int64_t amount);

/* Append an amount with its unit: "1.5 GPUs", "4 CPU cores", "16Gi of memory", "2 nvidia.com/gpu".
 */
void describe_quota_amount(const char *resource, int64_t amount, GString *text);

#endif
