#include "sim/scenario/scenario.h"

#include <string.h>

#include "sim/scenario/override.h"
#include "traces/cluster/cluster.h"
#include "traces/cluster/prices.h"
#include "traces/input/document.h"
#include "traces/input/objects.h"
#include "traces/kube/nodes/description.h"
#include "traces/loader/gpu_models.h"
#include "traces/workload/kept_files.h"
#include "traces/workload/workload.h"

#define PAPERS_FILL 1.3
#define LONGEST_CURRENCY 16

static const struct scenario_options no_options;

static bool add_policy(struct scenario *scenario, const char *name, struct location at,
                       GError **error)
{
    struct policy_choice choice;

    if (!policy_choice_read(scenario->loader->arena, name,
                            at.line ? scenario->loader->directory : ".", at, &choice, error))
        return false;
    for (guint i = 0; i < scenario->policies->len; i++)
        if (g_str_equal(g_array_index(scenario->policies, struct policy_choice, i).name,
                        choice.name))
            return INPUT_FAIL(error, at, "the policy %s is named twice; keep one",
                              SHOWN(choice.name));
    for (size_t i = 0; i < G_N_ELEMENTS(choice.plugin_paths); i++)
        if (choice.plugin_paths[i])
            g_ptr_array_add(scenario->loader->paths, (gpointer)choice.plugin_paths[i]);
    g_array_append_val(scenario->policies, choice);
    return true;
}

static bool read_policies(struct scenario *scenario, char *const *replacements, GError **error)
{
    const struct value *list = replacements ? NULL : value_get(scenario->tree, "policies");
    const char *const *defaults = KEYS("random", "first-fit", "best-fit", "replica-aware",
                                       scenario->compares ? STOCK_POLICY : NULL);

    if (!list) {
        for (const char *const *name = replacements ? (const char *const *)replacements : defaults;
             *name; name++)
            if (!add_policy(scenario, *name, (struct location){"--policy", 0}, error))
                return false;
        return true;
    }
    if (list->kind != VALUE_LIST)
        return add_policy(scenario, value_field(list).text, list->at, error);
    FOR_EACH_CHILD(entry, list)
        if (!add_policy(scenario, value_field(entry).text, entry->at, error))
            return false;
    return list->count ||
           INPUT_FAIL(error, list->at, "policies is empty; name one, or leave the key out");
}

static bool read_fill(struct scenario *scenario, GError **error)
{
    const struct value *fill = value_get(scenario->tree, "fill");

    scenario->fill_to = fill ? PAPERS_FILL : 0;
    for (const char *const *key = KEYS("events", "delays", "queue", "until", "warmup", "resample",
                                       "defragment", "quotas");
         fill && *key; key++)
        if (value_get(scenario->tree, *key))
            return INPUT_FAIL(
                error, value_get(scenario->tree, *key)->at,
                "fill has no clock and no queue, so \"%s\" has no meaning; remove one of the two",
                *key);
    FOR_EACH_CHILD(entry, fill ? value_get(scenario->tree, "cluster") : NULL)
        if (value_get(entry, "autoscale"))
            return INPUT_FAIL(error, value_get(entry, "autoscale")->at,
                              "fill has no clock and no queue, so \"autoscale\" has no meaning; "
                              "remove one of the two");
    return value_expect_keys(fill, KEYS("to"), error) &&
           value_get_real(fill, "to", 0.001, MOST_FILL, &scenario->fill_to, error);
}

/* Letters and currency signs are harmless in a page, a plot's script and a CSV file alike. */
static bool read_queue(struct scenario *scenario, GError **error)
{
#define QUEUE_NAME(name) g_strdelimit((char[]){#name}, "_", '-'),
    const char *const names[] = {FOR_EACH_QUEUE(QUEUE_NAME) NULL};
    unsigned queue = 0;

    if (!value_get_choice(scenario->tree, "queue", names, &queue, error))
        return false;
    scenario->queue = queue;
    return true;
}

static bool read_currency(struct scenario *scenario, GError **error)
{
    const struct value *currency = value_get(scenario->tree, "currency");

    if (!currency)
        return true;
    if (currency->kind != VALUE_TEXT || strlen(currency->text) > LONGEST_CURRENCY ||
        !g_regex_match_simple("^[\\p{L}\\p{Sc}]+\\z", currency->text, 0, 0))
        return FIELD_FAIL(value_field(currency), error, "a short name or sign, such as USD");
    scenario->currency = g_intern_string(currency->text);
    return true;
}

