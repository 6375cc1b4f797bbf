#include "bench/brief/assumptions.h"

#include "traces/loader/inventory.h"
#include "traces/speed/models.h"
#include "traces/workload/workload.h"

#define MORE 1.2
#define LESS 0.8
#define LONGER_START_MS 30000
#define MOST_GROUPS 3
#define LONGEST_NAME 20

struct list {
    const struct scenario *scenario;
    struct arena *arena;
    GArray *assumptions;
};

/* The end of a name often tells it from its fellows, so the middle goes. */
struct phrase phrase_name(const char *name)
{
    struct phrase shown = phrase_printable(name);
    glong length = g_utf8_strlen(shown.text, -1);

    if (length <= LONGEST_NAME)
        return shown;
    return phrase_printf("%.*s\xE2\x80\xA6%s",
                         (int)(g_utf8_offset_to_pointer(shown.text, LONGEST_NAME / 2) - shown.text),
                         shown.text,
                         g_utf8_offset_to_pointer(shown.text, length - LONGEST_NAME / 2 + 1));
}

/* The pointer holds until the next is added. */
static struct assumption *add(struct list *list, const char *name, const char *change)
{
    struct assumption assumption = {
        .name = name,
        .change = arena_text(list->arena, change),
        .settings = value_create(list->arena, VALUE_MAP, "point", (struct location){0})};

    g_array_append_val(list->assumptions, assumption);
    return &g_array_index(list->assumptions, struct assumption, list->assumptions->len - 1);
}

static struct assumption *add_setting(struct list *list, const char *name, const char *change,
                                      const char *path, const char *yaml)
{
    struct assumption *assumption = add(list, name, change);

    settings_add(assumption->settings, path, yaml, list->arena);
    return assumption;
}

static void add_those_of_pods(struct list *list)
{
    const struct scenario *scenario = list->scenario;
    const struct value *delays = value_get(scenario->tree, "delays");
    struct phrase startup = phrase_printf("%" G_GINT64_FORMAT "ms",
                                          scenario->delays_ms[DELAY_POD_STARTUP] + LONGER_START_MS);
    bool is_published = delays && delays->kind != VALUE_MAP;
    bool has_demand = false;
    bool has_busy = false;

    for (uint32_t i = 0; i < shapes_count(scenario->loader->shapes); i++) {
        struct speed_traits traits = shapes_get(scenario->loader->shapes, i)->speed;

        has_demand |= traits.demand > 0 && traits.demand < 1;
        has_busy |= traits.idle > 0;
    }
    add_setting(list, "load", "20% more pods arrive", "growth",
                FORMATTED("%.12g", MORE * scenario_growth(scenario)))
        ->growth = MORE;
    add(list, "durations", "Pods run 20% longer")->factors.duration = MORE;
    if (has_demand)
        add(list, "demand", "Pods need 20% more of a GPU's compute")->factors.demand = MORE;
    if (has_busy)
        add(list, "busy", "Pods keep their GPUs 20% busier")->factors.busy = MORE;
    add_setting(list, "pod_startup", "Pods take 30 s longer to start",
                is_published ? "delays" : "delays.pod_startup",
                is_published ? FORMATTED("{published: true, pod_startup: %s}", startup.text)
                             : startup.text);
}

static const struct node_group *group_at(const struct loader *loader, guint position)
{
    return &g_array_index(loader->groups, struct node_group, position);
}

/* Does some pod's duration come from a model of another speed? */
static bool speed_matters(const struct loader *loader, double speed)
{
    for (uint32_t i = 0; speed > 0 && i < shapes_count(loader->shapes); i++) {
        double reference = shapes_get(loader->shapes, i)->speed.reference_speed;

        if (reference > 0 && reference != speed)
            return true;
    }
    return false;
}

/* The nodes of a group mostly have the speed of the one before, which needs no second look. */
static bool rests_on_speeds_of_models(const struct loader *loader)
{
    for (guint i = 0; i < loader->groups->len; i++) {
        const struct node_group *group = group_at(loader, i);

        if (group->pattern && speed_matters(loader, group_speed(group, group->pattern)))
            return true;
    }
    for (guint node = 0; node < loader->nodes->len; node++)
        if ((!node || inventory_speed(loader, node) != inventory_speed(loader, node - 1)) &&
            speed_matters(loader, inventory_speed(loader, node)))
            return true;
    return false;
}

