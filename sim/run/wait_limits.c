#include "sim/run/wait_limits.h"

#include <stdlib.h>

#include "sim/figures/pod_figures.h"

/* The pods under one key of one limit. */
struct tally {
    const struct wait_limit *limit;
    const char *key;
    uint64_t pods;
    uint64_t late;
    wide_t total_ms;
};

struct watch {
    struct engine *engine;
    const struct outcomes *outcomes;
    GPtrArray **tallies; /* By category. */
};

bool wait_limit_make(struct figure figure, bool is_for_each, double most_s, const char *text,
                     struct wait_limit *out)
{
    const char *name = metric_name(figure.metric);

    *out = (struct wait_limit){figure,
                               is_for_each,
                               most_s,
                               *name == 'p' ? (unsigned)strtoul(name + 1, NULL, 10)
                                            : 100 * g_str_equal(name, "max"),
                               g_str_equal(name, "mean"),
                               text};
    return metric_is_in(figure.metric, "pending_seconds");
}

/* The figures are worked out as in pod_figures.c, so that both round alike. */
static bool is_beyond_limit(struct tally *tally, int64_t wait_ms)
{
    const struct wait_limit *limit = tally->limit;

    if (limit->percent) {
        tally->late += (double)wait_ms / 1000 > limit->most_s;
        return tally->late > tally->pods * (100 - limit->percent) / 100;
    }
    tally->total_ms += wait_ms;
    return (double)tally->total_ms / (1000 * (limit->is_mean ? (double)tally->pods : 1)) >
           limit->most_s;
}

static void note_ended(void *state, const struct engine *engine, const struct pod_record *pod)
{
    const struct watch *watch = state;
    const struct outcomes *outcomes = watch->outcomes;
    const struct pod *source = pod_at(engine->pods, pod->number);
    int64_t wait_ms = outcomes->wait_end_ms[pod->number] - source->arrival_ms;

    if (!wait_ms || pod->number < outcomes->warmed_up || !outcomes_has_wait(outcomes, pod->number))
        return;

    const GPtrArray *tallies = watch->tallies[engine->shapes[source->shape].category->number];

    for (guint i = 0; i < tallies->len && !engine->error; i++) {
        struct tally *tally = tallies->pdata[i];

        if (is_beyond_limit(tally, wait_ms))
            g_set_error(&watch->engine->error, SIM_ERROR, SIM_STOPPED,
                        "expected %s, which was out of reach%s after %s, so the replay was stopped",
                        tally->limit->text,
                        tally->limit->is_for_each ? FORMATTED(" for %s", SHOWN(tally->key)) : "",
                        phrase_time((double)engine->now_ms / 1000).text);
    }
}

static void add_tallies(const struct watch *watch, const struct wait_limit *limit,
                        const uint64_t *pods_by_category)
{
    const GPtrArray *categories = watch->engine->compiled->categories;
    g_autoptr(GHashTable) by_key = g_hash_table_new(NULL, NULL);

    for (guint i = 0; i < categories->len; i++) {
        const char *keys[MIG_MAX_WANTS] = {NULL};
        size_t count = limit->figure.key
                           ? pod_figures_keys(categories->pdata[i], limit->figure.breakdown, keys)
                           : 1;

        if (is_gpu_pods(limit->figure.breakdown, limit->figure.key) &&
            category_has_gpus(categories->pdata[i]))
            *keys = limit->figure.key;
        for (const char **key = keys; key < keys + count; key++) {
            struct tally *tally = g_hash_table_lookup(by_key, *key);

            if (!limit->is_for_each && *key != limit->figure.key)
                continue;
            if (!tally) {
                tally = arena_own(watch->engine->arena, g_new(struct tally, 1), g_free);
                *tally = (struct tally){.limit = limit, .key = *key};
                g_hash_table_insert(by_key, (gpointer)*key, tally);
            }
            tally->pods += pods_by_category[i];
            g_ptr_array_add(watch->tallies[i], tally);
        }
    }
}

void wait_limits_watch(struct engine *engine, const struct outcomes *outcomes, const GArray *limits)
{
    guint categories = engine->compiled->categories->len;
    uint64_t *pods = ARENA_NEW(engine->arena, uint64_t, categories);
    struct watch *watch = ARENA_MAKE(engine->arena, struct watch, engine, outcomes,
                                     ARENA_NEW(engine->arena, GPtrArray *, categories));

    for (guint i = 0; i < categories; i++)
        watch->tallies[i] = arena_pointers(engine->arena);
    for (uint32_t i = 0; i < outcomes->submitted; i++)
        pods[engine->shapes[pod_at(engine->pods, i)->shape].category->number]++;
    for (guint i = 0; i < limits->len; i++)
        add_tallies(watch, &g_array_index(limits, struct wait_limit, i), pods);
    engine_watch(engine, &(struct observer){.on = {[STEP_ENDED] = note_ended}}, watch);
}
