#include "bench/gate/tolerances.h"

#include <math.h>
#include <string.h>

#include "bench/gate/expectation.h"

#define ALL "all"
#define OFF "off"

/* A replay is exact, so these are not for noise. They are the least change worth a failed build. */
static const struct tolerance defaults[] = {[UNIT_SECONDS] = {.absolute = 1, .relative = 0.05},
                                            [UNIT_SHARE] = {.absolute = 0.005},
                                            [UNIT_GPU_HOURS] = {.absolute = 0.1, .relative = 0.05},
                                            [UNIT_MONEY] = {.absolute = 0.01, .relative = 0.01},
                                            [UNIT_PLAIN] = {.relative = 0.02}};

static bool read_tolerance(struct field field, enum unit unit, struct tolerance *out,
                           GError **error)
{
    bool is_relative = g_str_has_suffix(field.text, "%");
    double amount = INFINITY;

    if (!g_strv_contains(KEYS(OFF, "false"), field.text) &&
        (!amount_read(field, is_relative ? UNIT_SHARE : unit, &amount, NULL) || amount < 0))
        return FIELD_FAIL(
            field, error,
            "a percentage of the baseline such as 10%, an amount in the figure's own unit, or off");
    *out = is_relative ? (struct tolerance){.relative = amount}
                       : (struct tolerance){.absolute = amount};
    return true;
}

/* `field.name` is a figure, a group of them, or "all". */
static bool apply(GArray *tolerances, struct field field, GError **error)
{
    bool is_all = g_str_equal(field.name, ALL);
    bool found = false;
    struct figure figure;

    FOR_EACH_METRIC_FROM(metric, metrics) {
        if (!(metric->traits & (HIGH_IS_WORSE | LOW_IS_WORSE)) ||
            (!is_all && !metric_is_in(metric, field.name) &&
             !g_str_equal(figure_path((struct figure){.metric = metric}).text, field.name)))
            continue;

        struct tolerance *tolerance =
            &g_array_index(tolerances, struct tolerance, metric - metrics);

        found = true;
        if (!read_tolerance(field, metric->unit, tolerance, error))
            return false;
        if (is_all && tolerance->absolute > 0 && isfinite(tolerance->absolute))
            return FIELD_FAIL(field, error,
                              "a percentage such as 10%, since the figures have different units; "
                              "or FIGURE=AMOUNT");
    }
    return found || (figure_parse(field.name, field.at, &figure, error) &&
                     INPUT_FAIL(error, field.at,
                                figure.key ? "%s is of one resource, team or size; a tolerance "
                                             "such as that of pending_seconds.p95 holds for all"
                                           : "%s is neither good nor bad, so a baseline does "
                                             "not guard it; use an expect line",
                                SHOWN(field.name)));
}

/* 0 for "all", 1 for a group of figures, and 2 for one figure. */
static int narrowness(const struct field *field)
{
    return !g_str_equal(field->name, ALL) + (strchr(field->name, '.') != NULL);
}

static int wider_first(const void *a, const void *b)
{
    return narrowness(a) - narrowness(b);
}

static bool apply_all(GArray *tolerances, GArray *fields, GError **error)
{
    g_array_sort(fields, wider_first);
    for (guint i = 0; i < fields->len; i++)
        if (!apply(tolerances, g_array_index(fields, struct field, i), error))
            return false;
    g_array_set_size(fields, 0);
    return true;
}

GArray *tolerances_read(const struct scenario *scenario, char *const *options, GError **error)
{
    g_autoptr(GArray) tolerances = g_array_new(false, false, sizeof(struct tolerance));
    g_autoptr(GArray) fields = g_array_new(false, false, sizeof(struct field));
    const struct value *stated = value_get(scenario->tree, "tolerances");

    FOR_EACH_METRIC_FROM(metric, metrics)
        g_array_append_val(tolerances, defaults[metric->unit]);
    if (!value_expect(stated, VALUE_MAP, error))
        return NULL;
    FOR_EACH_CHILD(entry, stated)
        g_array_append_vals(fields, (struct field[]){value_field(entry)}, 1);
    if (!apply_all(tolerances, fields, error))
        return NULL;
    for (; options && *options; options++) {
        const char *equals = strchr(*options, '=');
        struct field field = {
            equals ? arena_text_of(scenario->loader->arena, *options, (size_t)(equals - *options))
                   : ALL,
            equals ? equals + 1 : *options,
            {"--tolerance", 0}};

        g_array_append_val(fields, field);
    }
    return apply_all(tolerances, fields, error) ? g_steal_pointer(&tolerances) : NULL;
}

struct phrase phrase_tolerance(enum unit unit, struct tolerance tolerance)
{
    struct phrase absolute =
        unit == UNIT_SHARE ? phrase_printf("%g points", 100 * tolerance.absolute)
                           : phrase_amount(unit == UNIT_TRUTH ? UNIT_COUNT : unit,
                                           isinf(tolerance.absolute) ? 0 : tolerance.absolute);

    if (tolerance.relative == 0)
        return isinf(tolerance.absolute) ? phrase_printf(OFF) : absolute;
    return phrase_printf("%g%%%s%s", 100 * tolerance.relative, tolerance.absolute > 0 ? " or " : "",
                         tolerance.absolute > 0 ? absolute.text : "");
}
