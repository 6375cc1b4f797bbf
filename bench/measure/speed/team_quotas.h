/* Kueue's objects for the benchmark with teams. */
#ifndef BENCH_MEASURE_SPEED_TEAM_QUOTAS_H
#define BENCH_MEASURE_SPEED_TEAM_QUOTAS_H

#include <glib.h>
#include <stdbool.h>

#define TEAMS 50
#define COHORTS 5

/* The namespaces team-0 and so on each get an equal part of the nodes, under fair sharing. */
bool write_team_quotas(const char *path, unsigned nodes, GError **error);

#endif
