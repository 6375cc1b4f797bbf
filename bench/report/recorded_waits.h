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

/* If that verdict is not to trust it, the words that must head any recommendation; or else NULL. */
char *doubt_in_model(const struct scenario *scenario, const struct run_set *set);
void doubt_describe(const char *doubt, struct page *page); /* Accepts NULL. */

/* A section with both kinds of waits and the verdict, if any wait was recorded. */
void recorded_describe(const struct scenario *scenario, const struct run_set *set,
                       struct page *page);

#endif
