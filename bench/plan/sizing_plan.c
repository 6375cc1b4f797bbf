#include "bench/plan/sizing_plan.h"

#include "bench/study/estimate.h"
#include "sim/results/json_writer.h"
#include "sim/scenario/override.h"
#include "traces/speed/right_size.h"

#define SHARED_GROUP "%s-shared"
#define SHARING                                                                                    \
    "{version: v1, sharing: {timeSlicing: {renameByDefault: true, resources: "                     \
    "[{name: nvidia.com/gpu, replicas: %d}]}}}"

static struct value *new_map(struct arena *arena)
{
    return value_create(arena, VALUE_MAP, "point", (struct location){0});
}

static void add_text(struct arena *arena, struct value *parent, const char *name, const char *text)
{
    value_add(arena, parent, VALUE_TEXT, name)->text = text;
}

/* The varied group's entry, without the ways in which it divides its GPUs today. */
static struct value *plain_group(struct arena *arena, const struct value *entry, const char *name)
{
    struct value *group = value_create(arena, VALUE_MAP, "cluster", entry->at);

    add_text(arena, group, "name", name);
    add_text(arena, group, "count", value_text(entry, "count", "1"));
    FOR_EACH_CHILD(key, entry)
        if (!g_strv_contains(KEYS("name", "count", "gpus", "mig", "plugin_config"), key->name))
            value_share(arena, group, key);
    return group;
}

/* Under time-slicing the pods that need whole GPUs keep the group, and the others get a copy. */
static struct value *cluster_for(const struct plan_spec *spec, const struct way *way, bool has_mig)
{
    struct arena *arena = spec->arena;
    const struct node_group *varied = spec->groups->group;
    const struct node_group *group = (const void *)spec->scenario->loader->groups->data;
    const char *gpus = arena_printf(arena, "%u", varied->pattern->gpu_count);
    struct value *cluster = value_create(arena, VALUE_LIST, "cluster", (struct location){0});
    struct value *shared = NULL;

    FOR_EACH_CHILD(entry, value_get(spec->scenario->tree, "cluster")) {
        if (group++ != varied) {
            value_share(arena, cluster, entry);
            continue;
        }

        struct value *own = plain_group(arena, entry, varied->name);

        add_text(arena, own, "gpus", gpus);
        if (has_mig)
            settings_add(own, "mig", "dynamic", arena);
        value_append(cluster, own);
        shared = plain_group(arena, entry, arena_printf(arena, SHARED_GROUP, varied->name));
    }
    if (shared && way->replicas) {
        add_text(arena, shared, "gpus", gpus);
        settings_add(shared, "plugin_config", FORMATTED(SHARING, (int)way->replicas), arena);
        value_append(cluster, shared);
    }
    return cluster;
}

static void add_way(struct sizing_plan *plan, const char *target, const char *title,
                    int64_t replicas)
{
    const struct plan_spec *spec = plan->plan.spec;
    struct arena *arena = spec->arena;
    struct way way = {replicas ? arena_printf(arena, "%s-%d", target, (int)replicas) : target,
                      arena_text(arena, title), replicas, .settings = new_map(arena)};

    value_append(way.settings, cluster_for(spec, &way, g_str_equal(target, "mig")));

    struct value *sizing = value_add(arena, way.settings, VALUE_MAP, "right_size");

    add_text(arena, sizing, "to", target);
    add_text(arena, sizing, "gpu", spec->groups->group->product);
    if (!g_str_equal(target, "whole"))
        add_text(arena, sizing, "slowdown", arena_text(arena, phrase_exact(plan->slowdown).text));
    if (replicas)
        add_text(arena, sizing, "replicas", arena_printf(arena, "%d", (int)replicas));
    g_array_append_val(plan->ways, way);
}

static bool read_ways(struct sizing_plan *plan, GError **error)
{
    const struct plan_spec *spec = plan->plan.spec;
    const struct value *setting = value_path(spec->scenario->tree, "plan right_size");
    const struct value *replicas = value_get(setting, "replicas");
    const struct node_group *group = spec->groups->group;
    int64_t count = 0;

    if (spec->group_count > 1 || !group->pattern->gpu_count || group->price <= 0)
        return INPUT_FAIL(error, setting->at,
                          "right_size compares what one group costs; let \"vary\" name one that "
                          "has GPUs and a price above 0");
    if (group->autoscale)
        return INPUT_FAIL(error, setting->at,
                          "right_size finds a fixed count for each way, and the group %s has "
                          "autoscale; remove that, or compare runs that have the key right_size",
                          SHOWN(group->name));
    if (spec->scenario->ignores_speed)
        return INPUT_FAIL(error, setting->at,
                          "with \"speed: false\" no part of a GPU is slower than the whole, so "
                          "nothing can be right-sized; remove one of the two");
    if ((setting->kind != VALUE_TEXT &&
         !value_expect_keys(setting, KEYS("slowdown", "replicas"), error)) ||
        !value_get_real(setting, "slowdown", 1, MOST_SLOWDOWN, &plan->slowdown, error))
        return false;
    add_way(plan, "whole", "whole GPUs", 0);
    add_way(plan, "mig", "MIG", 0);
    if (!group->pattern->model->profile_count)
        way_at(plan, 1)->obstacle = "the model has no MIG";
    for (count = 2; !replicas && count <= 8; count *= 2)
        add_way(plan, "time-slicing", FORMATTED("%d-way time-slicing", (int)count), count);
    FOR_EACH_ITEM(item, replicas) {
        if (!field_integer(value_field(item), 2, MOST_TURNS, &count, error))
            return false;
        add_way(plan, "time-slicing", FORMATTED("%d-way time-slicing", (int)count), count);
    }
    return true;
}