static bool uses_policy(const struct scenario *scenario, const char *name)
{
    for (guint i = 0; i < scenario->policies->len; i++)
        if (g_array_index(scenario->policies, struct policy_choice, i).placement ==
            mig_builtin_find(name))
            return true;
    return false;
}

static void warn_of_kube_policies(const struct scenario *scenario)
{
    GPtrArray *warnings = scenario->loader->warnings;
    bool configured = uses_policy(scenario, "kube-scheduler");

    if (configured && !scenario->kube.profile_count)
        input_warn(warnings, (struct location){0},
                   "there is no scheduler_config, so kube-scheduler is the same as kube-default");
    if (!configured && scenario->kube.profile_count)
        input_warn(warnings, (struct location){0},
                   "scheduler_config has no effect, since the policy kube-scheduler is not among "
                   "those run");
}

static void warn_of_late_events(const struct scenario *scenario)
{
    for (guint i = 0; i < scenario->events->len; i++)
        if (event_at(scenario, i)->at_ms > scenario->until_ms)
            input_warn(scenario->loader->warnings, event_at(scenario, i)->at,
                       "this event comes after \"until\", and never happens");
}

static bool read_tree(struct scenario *scenario, const struct scenario_options *options,
                      GError **error)
{
    const struct value *tree = scenario->tree;
    const struct value *version = value_get(tree, "version");
    const struct value *cluster = NULL;
    const struct value *workload = NULL;
    int64_t number = 0;
    bool follows_speed = true;

    scenario->compares = options->compares;
    if (tree->kind != VALUE_MAP)
        return INPUT_FAIL(error, ((struct location){tree->at.path, MAX(tree->at.line, 1)}),
                          "this is not a scenario; expected YAML with the keys cluster and "
                          "workload. A trace goes under workload, as \"- file: PATH\"");
    if (version && !field_integer(value_field(version), 1, SCENARIO_VERSION, &number, NULL))
        return FIELD_FAIL(value_field(version), error, "1, the only format that this migsim reads");
    if (!value_expect_keys(tree,
                           KEYS("version", "name", "gpu_models", "cluster", "workload", "events",
                                "delays", "queue", "speed", "right_size", "preemption",
                                "defragment", "until", "policies", "scheduler_config", "versions",
                                "fill", "warmup", "resample", "growth", "sweep", "plan", "expect",
                                "tolerances", "ignore", "team_label", "kinds",
                                "extended_resource_toleration", "quotas", "currency"),
                           error) ||
        !loader_configure(scenario->loader, tree, error) || !read_fill(scenario, error) ||
        !value_get_text(tree, "name", &scenario->name, error) || !read_currency(scenario, error) ||
        !read_queue(scenario, error) ||
        !value_get_boolean(tree, "preemption", &scenario->preempts, error) ||
        !value_get_boolean(tree, "speed", &follows_speed, error) ||
        !defragment_read(value_get(tree, "defragment"), &scenario->defragment, error) ||
        !delays_read(value_get(tree, "delays"), scenario->delays_ms, error) ||
        !value_get_time_ms(tree, "until", &scenario->until_ms, error) ||
        !value_get_time_ms(tree, "warmup", &scenario->warmup_ms, error) ||
        !read_policies(scenario, options->policies, error) ||
        !value_require(tree, "cluster", &cluster, error) ||
        !value_require(tree, "workload", &workload, error) ||
        !models_define(scenario->loader, value_get(tree, "gpu_models"), error) ||
        !cluster_read(scenario->loader, cluster, error) ||
        !events_read(scenario->loader, value_get(tree, "events"), scenario->events, error))
        return false;
    scenario->ignores_speed = !follows_speed;
    scenario->chosen_policies = g_strdupv(options->policies);
    if (options->keeps_files)
        kept_files_begin(scenario->loader);
    if (options->earlier)
        kept_files_inherit(scenario->loader, options->earlier->loader);
    scenario->workload = workload_read(scenario->loader, tree, error);
    if (!scenario->workload || scenario->loader->is_snapshot) /* Which runs no policy. */
        return scenario->workload != NULL;
    if (!scheduler_config_read(scenario->loader, uses_policy(scenario, "kube-scheduler"),
                               &scenario->kube, error))
        return false;
    warn_of_late_events(scenario);
    events_add_closings(scenario->loader, scenario->events);
    prices_warn(scenario->loader);
    warn_of_kube_policies(scenario);
    return true;
}

static struct scenario *create(const char *path, const char *directory)
{
    struct scenario *scenario = g_new0(struct scenario, 1);
    g_autofree char *name = g_filename_display_basename(path);

