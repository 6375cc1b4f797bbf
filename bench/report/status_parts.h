/* The sentences and tables of a status that the terminal and the page both show. Free each text
 * with g_free(). */
#ifndef BENCH_REPORT_STATUS_PARTS_H
#define BENCH_REPORT_STATUS_PARTS_H

#include "plots/pages/text_table.h"
#include "sim/status/status.h"

char *status_gpu_sentences(const struct status *status);
char *status_fit_sentences(const struct fit_answer *fit);
struct phrase status_pending_sentence(const struct status *status);

struct text_table *status_room_table(const GArray *rooms);
struct text_table *status_team_table(const GArray *teams, bool in_full);

/* Unless `in_full`, only the quotas of GPUs and those that are used up. NULL if there are none. */
struct text_table *status_quota_table(const GArray *uses, bool in_full);

struct phrase status_group_title(const struct pending_group *group);

/* For a list of struct pending_pod. */
char *status_pod_names(const GPtrArray *pods, guint most);

#endif
