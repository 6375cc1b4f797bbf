#include "bench/sweep/sweep.h"

#include <errno.h>

#include "bench/sweep/grid.h"
#include "bench/sweep/part.h"
#include "sim/results/json_writer.h"

/* A point's scenario: loaded for its first part, and dropped after its last. */
struct loaded_point {
    GMutex lock;
    struct arena *arena;
    const struct value *settings;
    struct scenario *scenario;
    size_t parts_left;
};

struct work {
    const struct sweep *sweep;
    struct grid grid;
    struct part_label label;
    GArray *cross;
    GPtrArray *cross_inputs; /* For each of those points, the hashes of its files. */
    GPtrArray *inputs;
    GArray *to_do; /* Of int64_t. */
    struct loaded_point *points;
    GMutex lock; /* Guards `done`. */
    size_t done;
};

static struct scenario *load_point(const struct scenario *base, const struct value *settings,
                                   GError **error)
{
    struct scenario *scenario = scenario_vary(base, settings, error);
    g_autofree char *text = scenario ? NULL : settings_text(settings);

    g_prefix_error(error, "at %s: ", text ? text : "");
    return scenario;
}

/* A value that leaves the workload alone is tried without it, which is much quicker. */
static bool try_value(void *data, size_t item, GError **error)
{
    const struct work *work = data;
    g_autoptr(Arena) arena = arena_create();
    const struct value *settings =
        grid_settings(&work->grid, g_array_index(work->cross, size_t, item), arena);
    bool changes_workload = false;

    FOR_EACH_CHILD(setting, settings)
        changes_workload |=
            g_regex_match_simple("^(workload|resample|growth)", setting->name, G_REGEX_RAW, 0);

    struct value *quick = value_copy(arena, settings);

    value_append(quick, value_create(arena, VALUE_LIST, "workload", settings->at));
    value_append(quick, value_create(arena, VALUE_NULL, "resample", settings->at));

    g_autoptr(Scenario) scenario =
        changes_workload ? NULL : scenario_vary(work->sweep->scenario, quick, NULL);

    if (!scenario)
        scenario = load_point(work->sweep->scenario, settings, error);
    return scenario && add_input_hashes(work->cross_inputs->pdata[item], scenario, error);
}

static char *identify(const struct work *work)
{
    const struct scenario *scenario = work->sweep->scenario;
    yajl_gen json = json_begin();

    json_open_list(json, NULL);
    json_text(json, NULL, MIGSIM_VERSION); /* Parts made under other rules are never resumed. */
    json_count(json, NULL, work->sweep->seeds.first);
    json_count(json, NULL, work->sweep->seeds.count);
    json_value(json, NULL, scenario->tree);
    for (char **policy = scenario->chosen_policies; policy && *policy; policy++)
        json_text(json, NULL, *policy);
    /* Not the scenario's own file, whose comments may change. */
    for (guint i = 1; i < work->inputs->len; i++)
        json_text(json, NULL, work->inputs->pdata[i]);
    json_close_list(json);

    g_autofree char *text = json_finish(json);

    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
}

static bool check_values(struct work *work, GError **error)
{
    while (work->cross_inputs->len < work->cross->len)
        g_ptr_array_add(work->cross_inputs, g_ptr_array_new_with_free_func(g_free));
    if (!workers_for(work->sweep->workers, work->cross->len, try_value, work, error))
        return false;
    for (guint i = 0; i < work->cross_inputs->len; i++)
        texts_append(work->inputs, work->cross_inputs->pdata[i]);
    return true;
}

/* A damaged part counts as absent. */
static bool look_at_part(const struct work *work, const char *path, int64_t *number, GError **error)
{
    struct part_label label;
    g_autoptr(Study) part = part_read(path, &label, NULL);

    *number = part ? label.number : -1;
    return !part || g_str_equal(label.sweep, work->label.sweep) ||
           INPUT_FAIL(error, ((struct location){path, 0}),
                      "belongs to a sweep of another scenario, or with other inputs, options or "
                      "version of migsim; give --out a new directory");
}

