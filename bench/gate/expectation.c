#include "bench/gate/expectation.h"

#include <string.h>

#include "bench/study/estimate.h"
#include "traces/cluster/prices.h"
#include "traces/input/nearest.h"
#include "traces/requests/resource_name.h"

#define FORM                                                                                       \
    "a line such as \"pending_seconds.p95 <= 5m\" or \"best-fit: gpu.fragmentation < 0.05\", "     \
    "with one of < <= == != >= >"

/* A key may be "<1", and in quotes it may hold anything. */
#define FIGURE "(?:\"[^\"]*\"|'[^']*'|\\.<1\\.|[^<>=!:\"'])+?"
#define LINE "^\\s*(?:([^<>=!\"']+?)\\s*:)?\\s*(" FIGURE ")\\s*([<>]=?|[=!]=)\\s*([^<>=!]+?)\\s*$"

bool amount_read(struct field field, enum unit unit, double *out, GError **error)
{
    static const char *const forms[] = {[UNIT_COUNT] = "a number",
                                        [UNIT_SECONDS] = "seconds, or a time such as 5m",
                                        [UNIT_SHARE] = "a share such as 0.05 or 5%",
                                        [UNIT_TRUTH] = "true or false",
                                        [UNIT_GPU_HOURS] = "a number of GPU hours",
                                        [UNIT_MONEY] =
                                            "an amount of money as a plain number, such as 25000",
                                        [UNIT_PLAIN] = "a number"};
    bool is_percent = unit == UNIT_SHARE && g_str_has_suffix(field.text, "%");
    g_autofree char *number = g_strchomp(g_strndup(field.text, strlen(field.text) - is_percent));
    g_autofree char *share = g_strconcat(number, "e-2", NULL); /* 1.1 / 100 is not 0.011. */
    int64_t ms = 0;
    bool truth = false;

    if (is_percent &&
        field_real((struct field){.text = share}, -G_MAXDOUBLE, G_MAXDOUBLE, out, NULL))
        return true;
    if (field_real((struct field){.text = number}, -G_MAXDOUBLE, G_MAXDOUBLE, out, NULL))
        *out /= is_percent ? 100 : 1;
    else if (unit == UNIT_SECONDS && field_time_ms(field, &ms, NULL))
        *out = (double)ms / 1000;
    else if (unit == UNIT_TRUTH && field_boolean(field, &truth, NULL))
        *out = truth;
    else
        return FIELD_FAIL(field, error, forms[unit]);
    return true;
}

/* Leaves `*out` NULL for a policy that exists, but was set aside by --policy. */
static bool find_policy(const struct scenario *scenario, const char *name, struct location at,
                        const char **out, GError **error)
{
    g_autofree const char **names = g_new0(const char *, scenario->policies->len + 1);
    struct policy_choice other;

    for (guint i = 0; i < scenario->policies->len; i++) {
        names[i] = policy_at(scenario, i)->name;
        if (g_ascii_strcasecmp(names[i], name) == 0)
            *out = g_intern_string(names[i]);
    }
    if (*out)
        return true;
    if (!scenario->chosen_policies)
        return INPUT_FAIL(error, at, "\"%s\" is not one of the scenario's policies.%s", SHOWN(name),
                          nearest_of(name, names).text);
    input_warn(scenario->loader->warnings, at,
               "this expectation is not checked, since --policy leaves out %s", SHOWN(name));
    return policy_choice_read(scenario->loader->arena, name, scenario->loader->directory, at,
                              &other, error);
}

