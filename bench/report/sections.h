/* The sections of every report: policies, waits, figures over time and each GPU's slices. */
#ifndef BENCH_REPORT_SECTIONS_H
#define BENCH_REPORT_SECTIONS_H

#include "bench/report/report.h"

/* They describe the run set that the study shows in detail. */
void report_add_sections(struct report *report);

#endif
