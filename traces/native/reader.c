/* Most rows of a trace repeat an earlier row's request letter for letter. This remembers the shape
 * that such cells gave, so that they are read once. */
#include <string.h>

#include "traces/history/arrivals.h"
#include "traces/loader/gpu_models.h"
#include "traces/model/node.h"
#include "traces/native/columns.h"
#include "traces/native/endless_rows.h"
#include "traces/requests/lost_units.h"
#include "traces/speed/recorded.h"

#define MOST_REMEMBERED 65536
#define KEY_WORDS 32

struct entry {
    uint32_t shape;
    uint32_t word_count;
    uint64_t words[KEY_WORDS]; /* The cells, padded with zeros. A stored entry is cut short. */
};

static guint hash_entry(gconstpointer key)
{
    const struct entry *entry = key;
    uint64_t hash = 0;

    for (uint32_t i = 0; i < entry->word_count; i++)
        hash = (hash ^ hash >> 32 ^ entry->words[i]) * UINT64_C(0x9E3779B97F4A7C15);
    return (guint)(hash >> 32);
}

static gboolean same_cells(gconstpointer a, gconstpointer b)
{
    const struct entry *first = a;
    const struct entry *second = b;

    return first->word_count == second->word_count &&
           memcmp(first->words, second->words, first->word_count * sizeof *first->words) == 0;
}

/* The columns from RESOURCE on make up the shape. */
enum {
    NAME,
    ARRIVAL,
    DURATION,
    RESOURCE,
    COUNT,
    CPU,
    MEMORY,
    PRIORITY,
    GANG,
    GPU_SPEC,
    NODE,
    NODE_SELECTOR,
    TOLERATIONS,
    CONTROLLER,
    DEADLINE,
    TIMEOUT,
    SPLIT,
    FIRST_MEMBER, /* See columns.h. */
};

struct reader {
    struct trace *trace;
    struct arrival_column arrivals;
    GHashTable *shapes; /* A set of struct entry. */
    struct arena *scratch;
    struct endless_rows endless;
};

static bool read_resources(struct table *table, const struct loader *loader,
                           struct shape_draft *draft, GError **error)
{
    struct field resource = table_cell(table, RESOURCE);
    struct field count;

    if (!table_number(table, COUNT, &count, error))
        return false;
    if (!*resource.text) {
        /* A spreadsheet may fill in the default, but any other count would be dropped unseen. */
        int64_t millionths = 0;

        return !*count.text ||
               (field_millionths(count, &millionths, NULL) &&
                (!millionths ||
                 (millionths == MIG_FULL_SHARE && table_has_column(table, RESOURCE)))) ||
               INPUT_FAIL(
                   error, count.at,
                   "count is \"%s\" but no resource is named; expected one such as gpu or 1g.10gb",
                   SHOWN(count.text));
    }

    g_auto(GStrv) resources = g_strsplit(resource.text, "|", -1);
    g_auto(GStrv) counts = g_strsplit(count.text, "|", -1);

    if (*counts && g_strv_length(counts) != g_strv_length(resources))
        return FIELD_FAIL(count, error, "one count for each resource, separated by \"|\"");
    for (size_t i = 0; resources[i]; i++) {
        count.text = *counts ? g_strstrip(counts[i]) : "1";
        if (!shape_draft_request(draft, loader, g_strstrip(resources[i]), count, error))
            return false;
    }
    return true;
}

/* Split at "|" into pieces that last as long as the arena. */
static size_t split_list(struct arena *arena, const char *text, char ***pieces)
{
    g_auto(GStrv) parts = g_strsplit(text, "|", -1);
    size_t count = g_strv_length(parts);

    *pieces = ARENA_NEW(arena, char *, count);
    for (size_t i = 0; i < count; i++)
        (*pieces)[i] = arena_text(arena, g_strstrip(parts[i]));
    return count;
}

static bool read_selector(struct arena *arena, struct field field, struct mig_request_spec *request,
                          GError **error)
{
    char **pairs = NULL;
    size_t count = split_list(arena, field.text, &pairs);
    struct mig_label *selector = ARENA_NEW(arena, struct mig_label, count);

    for (size_t i = 0; i < count; i++) {
        selector[i] = (struct mig_label){pairs[i], text_cut(pairs[i], "=")};
        if (!selector[i].value)
            return FIELD_FAIL(field, error, "KEY=VALUE, or several separated by \"|\"");
    }
    request->selector = selector;
    request->selector_count = count;
    return true;
}

/* KEY[=VALUE][:EFFECT], as kubectl writes taints; the key * stands for all. */
static bool read_tolerations(struct arena *arena, struct field field,
                             struct mig_request_spec *request, GError **error)
{
    char **entries = NULL;
    size_t count = split_list(arena, field.text, &entries);
    struct mig_toleration *tolerations = ARENA_NEW(arena, struct mig_toleration, count);