    scenario->loader = loader_create(directory);
    scenario->name = arena_text(scenario->loader->arena, name);
    scenario->until_ms = NO_END;
    scenario->preempts = true;
    g_ptr_array_add(scenario->loader->paths, arena_text(scenario->loader->arena, path));
    scenario->policies = arena_array(scenario->loader->arena, sizeof(struct policy_choice));
    scenario->events = arena_array(scenario->loader->arena, sizeof(struct event));
    return scenario;
}

static bool apply_overrides(struct scenario *scenario, struct value *tree,
                            const struct scenario_options *options, GError **error)
{
    scenario->tree = tree;
    for (char **override = options->overrides; override && *override; override++)
        if (!override_apply(tree, *override, scenario->loader->arena, error))
            return false;
    return true;
}

struct scenario *scenario_load(const char *path, const struct scenario_options *options,
                               GError **error)
{
    g_autofree char *directory = g_path_get_dirname(path);
    g_autoptr(Scenario) scenario = create(path, directory);
    g_autoptr(Stream) stream = stream_open(path, (struct location){0}, error);
    struct value *tree =
        stream ? document_read(stream, "the scenario", scenario->loader->arena, error) : NULL;

    if (!options)
        options = &no_options;
    if (options->keeps_files)
        loader_keep_objects(scenario->loader);
    if (!tree || !apply_overrides(scenario, tree, options, error) ||
        !read_tree(scenario, options, error))
        return NULL;
    return g_steal_pointer(&scenario);
}

/* Do they change only counts of nodes, and keys that no reader of a trace looks at? */
static bool leave_traces_alone(const struct value *settings)
{
    FOR_EACH_CHILD(setting, settings)
        if (!g_strv_contains(KEYS("growth", "warmup", "events", "quotas", "scheduler_config"),
                             setting->name) &&
            !(g_str_has_prefix(setting->name, "cluster.") &&
              (g_str_has_suffix(setting->name, ".count") ||
               g_str_has_suffix(setting->name, ".autoscale.max"))))
            return false;
    return true;
}

struct scenario *scenario_vary(const struct scenario *base, const struct value *settings,
                               GError **error)
{
    g_autoptr(Scenario) scenario = create(base->loader->paths->pdata[0], base->loader->directory);
    struct arena *arena = scenario->loader->arena;
    struct value *tree = value_copy(arena, base->tree);
    struct scenario_options options = {.policies = base->chosen_policies,
                                       .compares = base->compares,
                                       .keeps_files = base->loader->kept_files != NULL,
                                       .earlier = leave_traces_alone(settings) ? base : NULL};

    scenario->tree = tree;
    FOR_EACH_CHILD(setting, settings)
        if (!override_set(tree, setting->name, value_copy(arena, setting), arena, error))
            return NULL;
    scenario->loader->kept_objects = base->loader->kept_objects;
    scenario->loader->demand_factor = base->factors.demand;
    scenario->loader->busy_factor = base->factors.busy;
    if (!read_tree(scenario, &options, error))
        return NULL;
    scenario->factors = base->factors;
    factors_apply_to_shapes(scenario->factors, scenario->loader->shapes);
    return g_steal_pointer(&scenario);
}

struct scenario *scenario_from_text(const char *text, GError **error)
{
    g_autoptr(Scenario) scenario = create("scenario", ".");

    scenario->tree = document_from_text(text, "the scenario", (struct location){0},
                                        scenario->loader->arena, error);
    return scenario->tree && read_tree(scenario, &no_options, error) ? g_steal_pointer(&scenario)
                                                                     : NULL;
}

static struct scenario *load_trace(const char *path, const struct scenario_options *options,
                                   GError **error)
{
    g_autoptr(Scenario) scenario = create(path, ".");
    struct arena *arena = scenario->loader->arena;
    struct value *tree = document_from_text("workload: [{file: PATH}]", "the scenario",
                                            (struct location){0}, arena, error);

    tree->first->first->first->text = path;
    if (!apply_overrides(scenario, tree, options, error) ||
        !value_expect_keys(
            tree, KEYS("workload", "ignore", "team_label", "kinds", "extended_resource_toleration"),
            error) ||
        !loader_configure(scenario->loader, tree, error))
        return NULL;
    scenario->workload = workload_read(scenario->loader, tree, error);
    return scenario->workload ? g_steal_pointer(&scenario) : NULL;
}

