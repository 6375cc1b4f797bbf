#include "bench/brief/brief.h"

#include <math.h>

struct brief *brief_create(const struct scenario *scenario, struct arena *arena)
{
    double growth = scenario_growth(scenario);

    return ARENA_MAKE(arena, struct brief, .arena = arena, .scenario = scenario,
                      .past.scenario = scenario, .today.growth = growth, .proposed.growth = growth,
                      .growths = arena_array(arena, sizeof(struct growth_row)));
}

bool brief_starts_from_what_if(const struct brief *brief)
{
    return brief->past.change && brief->today.set != brief->past.set;
}

double side_mean(struct side side, const char *path)
{
    return mean_of(side.set, side.policy, path);
}

double side_cost(const struct brief *brief, struct side side)
{
    return side.set && run_set_has_cost(side.set)
               ? side_mean(side, brief->is_batch ? "cost.total" : "cost.per_month")
               : NAN;
}

struct phrase phrase_bill_of(const struct brief *brief, double cost)
{
    return phrase_printf("%s %s", phrase_money(cost, brief->scenario->currency).text,
                         brief->is_batch ? "for all the work" : "a month");
}

struct measuring {
    struct effect *effects;
    finder_f *find;
    const void *data;
};

/* A change that the scenario refuses is reported, and takes nothing from the answer. */
static bool measure(void *data, size_t item, G_GNUC_UNUSED GError **error)
{
    const struct measuring *measuring = data;
    struct effect *effect = &measuring->effects[item];
    g_autoptr(Arena) arena = arena_create();
    g_autoptr(GError) refusal = NULL;

    if (!measuring->find(measuring->data, effect->assumption, arena, &effect->finding, &refusal))
        effect->error = g_strdup(refusal->message);
    return true;
}

/* One that overturns the answer comes before any that only moves it. */
static int largest_first(const void *a, const void *b, void *data)
{
    const struct finding *base = data;
    double keys[2][4];

    for (size_t i = 0; i < 2; i++) {
        const struct effect *effect = i ? b : a;
        double shift = fabs(effect->finding.value - base->value);

        keys[i][0] = !effect->error;
        keys[i][1] = effect->finding.holds != base->holds;
        keys[i][2] = isnan(shift) ? INFINITY : shift;
        keys[i][3] = fabs(effect->finding.mean_wait_s - base->mean_wait_s);
    }
    for (size_t key = 0; key < G_N_ELEMENTS(*keys); key++)
        if (keys[0][key] != keys[1][key])
            return THREE_WAY(keys[1][key], keys[0][key]);
    return 0;
}

void brief_measure(struct brief *brief, const GArray *assumptions, finder_f *find, const void *data,
                   struct workers *workers)
{
    brief->effects =
        g_array_set_size(arena_array(brief->arena, sizeof(struct effect)), assumptions->len);

    struct effect *effects = (void *)brief->effects->data;

    for (guint i = 0; i < assumptions->len; i++)
        effects[i].assumption = &g_array_index(assumptions, struct assumption, i);
    workers_for(workers, assumptions->len, measure, &(struct measuring){effects, find, data}, NULL);
    for (guint i = 0; i < assumptions->len; i++)
        arena_own(brief->arena, effects[i].error, g_free);
    g_array_sort_with_data(brief->effects, largest_first, &brief->unchanged);
}

struct phrase phrase_shift(const struct brief *brief, double value, double base)
{
    double shift = value - base;
    const char *sign = shift > 0 ? "+" : "-";

    if (isnan(shift))
        return (struct phrase){""};
    if (fabs(shift) <= 1e-9 * base)
        return phrase_printf("no change");
    if (brief->unit == UNIT_MONEY)
        return phrase_printf("%s%s", sign, phrase_bill_of(brief, fabs(shift)).text);
    if (brief->unit == UNIT_COUNT)
        return phrase_printf("%s%s %s%s", sign, phrase_mean_count(fabs(shift)).text, brief->noun,
                             fabs(shift) == 1 ? "" : "s");
    return phrase_printf("%s%s", sign, phrase_amount(brief->unit, fabs(shift)).text);
}
