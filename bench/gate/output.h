/* The outcome of a list of gates, as a page, JUnit XML or JSON. Free each text with g_free(). */
#ifndef BENCH_GATE_OUTPUT_H
#define BENCH_GATE_OUTPUT_H

#include "bench/gate/gate.h"
#include "plots/pages/page.h"

char *gates_page(const GPtrArray *gates, enum page_format format);
char *gates_junit(const GPtrArray *gates);
char *gates_json(const GPtrArray *gates);

/* The reports of a check that did not finish. */
char *unfinished_markdown(const char *why);
char *unfinished_junit(const char *why);

/* Does the text begin as any JUnit report does, or one of our summaries? */
bool is_check_report(const char *text);

#endif
