/* The reading half of result_json.h. */
#include "sim/results/result_json.h"
#include "traces/input/objects.h"

#define LARGEST_FIGURE 1e30
#define LARGEST_WHOLE 1e15

struct reading {
    result_reader_f *take;
    void *data;
    bool taken;
};

static bool take_document(void *data, const struct value *result, const struct value *list,
                          GError **error)
{
    struct reading *reading = data;
    const struct value *version = value_get(result, "version");
    int64_t number = 0;

    if (list || reading->taken || !version || !value_get(result, "runs"))
        return INPUT_FAIL(error, result->at,
                          "this is not a result; expected what \"migsim run --json\" prints");
    if (!field_integer(value_field(version), 1, RESULT_VERSION, &number, NULL))
        return FIELD_FAIL(value_field(version), error, "1, the only format that this migsim reads");
    reading->taken = true;
    return reading->take(reading->data, result, error);
}

bool result_file_read(const char *path, result_reader_f *take, void *data, GError **error)
{
    g_autoptr(Stream) stream = stream_open(path, (struct location){0}, error);
    struct reading reading = {take, data, false};

    return stream &&
           json_stream_objects(stream, &(struct object_sink){take_document, &reading}, error) &&
           (reading.taken ||
            INPUT_FAIL(error, ((struct location){path, 0}),
                       "holds no result; expected what \"migsim run --json\" prints"));
}

static const struct value *stored_value(const struct value *owner, const struct metric *metric)
{
    const struct value *group = metric->group ? value_get(owner, metric->group) : owner;

    if (group && group->kind == VALUE_LIST)
        return *metric_name(metric) == '0' ? group->first : group->last;
    return value_get(group, metric_name(metric));
}

static bool read_metrics(const struct value *stored, unsigned of_pods, void *owner, GError **error)
{
    FOR_EACH_METRIC_FROM(metric, metrics) {
        const struct value *value =
            (metric->traits & OF_PODS) == of_pods ? stored_value(stored, metric) : NULL;
        bool is_whole = metric->storage == AS_COUNT || metric->storage == AS_WHOLE_MS;
        double number = 0;
        bool truth = false;

        if (!value)
            continue;
        if (!(metric->unit == UNIT_TRUTH
                  ? field_boolean(value_field(value), &truth, error)
                  : field_real(value_field(value), 0, is_whole ? LARGEST_WHOLE : LARGEST_FIGURE,
                               &number, error)))
            return false;
        metric_set(metric, owner, number + truth);
    }
    return true;
}

static bool read_pod_figures(const struct value *stored, struct pod_figures *figures,
                             GError **error)
{
    const struct value *part = NULL;

    return value_require(stored, "pods", &part, error) &&
           value_require(stored, "pending_seconds", &part, error) &&
           read_metrics(stored, OF_PODS, figures, error);
}

static bool read_run(const struct value *stored, struct run_result *run, GError **error)
{
    const struct value *curve = value_path(stored, "fill allocation_percent");
    const struct value *policy = NULL;
    const struct value *seed = NULL;
    int64_t number = 0;

    FOR_EACH_BREAKDOWN(breakdown)
        run->by[breakdown] = g_array_new(false, false, sizeof(struct pod_figures));
    if (!value_require(stored, "policy", &policy, error) ||
        !value_require(stored, "seed", &seed, error) ||
        !field_integer(value_field(seed), 0, INT64_MAX, &number, error) ||
        !read_pod_figures(stored, &run->pods, error) || !read_metrics(stored, 0, run, error))
        return false;
    run->policy = g_intern_string(policy->text);
    run->seed = (uint64_t)number;
    FOR_EACH_BREAKDOWN(breakdown) {
        FOR_EACH_CHILD(part, value_get(stored, breakdown_names[breakdown])) {
            struct pod_figures figures = {.key = g_intern_string(part->name)};

            if (!read_pod_figures(part, &figures, error))
                return false;
            g_array_append_val(run->by[breakdown], figures);
        }
        breakdown_sort(breakdown, run->by[breakdown]);
    }
    if (!curve)
        return true;
    run->fill_curve =
        g_array_set_size(g_array_new(false, true, sizeof(double)), (guint)curve->count);
    return value_reals(curve, (void *)run->fill_curve->data, curve->count, error);
}

bool result_read_runs(const struct value *result, GArray *runs, GError **error)
{
    if (!value_expect(value_get(result, "runs"), VALUE_LIST, error))
        return false;
    FOR_EACH_CHILD(stored, value_get(result, "runs")) {
        g_array_set_size(runs, runs->len + 1);
        if (!read_run(stored, &g_array_index(runs, struct run_result, runs->len - 1), error))
            return false;
    }
    return true;
}
