/* The waits that a history recorded, against those of its replay. */
#ifndef BENCH_REPORT_RECORDED_WAITS_H
#define BENCH_REPORT_RECORDED_WAITS_H

#include "bench/study/past.h"
#include "plots/pages/page.h"

/* A verdict on how far to trust the model on this cluster, or NULL if no wait was recorded. Free
 * the text with g_free(), like those of the next two. */
char *trust_in_model(const struct past *past);

/* If that verdict is not to trust it, the words that must head any recommendation; or else NULL. */
char *doubt_in_model(const struct past *past);
void doubt_describe(const char *doubt, struct page *page); /* Accepts NULL. */

/* How the scenario is known to differ from the recorded cluster, or NULL. */
char *what_if_of(const struct past *past);

/* Both of these, for the head of a page. */
void past_describe_caveats(const struct past *past, struct page *page);

/* A section with both kinds of waits and the verdict, if any wait was recorded. */
void recorded_describe(const struct past *past, struct page *page);

#endif