static bool read_test(const struct scenario *scenario, char *const *parts, struct expectation *out,
                      GError **error)
{
    struct resource_name resource;

    if (!figure_parse(parts[0], out->at, &out->figure, error) ||
        !amount_read(
            (struct field){FORMATTED("the bound on %s", SHOWN(parts[0])), parts[2], out->at},
            out->figure.metric->unit, &out->bound, error))
        return false;
    if (out->figure.key && out->figure.breakdown == BY_RESOURCE && !expectation_is_for_each(out) &&
        resource_name_read(scenario->loader, out->figure.key, out->at, &resource, NULL))
        out->figure.key = resource.name;
    out->accepted = *parts[1] == '!'
                        ? IS_BELOW | IS_ABOVE
                        : (*parts[1] == '<') * IS_BELOW | (*parts[1] == '>') * IS_ABOVE |
                              (parts[1][1] == '=') * IS_EQUAL;
    out->text = arena_printf(scenario->loader->arena, "%s %s %s", SHOWN(parts[0]), parts[1],
                             SHOWN(parts[2]));
    if (out->figure.metric->unit == UNIT_SHARE && out->bound > 1 &&
        !(out->figure.metric->traits & OF_QUOTA && (out->bound < 10 || strchr(parts[2], '%'))))
        return INPUT_FAIL(error, out->at, "%s is a share from 0 to 1; for a percentage write %s%%",
                          SHOWN(parts[0]), SHOWN(parts[2]));
    return scenario->fill_to == 0 ||
           !g_str_has_prefix(figure_path((struct figure){.metric = out->figure.metric}).text,
                             "pending") ||
           INPUT_FAIL(error, out->at,
                      "no pod waits under fill; expect something of pods or gpu instead");
}

static bool read_line(const struct scenario *scenario, const char *text, struct location at,
                      GArray *all, GError **error)
{
    g_auto(GStrv) parts = g_regex_split_simple(LINE, text, G_REGEX_RAW, 0);
    struct expectation expectation = {.at = at, .has_warmup = scenario->warmup_ms > 0};

    if (g_strv_length(parts) < 5)
        return FIELD_FAIL(((struct field){"the expectation", text, at}), error, FORM);
    if (!read_test(scenario, parts + 2, &expectation, error) ||
        (*parts[1] && !find_policy(scenario, parts[1], at, &expectation.policy, error)))
        return false;
    if (expectation.policy || !*parts[1])
        g_array_append_val(all, expectation);
    return true;
}

static bool need_no_price(const struct expectation *line, struct phrase lack, GError **error)
{
    const struct metric *metric = line->figure.metric;

    return !*lack.text || (metric->unit != UNIT_MONEY && !metric_is_price(metric)) ||
           INPUT_FAIL(error, line->at, "%s is unknown, since %s", figure_path(line->figure).text,
                      lack.text);
}

static bool verify_cost(const struct scenario *scenario, const struct expectation *line,
                        GError **error)
{
    const struct loader *loader = scenario->loader;
    struct nearest nearest = {.typed = line->figure.group};
    bool is_found = false;

    if (scenario->fill_to > 0 &&
        (line->figure.metric->traits & OF_COST || line->figure.metric == TEAM_COST))
        return INPUT_FAIL(error, line->at,
                          "fill has no clock, and so no cost; use cluster.price_per_hour instead");
    if (!line->figure.group)
        return need_no_price(line, cluster_lacks_price(loader), error);
    for (guint i = 0; i < loader->groups->len; i++) {
        const struct node_group *group = &g_array_index(loader->groups, struct node_group, i);

        nearest_offer(&nearest, node_group_title(group));
        if (!g_str_equal(node_group_title(group), line->figure.group))
            continue;
        is_found = true;
        if (!need_no_price(line, group_lacks_price(loader, group), error))
            return false;
    }
    return is_found ||
           INPUT_FAIL(error, line->at,
                      "the cluster has no node group \"%s\".%s Expected the name of an entry under "
                      "cluster",
                      SHOWN(line->figure.group), nearest_hint(&nearest).text);
}

