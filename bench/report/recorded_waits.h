/* The waits that a history recorded, against those of its replay. */
#ifndef BENCH_REPORT_RECORDED_WAITS_H
#define BENCH_REPORT_RECORDED_WAITS_H

#include "bench/study/run_set.h"
#include "plots/pages/page.h"

/* The policy whose waits are compared with the recorded ones, if the scenario has it. */
#define POLICY_OF_HISTORIES "kube-default"

/* A verdict on how far to trust the model on this cluster, or NULL if no wait was recorded. `set`
 * must be a replay of the unchanged scenario. Free the text with g_free(). */
char *trust_in_model(const struct scenario *scenario, const struct run_set *set);

/* A section with both kinds of waits and that verdict, if any wait was recorded. */
void recorded_describe(const struct scenario *scenario, const struct run_set *set,
                       struct page *page);

#endif
