/* The brief as JSON. */
#include <math.h>

#include "bench/brief/brief.h"
#include "bench/report/recorded_waits.h"
#include "sim/results/json_writer.h"

static void json_known(yajl_gen json, const char *key, double value)
{
    if (isnan(value))
        json_null(json, key);
    else
        json_real(json, key, value);
}

static void json_waits(yajl_gen json, struct side side, enum breakdown breakdown)
{
    g_autoptr(GPtrArray) keys = run_set_keys(side.set, breakdown);
    struct figure figure = {.metric = figure_named("pending_seconds.p95").metric,
                            .breakdown = breakdown};

    json_open_map(json, breakdown_names[breakdown]);
    for (guint i = 0; i < keys->len; i++) {
        figure.key = keys->pdata[i];

        struct estimate wait = estimate_of(side.set, side.policy, figure);

        json_known(json, figure.key, wait.seeds ? wait.mean : NAN);
    }
    json_close_map(json);
}

static void json_side(yajl_gen json, const char *key, struct side side)
{
    if (!side.set) {
        json_null(json, key);
        return;
    }

    struct estimate all = estimate_of(side.set, side.policy, figure_named("pending_seconds.p95"));

    json_open_map(json, key);
    json_text(json, "policy", run_set_policy(side.set, side.policy));
    json_real(json, "growth", side.growth);
    json_known(json, "cost_per_month",
               run_set_has_cost(side.set) ? side_mean(side, "cost.per_month") : NAN);
    json_text(json, "caveat", why_waits_mislead(side.set, side.policy));
    json_open_map(json, "pending_p95_seconds");
    json_known(json, "all", all.seeds ? all.mean : NAN);
    json_waits(json, side, BY_TEAM);
    json_waits(json, side, BY_SIZE);
    json_close_map(json);
    json_close_map(json);
}

static void json_finding(yajl_gen json, const struct finding *finding)
{
    json_text(json, "answer", finding->text.text);
    json_boolean(json, "holds", finding->holds);
    json_known(json, "value", finding->value);
}

static void json_effects(yajl_gen json, const struct brief *brief)
{
    json_open_list(json, "assumptions");
    for (guint i = 0; brief->effects && i < brief->effects->len; i++) {
        const struct effect *effect = &g_array_index(brief->effects, struct effect, i);

        json_open_map(json, NULL);
        json_text(json, "name", effect->assumption->name);
        json_text(json, "change", effect->assumption->change);
        if (effect->error) {
            json_text(json, "error", effect->error);
        } else {
            json_finding(json, &effect->finding);
            json_known(json, "moves_by", effect->finding.value - brief->unchanged.value);
        }
        json_close_map(json);
    }
    json_close_list(json);
}

void brief_write_json(yajl_gen json, const void *data)
{
    const struct brief *brief = data;
    g_autofree char *doubt = doubt_in_model(&brief->past);
    g_autofree char *what_if = what_if_of(&brief->past);

    json_open_map(json, "brief");
    json_text(json, "recommendation",
              arena_printf(brief->arena, "%s%s%s%s%s", doubt ? doubt : "", doubt ? " " : "",
                           brief->caveat ? brief->caveat : "", brief->caveat ? " " : "",
                           brief->recommendation));
    json_text(json, "doubt", doubt);
    json_text(json, "what_if", what_if);
    json_text(json, "deployment", brief->deployment);
    json_finding(json, &brief->finding);
    json_text(json, "unit",
              brief->unit == UNIT_MONEY   ? (brief->is_batch ? "cost" : "cost per month")
              : brief->unit == UNIT_COUNT ? brief->noun
                                          : "second");
    json_side(json, "today", brief->today);
    json_side(json, "proposed", brief->proposed);
    json_open_list(json, "growth");
    for (guint i = 0; i < brief->growths->len; i++) {
        const struct growth_row *row = &g_array_index(brief->growths, struct growth_row, i);

        json_open_map(json, NULL);
        json_real(json, "growth", row->growth);
        json_finding(json, &row->finding);
        json_close_map(json);
    }
    json_close_list(json);
    if (brief->measured_seeds)
        json_count(json, "assumption_seeds", brief->measured_seeds);
    json_effects(json, brief);
    json_close_map(json);
}
