#include "bench/study/past.h"

#include <string.h>

#include "sim/figures/pod_figures.h"
#include "traces/history/past_nodes.h"
#include "traces/loader/inventory.h"
#include "traces/model/intake.h"

/* Paths of --set. Others, such as delays, are taken to describe the real cluster better. */
#define OF_A_WHAT_IF "^(cluster|quotas|events)[.=]"
#define OF_A_PRICE "^cluster\\.[^=]*\\.prices?[.=]"
#define OF_ANOTHER_HISTORY "^workload(\\.[^.=]+(\\.file)?)?="

struct changes {
    guint count;
    struct phrase first;
    bool has_quotas;
};

static void add_change(struct changes *changes, struct phrase change)
{
    if (!changes->count++)
        changes->first = change;
}

static bool matches(const char *pattern, const char *override)
{
    return g_regex_match_simple(pattern, override, G_REGEX_RAW, 0);
}

/* Those that make no what-if. With another history, the file's cluster is not its own either. */
static GPtrArray *keep_overrides(char *const *overrides, struct changes *changes)
{
    GPtrArray *kept = g_ptr_array_new();

    for (; overrides && *overrides; overrides++) {
        if (matches(OF_ANOTHER_HISTORY, *overrides)) {
            *changes = (struct changes){0};
            break;
        }
        if (!matches(OF_A_WHAT_IF, *overrides) || matches(OF_A_PRICE, *overrides)) {
            g_ptr_array_add(kept, *overrides);
            continue;
        }

        g_autofree char *path = g_strndup(*overrides, strcspn(*overrides, "="));

        add_change(changes, phrase_printf("--set %s", SHOWN(path)));
        changes->has_quotas |= g_str_has_prefix(path, "quotas");
    }
    g_ptr_array_add(kept, NULL);
    return kept;
}

static bool ran_in(const struct loader *loader, const struct node_group *group)
{
    for (guint i = 0; i < loader->intakes->len; i++) {
        const GArray *used = ((const struct intake *)loader->intakes->pdata[i])->used_nodes;

        for (guint node = group->first; node < MIN(group->first + group->count, used->len); node++)
            if (g_array_index(used, bool, node))
                return true;
    }
    return false;
}

/* If not, a described group may stand for nodes that are gone. */
static bool ran_only_on_files(const struct loader *loader)
{
    bool ran = false;

    for (guint i = 0; i < loader->intakes->len; i++)
        if (((const struct intake *)loader->intakes->pdata[i])->used_other_nodes)
            return false;
    for (guint i = 0; i < loader->groups->len; i++) {
        const struct node_group *group = &g_array_index(loader->groups, struct node_group, i);

        if (ran_in(loader, group)) {
            if (group->pattern)
                return false;
            ran = true;
        }
    }
    return ran;
}

/* Set the `ignore` of this map, at this path, to its other names. Returns whether it had that one.
 */
static bool heed_node_changes(const struct value *map, const char *path, struct value *settings,
                              struct arena *arena)
{
    const struct value *names = value_get(map, "ignore");
    struct value *kept =
        value_create(arena, VALUE_LIST, arena_text(arena, path), (struct location){0});
    bool had = false;

    FOR_EACH_ITEM(name, names) {
        if (g_ascii_strcasecmp(name->text, NODE_CHANGES) == 0)
            had = true;
        else
            value_share(arena, kept, name);
    }
    if (had)
        value_append(settings, kept);
    return had;
}

static void undo_ignoring(const struct value *tree, struct value *settings, struct changes *changes,
                          struct arena *arena)
{
    const struct value *workload = value_get(tree, "workload");
    bool had = heed_node_changes(tree, "ignore", settings, arena);
    guint position = 0;

    FOR_EACH_ITEM(entry, workload)
        had |=
            heed_node_changes(entry, FORMATTED("workload.%u.ignore", position++), settings, arena);
    if (had)
        add_change(changes, phrase_printf("\"ignore: [" NODE_CHANGES "]\""));
}

/* The settings that take out what the scenario has and the recorded cluster cannot have had. */
static const struct value *undo_additions(const struct scenario *scenario, struct changes *changes,
                                          struct arena *arena)
{
    const struct loader *loader = scenario->loader;
    struct value *settings = value_create(arena, VALUE_MAP, "point", (struct location){0});
    size_t entries =
        ran_only_on_files(loader) ? value_count(value_get(scenario->tree, "cluster")) : 0;