    for (size_t i = 0; i < count; i++) {
        const char *effect = text_cut(entries[i], ":");
        const char *value = text_cut(entries[i], "=");
        unsigned index = MIG_EFFECT_ANY;

        if (effect && !field_choice((struct field){"an effect", effect, field.at}, effect_names,
                                    &index, error))
            return false;
        tolerations[i] = (struct mig_toleration){strcmp(entries[i], "*") == 0 ? "" : entries[i],
                                                 value ? value : "", !value, index};
    }
    request->tolerations = tolerations;
    request->toleration_count = count;
    return true;
}

static const char *text_or_null(const struct table *table, unsigned column)
{
    const char *text = table_text(table, column);

    return *text ? text : NULL;
}

static struct field text_field(const struct table *table, unsigned column)
{
    struct field field = table_cell(table, column);

    field.text = table_text(table, column);
    return field;
}

static void warn_of_unknown_models(const struct loader *loader, const struct shape_draft *draft,
                                   struct location at)
{
    for (size_t i = 0; loader->nodes->len && i < draft->request.model_count; i++) {
        g_autoptr(GError) unknown = NULL;

        if (!models_find(loader, (struct field){"gpu_spec", draft->models[i], {at.path, 0}},
                         &unknown))
            input_warn(loader->warnings, (struct location){0}, "%s", unknown->message);
    }
}

/* A trace that is read without a cluster may name a model that only its nodes would bring. */
static bool check_measured_on(const struct loader *loader, const char *name, struct location at,
                              GError **error)
{
    return !name || !loader->nodes->len ||
           models_find(loader, (struct field){"measured_on", name, at}, error);
}

static bool refuse_double_amounts(const struct table *table, const struct shape *shape,
                                  GError **error)
{
    return !((shape->cpu_milli && text_or_null(table, CPU)) ||
             (shape->memory_bytes && text_or_null(table, MEMORY))) ||
           INPUT_FAIL(error, table_location(table),
                      "CPU or memory is given both under resource and in its own column; keep one");
}

static bool read_lifecycle(struct table *table, struct lifecycle *life, GError **error)
{
    life->has_timeout = text_or_null(table, TIMEOUT) != NULL;
    return (!text_or_null(table, CONTROLLER) ||
            controller_read(table_cell(table, CONTROLLER), &life->controller, error)) &&
           (!text_or_null(table, DEADLINE) ||
            (table_time_ms(table, DEADLINE, &life->deadline_ms, error) &&
             deadline_check(table_cell(table, DEADLINE), life->deadline_ms, error))) &&
           (!life->has_timeout || table_time_ms(table, TIMEOUT, &life->timeout_ms, error)) &&
           (!text_or_null(table, SPLIT) ||
            field_boolean(table_cell(table, SPLIT), &life->splits, error));
}

static bool read_shape(struct table *table, const struct reader *reader, uint32_t *shape,
                       GError **error)
{
    struct shape_draft draft = {
        .shape = {.gang = text_or_null(table, GANG), .node = text_or_null(table, NODE)}};
    struct field cpu;
    struct field memory;
    int64_t priority = 0;

    if (!read_resources(table, reader->trace->loader, &draft, error) ||
        !refuse_double_amounts(table, &draft.shape, error) ||
        !table_number(table, CPU, &cpu, error) || !table_number(table, MEMORY, &memory, error) ||
        (*cpu.text && !field_cpu_milli(cpu, &draft.shape.cpu_milli, error)) ||
        (*memory.text && !field_quantity(memory, &draft.shape.memory_bytes, error)) ||
        (text_or_null(table, PRIORITY) &&
         !table_integer(table, PRIORITY, INT32_MIN, INT32_MAX, &priority, error)) ||
        !read_lifecycle(table, &draft.shape.life, error) ||
        !member_columns_read(table, FIRST_MEMBER, &draft.shape, error) ||
        !check_measured_on(reader->trace->loader, draft.shape.speed.measured_on,
                           table_location(table), error) ||
        !shape_draft_models(&draft, text_field(table, GPU_SPEC), error) ||
        !read_selector(reader->scratch, text_field(table, NODE_SELECTOR), &draft.request, error) ||
        !read_tolerations(reader->scratch, text_field(table, TOLERATIONS), &draft.request, error))
        return false;
    if (draft.memory_lacks_unit || memory_lacks_unit(memory.text, draft.shape.memory_bytes))
        lost_units_note(reader->trace->loader, draft.shape.memory_bytes, table_location(table));
    draft.shape.priority = (int32_t)priority;
    draft.has_cpu |= *cpu.text != '\0';
    draft.has_memory |= *memory.text != '\0';
    /* A job that accepts one model cannot have been timed on another. */
    if (!draft.shape.speed.measured_on && draft.request.model_count == 1)
        recorded_model_set(reader->trace->loader, &draft.shape, draft.models[0]);
    warn_of_unknown_models(reader->trace->loader, &draft, table_location(table));
    *shape = shape_draft_finish(&draft, reader->trace->loader);
    return true;
}

