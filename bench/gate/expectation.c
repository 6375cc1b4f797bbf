#include "bench/gate/expectation.h"

#include <math.h>
#include <string.h>

#include "traces/input/nearest.h"
#include "traces/resource_name.h"

#define FORM                                                                                       \
    "a line such as \"pending_seconds.p95 <= 5m\" or \"best-fit: gpu.fragmentation < 0.05\", "     \
    "with one of < <= == != >= >"

bool amount_read(struct field field, enum unit unit, double *out, GError **error)
{
    static const char *const forms[] = {[UNIT_COUNT] = "a number",
                                        [UNIT_SECONDS] = "seconds, or a time such as 5m",
                                        [UNIT_SHARE] = "a share such as 0.05 or 5%",
                                        [UNIT_TRUTH] = "true or false",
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
        names[i] = g_array_index(scenario->policies, struct policy_choice, i).name;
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
        !amount_read((struct field){phrase_printf("the bound on %s", SHOWN(parts[0])).text,
                                    parts[2], out->at},
                     out->figure.metric->unit, &out->bound, error))
        return false;
    if (out->figure.resource &&
        resource_name_read(scenario->loader, out->figure.resource, out->at, &resource, NULL))
        out->figure.resource = resource.name;
    out->accepted = *parts[1] == '!'
                        ? IS_BELOW | IS_ABOVE
                        : (*parts[1] == '<') * IS_BELOW | (*parts[1] == '>') * IS_ABOVE |
                              (parts[1][1] == '=') * IS_EQUAL;
    out->text = arena_printf(scenario->loader->arena, "%s %s %s", SHOWN(parts[0]), parts[1],
                             SHOWN(parts[2]));
    if (out->figure.metric->unit == UNIT_SHARE && out->bound > 1)
        input_warn(scenario->loader->warnings, out->at,
                   "%s is a share from 0 to 1; for a percentage write %s%%", SHOWN(parts[0]),
                   SHOWN(parts[2]));
    return scenario->fill_to == 0 ||
           !g_str_has_prefix(figure_path((struct figure){.metric = out->figure.metric}).text,
                             "pending") ||
           INPUT_FAIL(error, out->at,
                      "no pod waits under fill; expect something of pods or gpu instead");
}

static bool read_line(const struct scenario *scenario, const char *text, struct location at,
                      GArray *all, GError **error)
{
    g_auto(GStrv) parts = g_regex_split_simple(
        "^\\s*(?:([^<>=!]+?)\\s*:)?\\s*([^\\s<>=!:]+)\\s*([<>]=?|[=!]=)\\s*([^<>=!]+?)\\s*$", text,
        G_REGEX_RAW, 0);
    struct expectation expectation = {.at = at};

    if (g_strv_length(parts) < 5)
        return FIELD_FAIL(((struct field){"the expectation", text, at}), error, FORM);
    if (!read_test(scenario, parts + 2, &expectation, error) ||
        (*parts[1] && !find_policy(scenario, parts[1], at, &expectation.policy, error)))
        return false;
    if (expectation.policy || !*parts[1])
        g_array_append_val(all, expectation);
    return true;
}

GArray *expectations_read(const struct scenario *scenario, GError **error)
{
    g_autoptr(GArray) all = g_array_new(false, false, sizeof(struct expectation));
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
    return g_steal_pointer(&all);
}

bool expectations_verify(const GArray *expectations, const struct point *point, GError **error)
{
    g_autoptr(GPtrArray) resources = point_resources(point);

    g_ptr_array_add(resources, NULL);
    for (guint i = 0; i < expectations->len; i++) {
        const struct expectation *line = &g_array_index(expectations, struct expectation, i);
        const char *resource = line->figure.resource;
        double value = 0;

        if (resource && !g_ptr_array_find(resources, resource, NULL))
            return INPUT_FAIL(
                error, line->at, "no pod asks for \"%s\", so nothing can be expected of it.%s",
                SHOWN(resource),
                resources->len > 1 ? nearest_of(resource, (const void *)resources->pdata).text
                                   : "");
        if (!resource && !figure_get(line->figure, run_at(point->runs, 0), &value))
            return INPUT_FAIL(error, line->at,
                              "the result has no %s; it needs a fill that goes so far",
                              figure_path(line->figure).text);
    }
    return true;
}

bool expectation_applies(const struct expectation *expectation, const char *policy)
{
    return !expectation->policy || expectation->policy == policy;
}

/* Why the figure cannot be trusted, or NULL. */
static const char *objection(const struct expectation *expectation, const struct run_result *run)
{
    const struct pod_figures *pods = run_pods_of(run, expectation->figure.resource);
    bool is_wait = metric_is_in(expectation->figure.metric, "pending_seconds");
    bool is_cause = metric_is_in(expectation->figure.metric, "pending_by_cause");

    if (!pods)
        return "no pod asks for this resource";
    if (run->waits_for_ever && (is_wait || (is_cause && expectation->accepted & IS_BELOW)))
        return "some pods would wait for ever";
    return (is_wait || is_cause) && !pods_with_wait(pods)
               ? "none of these pods can run, so none has a pending time"
               : NULL;
}

/* Rounded for people, unless that would hide which side of the bound it is on. */
static struct phrase phrase_against(enum unit unit, double value, double bound)
{
    struct phrase rounded = phrase_amount(unit, value);

    if (value != bound && g_str_equal(rounded.text, phrase_amount(unit, bound).text))
        return phrase_printf("%.12g", value);
    return unit == UNIT_SECONDS && value >= 120
               ? phrase_printf("%.10g s (%s)", round(value * 10) / 10, rounded.text)
               : rounded;
}

static struct judgement judge_run(const struct expectation *expectation,
                                  const struct run_result *run)
{
    const struct metric *metric = expectation->figure.metric;
    const char *why = objection(expectation, run);
    double value = figure_or_zero(expectation->figure, run);
    unsigned outcome = value < expectation->bound   ? IS_BELOW
                       : value > expectation->bound ? IS_ABOVE
                                                    : IS_EQUAL;
    bool met = !why && outcome & expectation->accepted;
    bool is_too_low =
        outcome == IS_BELOW || (outcome == IS_EQUAL && expectation->accepted & IS_ABOVE);

    return (struct judgement){
        .met = met,
        .wants_fewer_nodes = !met && !why && expectation->accepted != (IS_BELOW | IS_ABOVE) &&
                             is_too_low == !(metric->traits & RISES_WITH_NODES),
        .value = value,
        .found = why ? phrase_printf("%s", why)
                     : phrase_against(metric->unit, value, expectation->bound)};
}

struct judgement expectation_judge(const struct expectation *expectation, const struct point *point,
                                   guint policy)
{
    struct judgement worst = {0};
    guint worst_seed = 0;
    guint misses = 0;

    for (guint seed = 0; seed < point_seeds(point); seed++) {
        struct judgement own = judge_run(expectation, point_run_of(point, policy, seed));
        bool is_further =
            expectation->accepted & IS_ABOVE ? own.value < worst.value : own.value > worst.value;

        misses += !own.met;
        if (!seed || own.met < worst.met || (own.met == worst.met && is_further)) {
            worst = own;
            worst_seed = seed;
        }
    }
    if (point_seeds(point) > 1)
        worst.found = phrase_printf(
            "%s at seed %" G_GUINT64_FORMAT ", the worst%s", worst.found.text,
            point_run_of(point, policy, worst_seed)->seed,
            misses ? phrase_printf("; %u of %u seeds miss", misses, point_seeds(point)).text : "");
    return worst;
}