static struct assumption *add_that_of_models(struct list *list)
{
    if (list->scenario->ignores_speed || !rests_on_speeds_of_models(list->scenario->loader))
        return NULL;
    return add_setting(list, "equal_speeds", "Pods take as long on any GPU", "speed", "false");
}

const struct assumption *assumption_of_equal_speeds(const struct scenario *scenario,
                                                    struct arena *arena)
{
    struct list list = {scenario, arena, arena_array(arena, sizeof(struct assumption))};

    return scenario_reads_a_pipe(scenario) ? NULL : add_that_of_models(&list);
}

/* With one price, a change in it would only scale the bill. */
static void add_those_of_groups(struct list *list, bool counts_money)
{
    const struct loader *loader = list->scenario->loader;
    guint count =
        (guint)MIN(value_count(value_get(list->scenario->tree, "cluster")), loader->groups->len);
    guint priced = 0;
    guint speeds = 0;
    guint prices = 0;
    struct assumption *startup = NULL;

    for (guint i = 0; i < count; i++)
        priced += group_at(loader, i)->price > 0;
    for (guint i = 0; i < count; i++) {
        const struct node_group *group = group_at(loader, i);
        struct phrase name = phrase_name(node_group_title(group));
        double speed = group->pattern ? group_speed(group, group->pattern) : 0;

        if (speed_matters(loader, speed) && speeds++ < MOST_GROUPS)
            add_setting(list, "speed", FORMATTED("The GPUs of %s are 20%% slower", name.text),
                        FORMATTED("cluster.%u.speed", i), FORMATTED("%.12g", LESS * speed));
        if (counts_money && priced > 1 && group->price > 0 && prices++ < MOST_GROUPS)
            add_setting(list, "price", FORMATTED("Nodes of %s cost 20%% more", name.text),
                        FORMATTED("cluster.%u.price", i), FORMATTED("%.12g", MORE * group->price));
    }
    for (guint i = 0; i < count; i++) {
        const struct autoscaling *autoscale = group_at(loader, i)->autoscale;

        if (!autoscale)
            continue;
        startup =
            startup ? startup : add(list, "node_startup", "New nodes take twice as long to start");
        settings_add(startup->settings, FORMATTED("cluster.%u.autoscale.startup", i),
                     FORMATTED("%" G_GINT64_FORMAT "ms", 2 * autoscale->startup_ms), list->arena);
    }
}

GArray *assumptions_of(const struct scenario *scenario, const char *policy, bool counts_money,
                       struct arena *arena)
{
    struct list list = {scenario, arena, arena_array(arena, sizeof(struct assumption))};
    const char *reference = policy_at(scenario, scenario_reference(scenario))->name;

    if (scenario_reads_a_pipe(scenario))
        return list.assumptions;
    add_those_of_pods(&list);
    add_that_of_models(&list);
    add_those_of_groups(&list, counts_money);
    if (policy && !g_str_equal(policy, reference))
        add(&list, "policy", FORMATTED("You keep %s", phrase_name(reference).text))
            ->takes_reference_policy = true;
    if (workload_varies(scenario->workload) || scenario->events->len)
        add(&list, "seed", "Chance falls otherwise")->takes_other_seeds = true;
    return list.assumptions;
}

struct scenario *assumption_apply(const struct assumption *assumption, const struct scenario *base,
                                  const struct value *settings, struct arena *arena, GError **error)
{
    struct scenario with_factors = *base;
    struct value *all = value_copy(arena, assumption->settings);

    with_factors.factors = assumption->factors;
    FOR_EACH_CHILD(setting, settings)
        value_share(arena, all, setting);
    return scenario_vary(&with_factors, all, error);
}

struct seeds assumption_seeds(const struct assumption *assumption, struct seeds seeds)
{
    return (struct seeds){seeds.first + (assumption->takes_other_seeds ? seeds.count : 0),
                          seeds.count};
}