    for (guint i = 0; i < entries; i++) {
        const struct node_group *group = &g_array_index(loader->groups, struct node_group, i);

        if (!group->pattern || !group->pattern->gpu_count || !group->count)
            continue;
        settings_add(settings, FORMATTED("cluster.%u.count", i), "0", arena);
        settings_add(settings, FORMATTED("cluster.%u.autoscale", i), "null", arena);
        add_change(changes, phrase_printf("the group %s", SHOWN(group->name)));
    }
    for (const char *const *key = KEYS("right_size", "defragment"); *key; key++) {
        if (value_get(scenario->tree, *key)) {
            settings_add(settings, *key, "null", arena);
            add_change(changes, phrase_printf("\"%s\"", *key));
        }
    }
    undo_ignoring(scenario->tree, settings, changes, arena);
    return settings;
}

static const struct scenario *own_scenario(struct arena *arena, struct scenario *scenario)
{
    return arena_own(arena, scenario, (GDestroyNotify)scenario_destroy);
}

/* The scenario itself if it has no changes, and NULL if it cannot be had without them. */
static const struct scenario *load_unchanged(const struct scenario *scenario,
                                             struct scenario_options options,
                                             struct changes *changes, struct arena *arena)
{
    g_autoptr(GPtrArray) kept = keep_overrides(options.overrides, changes);
    g_autoptr(GError) refusal = NULL;
    const char *path = scenario->loader->paths->pdata[0];
    bool can_read = g_file_test(path, G_FILE_TEST_IS_REGULAR) && !scenario_reads_a_pipe(scenario);

    options.overrides = (char **)kept->pdata;
    if (changes->count && can_read) {
        const struct scenario *file = own_scenario(arena, scenario_load(path, &options, &refusal));

        /* A --set may also supply what the file lacks. */
        if (file && (scenario->loader->lacks_quotas || !file->loader->lacks_quotas))
            scenario = file;
        else
            *changes = (struct changes){0};
        g_clear_error(&refusal);
    }

    const struct value *settings = undo_additions(scenario, changes, arena);

    if (changes->count && !can_read)
        return NULL;
    return settings->count ? own_scenario(arena, scenario_vary(scenario, settings, &refusal))
                           : scenario;
}

static const struct run_set *replay(struct run_spec spec, const struct scenario *scenario,
                                    struct arena *arena)
{
    g_autoptr(GError) refusal = NULL;

    if (!scenario)
        return NULL;
    spec.scenario = scenario;
    spec.policy = policy_or_first(scenario, POLICY_OF_HISTORIES);
    return arena_own(arena, run_set_replay(&spec, &refusal), run_set_destroy);
}

/* As when --set describes a group that has no nodes. */
static bool changes_nothing(const struct past *own, const struct run_set *unchanged)
{
    if (!own->set || !unchanged)
        return false;

    guint policy = own->set->policies > 1 ? policy_or_first(own->scenario, POLICY_OF_HISTORIES) : 0;
    const struct run_result *with = run_set_at(own->set, policy, 0);
    const struct run_result *without = run_set_at(unchanged, 0, 0);

    return with->cluster.peak_nodes == without->cluster.peak_nodes &&
           with->gpu.allocation == without->gpu.allocation &&
           with->pods.total_s == without->pods.total_s;
}

struct past past_replay(struct run_spec spec, const struct scenario_options *options,
                        const struct run_set *own, struct arena *arena)
{
    struct past past = {.scenario = spec.scenario};
    struct changes changes = {0};

    if (spec.scenario->fill_to > 0 || !pod_figures_recorded(spec.scenario->loader->intakes).started)
        return past;
    past.set = own ? own : replay(spec, spec.scenario, arena);

    const struct scenario *unchanged = load_unchanged(spec.scenario, *options, &changes, arena);
    const struct run_set *set = changes.count ? replay(spec, unchanged, arena) : NULL;

    if (!changes.count || (!changes.has_quotas && changes_nothing(&past, set)))
        return past;
    return (struct past){
        set ? unchanged : spec.scenario, set,
        arena_printf(arena, "%s%s", changes.first.text,
                     changes.count > 1
                         ? FORMATTED(" and %s", COUNTED(changes.count - 1, "other change"))
                         : "")};
}

const char *past_name_of_scenario(const struct past *past)
{
    if (past->change)
        return "what-if";
    return past->scenario && past->scenario->loader->lacks_quotas ? "today, no quotas" : "today";
}
