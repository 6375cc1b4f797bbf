#include "traces/pods/source.h"

#include "traces/pods/gang_names.h"
#include "traces/pods/inline_pods.h"
#include "traces/pods/job_split.h"
#include "traces/pods/observation.h"
#include "traces/pods/slurm.h"

#define FILE_KEYS                                                                                  \
    "duration", "dates", "timezone", "as", "from", "split_job", "job_table", SLURM_KEYS

static bool read_file(struct loader *loader, struct source *source, GError **error)
{
    const struct value *entry = source->entry;
    struct trace *trace = &source->trace;
    enum {
        DAY_FIRST,
        MONTH_FIRST,
        UNIX,
        SECONDS
    };
    unsigned dates = SECONDS;
    unsigned as_state = 0;

    trace->loader = loader;
    trace->pods = source->pods;
    trace->default_duration_ms = RUNS_TO_THE_END;
    if (!value_get_choice(entry, "dates", KEYS("day-first", "month-first", "unix", "seconds"),
                          &dates, error) ||
        !value_get_choice(entry, "as", KEYS("history", "state"), &as_state, error) ||
        !value_get_time_ms(entry, "duration", &trace->default_duration_ms, error))
        return false;
    trace->date_order = dates == DAY_FIRST     ? DATES_DAY_FIRST
                        : dates == MONTH_FIRST ? DATES_MONTH_FIRST
                                               : DATES_UNSTATED;
    trace->unix_times = dates == UNIX;
    trace->as_state = as_state;

    g_autoptr(Stream) stream = loader_open(loader, value_get(entry, "file"), error);

    if (!stream || !trace_read(stream, trace, error))
        return false;
    source->names_collide = trace->names_collide;
    source->is_trace = !trace->names_collide && !trace->as_state;
    return !as_state ||
           (trace->intake && !trace->dated && g_str_equal(trace->intake->unit, "object")) ||
           INPUT_FAIL(error, entry->at,
                      "\"as: state\" is for the output of kubectl get pods, which %s is not",
                      stream->path);
}

bool source_read(struct loader *loader, struct source *source, GError **error)
{
    const struct value *entry = source->entry;
    const struct value *file = value_get(entry, "file");
    const struct value *pods = value_get(entry, "pods");
    const struct value *generate = value_get(entry, "generate");

    if (!value_expect_keys(entry,
                           KEYS("file", "pods", "generate", "name", "speedup", "as_mig", "at",
                                "namespace", "team", "ignore", FILE_KEYS, LIFECYCLE_KEYS),
                           error) ||
        !value_expect(value_get(entry, "name"), VALUE_TEXT, error))
        return false;
    if (!!file + !!pods + !!generate != 1)
        return INPUT_FAIL(error, entry->at,
                          "a workload entry needs exactly one of file, pods and generate");
    for (const char *const *key = KEYS(FILE_KEYS); !file && *key; key++)
        if (value_get(entry, *key))
            return INPUT_FAIL(error, entry->at,
                              "\"%s\" can go beside \"file\" only; is a line indented too little?",
                              *key);
    source->speedup = 1;
    if (!value_get_real(entry, "speedup", 1e-9, 1e12, &source->speedup, error) ||
        !value_get_time_ms(entry, "at", &source->offset_ms, error) ||
        !amendments_read(loader, entry, &source->amendments, error))
        return false;
    if (generate) {
        source->generator = generator_read(loader, generate, source->stream, error);
        return source->generator != NULL;
    }
    source->pods = g_array_new(false, false, sizeof(struct pod));
    source->names_collide = pods != NULL;
    return file ? read_file(loader, source, error)
                : inline_pods_read(loader, pods, source->pods, error);
}

static void amend(struct loader *loader, struct source *source, GHashTable *gang_names,
                  unsigned trace)
{
    bool says_anything = amendments_say_anything(&source->amendments);

    if (!says_anything && !gang_names)
        return;

    g_autofree uint32_t *mapped =
        g_new0(uint32_t, shapes_count(loader->shapes) + 1); /* Plus one; 0 if not yet. */

    for (size_t i = 0; i < (source->pods ? source->pods->len : source->generator->mix_count); i++) {
        uint32_t *shape =
            source->pods ? &pod_at(source->pods, i)->shape : &source->generator->shapes[i];

        if (!mapped[*shape]) {
            uint32_t amended =
                says_anything ? amendments_apply(loader, &source->amendments, *shape) : *shape;

            mapped[*shape] =
                1 + (gang_names ? gang_names_settle(gang_names, loader, amended, trace) : amended);
        }
        *shape = mapped[*shape] - 1;
    }
}

bool source_finish(struct loader *loader, struct source *source, GHashTable *gang_names,
                   unsigned number, GError **error)
{
    bool is_file = source->trace.loader != NULL;

    if (is_file && !observation_begin(&source->trace, source->entry, error))
        return false;
    amend(loader, source, gang_names, source->is_trace ? number : NO_TRACE);
    return !is_file || job_split(loader, &source->pods, source->entry->at, error);
}