static bool find_what_is_left(struct work *work, struct sweep_tally *tally, GError **error)
{
    const struct sweep *sweep = work->sweep;
    g_autoptr(GPtrArray) present = parts_in(sweep->directory);
    int64_t found = 0;

    if (present->len && !look_at_part(work, present->pdata[0], &found, error))
        return false;
    for (int64_t number = sweep->shard; number < work->label.parts; number += sweep->shards) {
        g_autofree char *path = part_path(sweep->directory, number);

        if (!look_at_part(work, path, &found, error))
            return false;
        tally->parts++;
        tally->found += found == number;
        if (found != number)
            g_array_append_val(work->to_do, number);
        work->points[number / work->label.seeds].parts_left += found != number;
    }
    parts_remove_unfinished(sweep->directory, sweep->shard, sweep->shards);
    return g_mkdir_with_parents(sweep->directory, 0777) == 0 ||
           INPUT_FAIL(error, (struct location){0}, "cannot create %s: %s", sweep->directory,
                      g_strerror(errno));
}

static bool run_and_write(const struct work *work, const struct loaded_point *point, int64_t number,
                          GError **error)
{
    const struct sweep *sweep = work->sweep;
    struct part_label label = work->label;
    g_autoptr(Study) study = study_replay(
        &(struct run_spec){.scenario = point->scenario,
                           .settings = point->settings,
                           .seeds = {sweep->seeds.first + (uint64_t)(number % label.seeds), 1},
                           .policy = ALL_POLICIES,
                           .workers = sweep->workers},
        error);

    if (!study)
        return false;
    warn_of_fixed_workload(point->scenario, sweep->seeds.count, study->warnings);
    label.number = number;
    if (number == (int64_t)grid_middle(&work->grid) * label.seeds) {
        study->command = sweep->command;
        texts_append(study->inputs, work->inputs);
        if (!study_show_in_detail(study, study->sets->pdata[0], point->scenario, sweep->workers,
                                  error))
            return false;
    }
    return part_write(sweep->directory, &label, study, error);
}

static void unload_point(struct loaded_point *point)
{
    g_clear_pointer(&point->scenario, scenario_destroy);
    g_clear_pointer(&point->arena, arena_destroy);
}

static bool run_part(void *data, size_t item, GError **error)
{
    struct work *work = data;
    int64_t number = g_array_index(work->to_do, int64_t, item);
    size_t index = (size_t)(number / work->label.seeds);
    struct loaded_point *point = &work->points[index];

    g_mutex_lock(&point->lock);
    if (!point->scenario) {
        unload_point(point);
        point->arena = arena_create();
        point->settings = grid_settings(&work->grid, index, point->arena);
        point->scenario = load_point(work->sweep->scenario, point->settings, error);
    }
    g_mutex_unlock(&point->lock);
    if (*error || !run_and_write(work, point, number, error))
        return false;
    g_mutex_lock(&work->lock);
    if (--point->parts_left == 0)
        unload_point(point);
    work->sweep->progress(work->sweep->data, ++work->done, work->to_do->len);
    g_mutex_unlock(&work->lock);
    return true;
}

static bool run_parts(struct work *work, struct sweep_tally *tally, GError **error)
{
    g_autofree char *identity = identify(work);
    g_autofree struct loaded_point *points = work->points =
        g_new0(struct loaded_point, work->grid.point_count);

    work->label.sweep = identity;
    g_mutex_init(&work->lock);
    for (size_t i = 0; i < work->grid.point_count; i++)
        g_mutex_init(&points[i].lock);

    bool done = find_what_is_left(work, tally, error) &&
                workers_for(work->sweep->workers, work->to_do->len, run_part, work, error);

    for (size_t i = 0; i < work->grid.point_count; i++) {
        unload_point(&points[i]);
        g_mutex_clear(&points[i].lock);
    }
    g_mutex_clear(&work->lock);
    return done;
}

bool sweep_run(const struct sweep *sweep, struct sweep_tally *out, GError **error)
{
    struct work work = {.sweep = sweep};

    *out = (struct sweep_tally){0};
    if (!grid_read(sweep->scenario, &work.grid, error))
        return false;
    work.label = (struct part_label){.parts = (int64_t)work.grid.point_count * sweep->seeds.count,
                                     .seeds = sweep->seeds.count,
                                     .shards = sweep->shards};
    if (work.label.parts > MOST_PARTS)
        return INPUT_FAIL(error, work.grid.axes->at, "points times seeds pass the limit of %s",
                          COUNTED(MOST_PARTS, ""));

    g_autoptr(Arena) arena = arena_create();

    work.cross = grid_cross(&work.grid, arena);
    work.cross_inputs = arena_list(arena, (GDestroyNotify)g_ptr_array_unref);
    work.inputs = arena_list(arena, g_free);
    work.to_do = arena_array(arena, sizeof(int64_t));
    return add_input_hashes(work.inputs, sweep->scenario, error) && check_values(&work, error) &&
           run_parts(&work, out, error);
}