static bool find_shape(const struct reader *reader, struct table *table, uint32_t *shape,
                       GError **error)
{
    struct entry entry;
    size_t word = sizeof *entry.words;
    size_t size = table_join_cells(table, UINT32_MAX << RESOURCE, (char *)entry.words,
                                   sizeof entry.words - word);

    memset((char *)entry.words + size, 0, word);
    entry.word_count = (uint32_t)((size + word - 1) / word);

    const struct entry *known = size ? g_hash_table_lookup(reader->shapes, &entry) : NULL;

    if (known) {
        *shape = known->shape;
        return true;
    }
    if (!read_shape(table, reader, shape, error))
        return false;
    entry.shape = *shape;
    if (size && g_hash_table_size(reader->shapes) < MOST_REMEMBERED)
        g_hash_table_add(reader->shapes,
                         arena_copy(reader->scratch, &entry,
                                    offsetof(struct entry, words) + entry.word_count * word));
    return true;
}

static bool shape_of_row(const struct reader *reader, struct table *table, uint32_t *shape,
                         GError **error)
{
    uint32_t *note = table_repeat_note(table); /* The shape, plus one. */

    if (note && *note)
        *shape = *note - 1;
    else if (!find_shape(reader, table, shape, error))
        return false;
    else if (note)
        *note = *shape + 1;
    return true;
}

static bool read_row(struct table *table, void *data, GError **error)
{
    struct reader *reader = data;
    struct trace *trace = reader->trace;
    struct pod pod = {.name = table_text(table, NAME), .duration_ms = RUNS_TO_THE_END};

    bool read =
        arrival_column_read(&reader->arrivals, table, ARRIVAL, trace, &pod.arrival_ms, error) &&
        (!text_or_null(table, DURATION) ||
         table_time_ms(table, DURATION, &pod.duration_ms, error)) &&
        shape_of_row(reader, table, &pod.shape, error) &&
        pods_add(trace->loader, trace->pods, pod, table_location(table), error);

    if (read && pod.duration_ms == RUNS_TO_THE_END)
        endless_rows_note(&reader->endless, trace, table_location(table));
    return read;
}

static bool read_trace(struct table *table, struct trace *trace, GError **error)
{
    g_autoptr(Arena) scratch = arena_create();
    struct reader reader = {.trace = trace, .scratch = scratch};

    reader.shapes = arena_own_table(scratch, g_hash_table_new(hash_entry, same_cells));
    table_expect_repeats(table, UINT32_MAX << RESOURCE);
    if (!arrival_column_finish(&reader.arrivals, table_read(table, read_row, &reader, error), table,
                               trace, error))
        return false;
    endless_rows_warn(&reader.endless, trace);
    return true;
}

static const struct column_alias aliases[] = {
    {ARRIVAL, "^(submit|submitted|submission|created|creation|queued)(at|time|timestamp|date)?$",
     NULL},
    {RESOURCE,
     "gpu|accelerator|^gres|^mig$|^(mig|n|num)?(profile|device|card|slice)s?(name|type|count)?$",
     "give that a name such as gpu or 1g.10gb, and put the numbers under \"count\""},
    {COUNT,
     "^(n|num|number|no|#|req|requested|alloc|allocated|total)?(of)?(nvidia\\.com/"
     ")?(gpu|device|accelerator|card|slice)s?(count|cnt|num|number|req|requests?|requested|limits?|"
     "perpod)?$|^(amount|quantity|qty|num)$",
     NULL},
    {DURATION,
     "^(?!.*(wait|queue|pending))(.*(duration|elapsed|(run|running|wall|exec|execution|service|"
     "life)time)|(dur|length|(run|wall)?(secs|seconds|mins|minutes|hrs|hours))$)",
     "rename it. A bare number is in seconds, so write hours as 1.5h and minutes as 90m"},
    {DURATION,
     "^(end|finish|stop|completion|complete|deletion|delete|departure)(e?d)?(at|time|timestamp|"
     "date)?$",
     "give the time for which each pod runs"},
    {CPU, "^(n|num|req|requested)?(v?cpu|core)s?(cores|count|num|milli|req|requests?|requested)?$",
     NULL},
    {MEMORY,
     "^(req|requested)?(mem|memory|ram)(\\(?[kmgt]i?b?\\)?|bytes|req|requests?|requested)?$",
     "rename it, and give each amount its unit, as in 8Gi"},
    {PRIORITY, "^prio$", NULL},
    {0},
};

#define NAME_OF(name, kind, member) , name
const struct trace_format native_format = {
    .layout = {.name = "a native trace",
               .columns = KEYS("name", "arrival", "duration", "resource", "count", "cpu", "memory",
                               "priority", "gang", "gpu_spec", "node", "node_selector",
                               "tolerations", "recreated_by", "active_deadline", "pending_timeout",
                               "split_job" FOR_EACH_MEMBER_COLUMN(NAME_OF)),
               .required = 1U << ARRIVAL,
               .omissible = ~(1U << ARRIVAL),
               .exact = UINT32_MAX << FIRST_MEMBER, /* "preempted" is no typo. */
               .aliases = aliases},
    .read = read_trace,
};
