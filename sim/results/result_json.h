/* Runs as JSON, and back. The names are public: add to them, but change none. */
#ifndef SIM_RESULTS_RESULT_JSON_H
#define SIM_RESULTS_RESULT_JSON_H

#include "sim/results/json_writer.h"
#include "sim/results/metric.h"

/* Write one value for each metric with these traits, in its group. `write` is given the key to use,
 * and may write nothing. The window and the cost are left to the caller. Those of quotas are
 * left out unless `has_quota`. */
typedef void metric_writer_f(yajl_gen json, const char *key, const struct metric *metric,
                             const void *data);
void json_metrics(yajl_gen json, unsigned traits, bool has_quota, metric_writer_f *write,
                  const void *data);

/* Likewise for those of one key of a breakdown. */
void json_metrics_by(yajl_gen json, enum breakdown breakdown, bool has_quota,
                     metric_writer_f *write, const void *data);

/* The member `cost`, with the groups of this run; nothing if it has none. */
typedef void cost_writer_f(yajl_gen json, struct figure figure, const void *data);
void json_cost(yajl_gen json, const struct run_result *run, cost_writer_f *write, const void *data);

/* The members of a run, into a map that is open. */
void json_run(yajl_gen json, const struct run_result *run);

void json_pod_figures(yajl_gen json, const struct pod_figures *figures);

/* Read a stored result, and pass its tree to `take`, for which it lasts. */
typedef bool result_reader_f(void *data, const struct value *result, GError **error);
bool result_file_read(const char *path, result_reader_f *take, void *data, GError **error);

/* Append the result's runs. They lack what only the warnings need. A registered figure that an
 * earlier release did not write is NaN, which figure_get() takes for absent. */
bool result_read_runs(const struct value *result, GArray *runs, GError **error);

#endif