GArray *expectations_read(const struct scenario *scenario, GError **error)
{
    GArray *all = arena_array(scenario->loader->arena, sizeof(struct expectation));
    const struct value *lines = value_get(scenario->tree, "expect");

    FOR_EACH_ITEM(line, lines) {
        if (line->kind != VALUE_MAP &&
            !read_line(scenario, value_field(line).text, line->at, all, error))
            return NULL;
        /* Without quotes, YAML takes "POLICY: TEST" for a key and its value. */
        FOR_EACH_CHILD(policy, line->kind == VALUE_MAP ? line : NULL) {
            FOR_EACH_ITEM(test, policy) {
                g_autofree char *text =
                    g_strconcat(policy->name, ": ", value_field(test).text, NULL);

                if (!read_line(scenario, text, test->at, all, error))
                    return NULL;
            }
        }
    }
    for (guint i = 0; i < all->len; i++)
        if (!verify_cost(scenario, expectation_at(all, i), error))
            return NULL;
    return all;
}

bool expectations_need_no_price(const GArray *expectations, const struct loader *loader,
                                const struct node_group *group, GError **error)
{
    for (guint i = 0; i < expectations->len; i++)
        if (!expectation_at(expectations, i)->figure.group &&
            !need_no_price(expectation_at(expectations, i), group_lacks_price(loader, group),
                           error))
            return false;
    return true;
}

static bool verify_key(const struct expectation *line, const struct run_set *set, GError **error)
{
    static const char *const absences[BREAKDOWNS] = {[BY_RESOURCE] = "asks for",
                                                     [BY_TEAM] = "belongs to the team",
                                                     [BY_SIZE] = "or gang has the size"};
    g_autoptr(GPtrArray) keys = run_set_keys(set, line->figure.breakdown);

    if (expectation_is_for_each(line) || g_ptr_array_find(keys, line->figure.key, NULL))
        return true;
    if (figure_is_of_gpu_pods(line->figure))
        return keys->len > 1 || (keys->len && !g_str_equal(*keys->pdata, SIZE_NONE)) ||
               INPUT_FAIL(error, line->at,
                          "%sno pod asks for a GPU, so nothing can be expected of " GPU_PODS,
                          line->has_warmup ? "after the warm-up " : "");
    g_ptr_array_add(keys, NULL);
    return INPUT_FAIL(error, line->at, "%sno pod %s \"%s\", so nothing can be expected of it.%s",
                      line->has_warmup ? "after the warm-up " : "",
                      absences[line->figure.breakdown], SHOWN(line->figure.key),
                      keys->len > 1 ? nearest_of(line->figure.key, (const void *)keys->pdata).text
                                    : "");
}

static bool verify_quota(const struct expectation *line, const struct run_set *set, GError **error)
{
    const char *team = expectation_is_for_each(line) ? NULL : line->figure.key;

    return run_set_has_quota(set, team) ||
           INPUT_FAIL(error, line->at,
                      "%s, so the result has no %s; give it one under quotas, or remove this line",
                      team ? FORMATTED("the team \"%s\" has no quota", SHOWN(team))
                           : "no team has a quota",
                      figure_path(line->figure).text);
}

bool expectations_verify(const GArray *expectations, const struct run_set *set, GError **error)
{
    for (guint i = 0; i < expectations->len; i++) {
        const struct expectation *line = expectation_at(expectations, i);
        double value = 0;

        if (line->figure.key && !verify_key(line, set, error))
            return false;
        if (line->figure.metric->traits & OF_QUOTA) {
            if (!verify_quota(line, set, error))
                return false;
        } else if (!line->figure.key && !figure_get(line->figure, run_at(set->runs, 0), &value)) {
            return INPUT_FAIL(error, line->at,
                              "the result has no %s; it needs a fill that goes so far",
                              figure_path(line->figure).text);
        }
    }
    return true;
}

bool expectation_applies(const struct expectation *expectation, const char *policy)
{
    return !expectation->policy || expectation->policy == policy;
}

bool expectation_is_for_each(const struct expectation *expectation)
{
    return g_strcmp0(expectation->figure.key, "*") == 0;
}