/* The scenario of a plain plan of that way's nodes. */
static struct scenario *scenario_of(const struct plan_spec *spec, const struct way *way,
                                    GError **error)
{
    struct arena *arena = spec->arena;
    struct value *settings = value_copy(arena, way->settings);
    struct value *plan = value_add(arena, settings, VALUE_MAP, "plan");
    struct value *names = value_add(arena, plan, VALUE_LIST, "vary");
    const char *name = spec->groups->group->name;

    add_text(arena, names, "vary", name);
    if (way->replicas)
        add_text(arena, names, "vary", arena_printf(arena, SHARED_GROUP, name));
    if (spec->groups->most_is_stated)
        add_text(arena, plan, "max", arena_printf(arena, "%d", (int)spec->groups->most));
    return arena_own(arena, scenario_vary(spec->scenario, settings, error),
                     (GDestroyNotify)scenario_destroy);
}

static bool some_pod_shares(const struct loader *loader)
{
    for (uint32_t i = 0; i < shapes_count(loader->shapes); i++) {
        const struct mig_request_spec *request =
            shapes_request(loader->shapes, shapes_get(loader->shapes, i)->request);

        if (request->want_count && g_str_has_suffix(request->wants->resource, MIG_SHARED_SUFFIX))
            return true;
    }
    return false;
}

static bool take_answer(struct way *way, struct arena *arena, GError **error)
{
    const struct answer *answer = way->counts->headline;

    if (!answer->is_found) {
        g_autofree char *why = answer_explain_failure(answer);

        way->obstacle = arena_printf(arena, "the target is unreachable, %s", why);
        return true;
    }
    way->set = trial_at(answer->trials, answer->counts)->set;
    way->settings = value_copy(arena, way->settings);
    FOR_EACH_CHILD(count, way->counts->plan.chosen)
        if (!override_set(way->settings, count->name, value_copy(arena, count), arena, error))
            return false;
    return true;
}

static bool size(const struct plan_spec *base, struct way *way, GError **error)
{
    struct plan_spec *spec = ARENA_MAKE(
        base->arena, struct plan_spec, .scenario = scenario_of(base, way, error),
        .seeds = base->seeds, .workers = base->workers, .arena = base->arena,
        .only_policy = base->only_policy, .progress = base->progress, .data = base->data);

    if (!spec->scenario || !plan_spec_read(spec, error))
        return false;
    if (way->replicas && !some_pod_shares(spec->scenario->loader)) {
        way->obstacle = base->groups->group->pattern->model->memory_mib > 0
                            ? "every pod is too busy for it, or needs too much memory"
                            : "every pod is too busy for it, or may need too much of a memory that "
                              "is unknown; give the model its memory_mib under gpu_models";
        return true;
    }
    way->counts = (const struct count_plan *)plan_counts(spec, error);
    return way->counts && take_answer(way, base->arena, error);
}

double way_cost_per_month(const struct way *way)
{
    return mean_of(way->set, 0, "cost.per_month");
}

/* Nodes outside the group may have no price, but they are the same in every way. */
static bool way_is_cheaper(const struct way *way, const struct way *other)
{
    if (run_set_has_cost(way->set) && run_set_has_cost(other->set))
        return way_cost_per_month(way) < way_cost_per_month(other) * (1 - 1e-9);
    return counts_total(way->counts->headline->counts) <
           counts_total(other->counts->headline->counts);
}

static void conclude(struct sizing_plan *plan)
{
    const struct plan_spec *spec = plan->plan.spec;
    struct study *study = plan->plan.study =
        arena_own(spec->arena, study_of(spec->scenario), (GDestroyNotify)study_destroy);

    for (guint i = 0; i < plan->ways->len; i++) {
        const struct way *way = way_at(plan, i);
        struct value *label = new_map(study->arena);

        if (way->obstacle)
            continue;
        add_text(study->arena, label, "way", way->name);
        g_ptr_array_add(study->sets, run_set_create(label, g_array_ref(way->set->runs), 1));
        for (guint j = 0; j < way->counts->plan.study->warnings->len; j++)
            input_warn(study->warnings, (struct location){0}, "%s",
                       (const char *)way->counts->plan.study->warnings->pdata[j]);
        if (!plan->best || way_is_cheaper(way, plan->best))
            plan->best = way;
    }
    plan->plan.chosen = plan->best ? plan->best->settings : NULL;
    if (plan->best)
        plan->plan.hidden_miss = plan->best->counts->plan.hidden_miss;
    else
        plan->plan.failure =
            arena_printf(study->arena, "with whole GPUs %s; no other way does better",
                         way_at(plan, 0)->obstacle);
}

struct plan *plan_sizes(const struct plan_spec *spec, GError **error)
{
    struct sizing_plan *plan = ARENA_NEW(spec->arena, struct sizing_plan, 1);

    *plan = (struct sizing_plan){.plan = {.spec = spec,
                                          .describe = sizing_plan_describe,
                                          .draw = sizing_plan_draw,
                                          .brief = sizing_plan_brief,
                                          .replan = plan_sizes,
                                          .write_json = sizing_plan_write_json},
                                 .slowdown = USUAL_SLOWDOWN,
                                 .ways = arena_array(spec->arena, sizeof(struct way))};
    if (!read_ways(plan, error))
        return NULL;
    for (guint i = 0; i < plan->ways->len; i++)
        if (!way_at(plan, i)->obstacle && !size(spec, way_at(plan, i), error))
            return NULL;
    conclude(plan);
    return &plan->plan;
}