struct scenario *scenario_load_any(const char *path, const struct scenario_options *options,
                                   GError **error)
{
    g_autoptr(Stream) stream = g_file_test(path, G_FILE_TEST_IS_REGULAR)
                                   ? stream_open(path, (struct location){0}, NULL)
                                   : NULL;
    bool is_scenario =
        stream &&
        !g_regex_match_simple("^[ {]*\"apiVersion\":|^(- )?apiVersion:", stream->data,
                              G_REGEX_MULTILINE | G_REGEX_RAW, 0) &&
        g_regex_match_simple("(^|[{,])\\s*[\"']?(cluster|workload)[\"']?\\s*:\\s*($|[\\[#&*])",
                             stream->data, G_REGEX_MULTILINE | G_REGEX_RAW, 0);

    return (is_scenario ? scenario_load : load_trace)(path, options ? options : &no_options, error);
}

static void add_text(struct arena *arena, struct value *parent, const char *name, const char *text)
{
    value_add(arena, parent, VALUE_TEXT, name)->text = arena_text(arena, text);
}

static struct value *add_file(struct arena *arena, struct value *list, const char *path)
{
    struct value *entry = value_add(arena, list, VALUE_MAP, list->name);

    add_text(arena, entry, "file", path);
    return entry;
}

/* Sets `*describes_nodes` if it is the text of `kubectl describe node`. */
static bool check_objects(const struct state_files *files, const char *name, bool *describes_nodes,
                          GError **error)
{
    const char *copy = files->copies ? g_hash_table_lookup(files->copies, name) : NULL;
    g_autoptr(Stream) stream =
        stream_open_as(name, copy ? copy : name, (struct location){0}, error);

    if (!stream)
        return false;
    if (describes_nodes)
        *describes_nodes = stream_describes_nodes(stream);
    return (describes_nodes && *describes_nodes) || stream_holds_objects(stream) ||
           INPUT_FAIL(error, ((struct location){name, 1}),
                      "%s; expected Kubernetes objects as YAML or JSON, such as %s",
                      stream->size ? "this is some other text" : "this is empty",
                      describes_nodes ? "the output of \"kubectl get nodes,pods -A -o json\""
                                      : "a Pod or a Deployment");
}

struct scenario *scenario_of_state(const struct state_files *files, GError **error)
{
    /* With these, the answer is still right for all but what the warning names. */
    static const char *const tolerated[] = {"unlisted-nodes", "overfull-nodes", "gpu-labels",
                                            "PodGroup",       "existing-pods",  NULL};
    g_autoptr(Scenario) scenario = create(*files->objects, ".");
    struct arena *arena = scenario->loader->arena;
    struct value *tree = value_create(arena, VALUE_MAP, "the scenario", (struct location){0});
    struct value *cluster = value_add(arena, tree, VALUE_LIST, "cluster");
    struct value *workload = value_add(arena, tree, VALUE_LIST, "workload");
    struct value *ignored = value_add(arena, tree, VALUE_LIST, "ignore");

    for (char **name = files->objects; *name; name++) {
        bool describes_nodes = false;

        if (!check_objects(files, *name, &describes_nodes, error))
            return NULL;
        add_file(arena, cluster, *name);
        if (!describes_nodes)
            add_text(arena, add_file(arena, workload, *name), "as", "state");
    }
    for (int i = 0; files->trials && files->trials[i]; i++) {
        if (!check_objects(files, files->trials[i], NULL, error))
            return NULL;
        add_text(arena, add_file(arena, workload, files->trials[i]), "at",
                 FORMATTED("%dms", i + 1));
    }
    for (char **name = files->ignored; name && *name; name++)
        add_text(arena, ignored, "ignore", *name);
    if (files->team_label)
        add_text(arena, tree, "team_label", files->team_label);
    scenario->tree = tree;
    scenario->loader->is_snapshot = true;
    scenario->loader->has_all_claims = files->has_all_claims;
    scenario->loader->tolerated = tolerated;
    scenario->loader->copies = files->copies;
    return read_tree(scenario, &no_options, error) ? g_steal_pointer(&scenario) : NULL;
}

bool scenario_reads_a_pipe(const struct scenario *scenario)
{
    /* The first is the scenario's own file, which is not read again. */
    for (guint i = 1; i < scenario->loader->paths->len; i++)
        if (!g_file_test(scenario->loader->paths->pdata[i], G_FILE_TEST_IS_REGULAR))
            return true;
    return false;
}

double scenario_growth(const struct scenario *scenario)
{
    double growth = 1;

    value_get_real(scenario->tree, "growth", 0, G_MAXDOUBLE, &growth, NULL);
    return growth;
}

void scenario_destroy(struct scenario *scenario)
{
    if (!scenario)
        return;
    g_strfreev(scenario->chosen_policies);
    workload_destroy(scenario->workload);
    loader_destroy(scenario->loader);
    g_free(scenario);
}
