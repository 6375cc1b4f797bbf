#include "bench/plan/trials.h"

#include <math.h>
#include <string.h>

#include "bench/gate/evaluation.h"
#include "bench/plan/same_policy.h"
#include "bench/study/estimate.h"
#include "sim/results/json_writer.h"
#include "sim/run/wait_limits.h"

int64_t counts_total(struct counts counts)
{
    int64_t total = 0;

    for (size_t i = 0; i < MOST_VARIED; i++)
        total += counts.of[i];
    return total;
}

static bool counts_equal(struct counts a, struct counts b)
{
    return memcmp(&a, &b, sizeof a) == 0;
}

struct counts counts_of_today(const struct plan_spec *spec)
{
    struct counts counts = {0};

    for (unsigned i = 0; i < spec->group_count; i++)
        counts.of[i] = spec->groups[i].group->count;
    return counts;
}

double counts_price(const struct plan_spec *spec, struct counts counts)
{
    double price = 0;

    for (unsigned i = 0; i < spec->group_count; i++)
        price += MAX(spec->groups[i].group->price, 0) * (double)counts.of[i];
    return price;
}

bool is_cheaper(const struct plan_spec *spec, struct counts a, struct counts b)
{
    double first = counts_price(spec, a);
    double second = counts_price(spec, b);

    return fabs(first - second) > SAME_PRICE * second ? first < second
                                                      : counts_total(a) < counts_total(b);
}

double trial_bill(const struct plan_spec *spec, const struct trial *trial)
{
    if (!trial->set)
        return INFINITY;

    double hours =
        (mean_of(trial->set, 0, "window_seconds.1") - mean_of(trial->set, 0, "window_seconds.0")) /
        3600;

    if (spec->ranking == BY_BATCH_COST)
        return mean_of(trial->set, 0, "cost.total");
    return hours > 0 ? mean_of(trial->set, 0, "cost.total") / hours
                     : mean_of(trial->set, 0, "cost.per_month") / HOURS_PER_MONTH;
}

bool trial_is_cheaper(const struct plan_spec *spec, const struct trial *a, const struct trial *b)
{
    double first = spec->ranking == BY_LIST_PRICE ? 0 : trial_bill(spec, a);
    double second = spec->ranking == BY_LIST_PRICE ? 0 : trial_bill(spec, b);

    return fabs(first - second) > SAME_PRICE * fmin(first, second)
               ? first < second
               : is_cheaper(spec, a->counts, b->counts);
}

static void destroy_trial(void *data)
{
    struct trial *trial = data;

    run_set_destroy(trial->set);
    g_ptr_array_unref(trial->misses);
    g_free(trial);
}

static GArray *find_wait_limits(const struct plan_spec *spec, guint policy, struct arena *arena)
{
    const char *name = g_intern_string(policy_at(spec->scenario, policy)->name);
    GArray *limits = arena_array(arena, sizeof(struct wait_limit));

    for (guint i = 0; i < spec->expectations->len; i++) {
        const struct expectation *line = expectation_at(spec->expectations, i);
        struct wait_limit limit;

        if (expectation_applies(line, name) && !(line->accepted & IS_ABOVE) &&
            wait_limit_make(line->figure, expectation_is_for_each(line), line->bound, line->text,
                            &limit))
            g_array_append_val(limits, limit);
    }
    return limits;
}

struct trials *trials_create(const struct plan_spec *spec, guint policy, const double *growth)
{
    struct arena *arena = arena_create();
    struct trials trials = {
        spec,
        policy,
        growth,
        NULL,
        arena,
        find_wait_limits(spec, policy, arena),
        g_ptr_array_new_with_free_func(destroy_trial),
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL),
        NULL};

    return g_memdup2(&trials, sizeof trials);
}

void trials_destroy(void *trials)
{
    struct trials *own = trials;

    g_hash_table_unref(own->by_counts);
    g_ptr_array_unref(own->all);
    arena_destroy(own->arena);
    g_clear_error(&own->error);
    g_free(own);
}

bool trials_are_of_today(const struct trials *trials)
{
    const struct plan_spec *spec = trials->spec;

    return !spec->only_policy && trials->policy == scenario_reference(spec->scenario) &&
           (!trials->growth || *trials->growth == scenario_growth(spec->scenario)) &&
           !plan_spec_autoscales(spec);
}

/* It says what is short if that is only part of the cluster, which more nodes may not add to. */
static void find_growth(const struct run_set *set, guint position, GPtrArray *misses)
{
    for (guint seed = 0; seed < run_set_seeds(set); seed++) {
        const struct run_result *run = run_set_at(set, position, seed);
        const struct queue_growth *queue = &run->queue;

        if (!queue->growing)
            continue;
        g_ptr_array_add(misses,
                        queue->load > 0 && queue->node_count < run->cluster.nodes
                            ? g_strdup_printf("the queue is still growing for the %s of %s",
                                              queue->scarcest, COUNTED(queue->node_count, "node"))
                            : g_strdup("the queue is still growing"));
        return;
    }
}

bool find_misses(const GArray *expectations, const GArray *lines, const struct run_set *set,
                 guint position, GPtrArray *misses)
{
    guint before = misses->len;

    find_unserved(expectations, set, position, misses);
    find_growth(set, position, misses);

    bool is_enough = misses->len == before;

    for (guint i = 0; i < lines->len; i++) {
        const struct expectation *line = expectation_at(lines, i);
        struct evaluation evaluation = expectation_evaluate(expectations, line, set, position);

        if (evaluation.met || !expectation_applies(line, run_set_policy(set, position)))
            continue;
        is_enough &= evaluation.wants_fewer_nodes;
        g_ptr_array_add(
            misses, g_strdup_printf("expected %s, found %s", line->text, evaluation.found.text));
    }
    return is_enough;
}

/* NULL with `refusal` set if the scenario cannot have these settings, or passes a limit. */
static struct run_set *run_with(struct trials *trials, const struct value *settings, unsigned kinds,
                                const GArray *wait_limits, GError **refusal)
{
    const struct plan_spec *spec = trials->spec;
    g_autoptr(Scenario) owned = NULL;
    const struct scenario *scenario =
        trials->error ? NULL : scenario_cache_get(spec->cache, settings, kinds, &owned, refusal);
    struct run_set *set = scenario ? run_set_replay(&(struct run_spec){.scenario = scenario,
                                                                       .settings = settings,
                                                                       .seeds = spec->seeds,
                                                                       .policy = trials->policy,
                                                                       .wait_limits = wait_limits,
                                                                       .workers = spec->workers},
                                                    &trials->error)
                                   : NULL;

    if (g_error_matches(trials->error, SIM_ERROR, SIM_STOPPED))
        g_propagate_error(refusal, g_steal_pointer(&trials->error));
    return set;
}

/* A cluster cannot run if an event names a node that it lacks. If it would pass without the events,
 * counting it as a miss would buy nodes only so that the name exists. Refuse instead. */
static void refuse_if_only_events_object(struct trials *trials, const struct trial *trial,
                                         const GError *refusal)
{
    struct value *settings = value_copy(trials->arena, trial->settings);
    g_autoptr(GPtrArray) misses = g_ptr_array_new_with_free_func(g_free);

    settings_add(settings, "events", "null", trials->arena);

    g_autoptr(RunSet) set = run_with(trials, settings, ANY_KINDS, NULL, NULL);
    g_autofree char *text = settings_text(trial->settings);
    const GArray *lines = trials->spec->expectations;

    if (set && find_misses(lines, lines, set, 0, misses) && !misses->len)
        input_set_error(
            &trials->error, (struct location){0},
            "%s\nSo the plan cannot try %s, which would do without the events. Aim them "
            "at the first nodes of a group, or give the plan a min",
            refusal->message, text);
}

/* A bit for each varied group that has nodes. */
static unsigned kinds_of(struct counts counts)
{
    unsigned kinds = 0;

    for (unsigned i = 0; i < MOST_VARIED; i++)
        kinds |= (unsigned)(counts.of[i] > 0) << i;
    return kinds;
}

/* As run_with(), for the trial's own settings. */
static struct run_set *find_runs(struct trials *trials, const struct trial *trial, bool may_stop,
                                 GError **refusal)
{
    const struct trial *same =
        trials->original ? trial_if_run(trials->original, trial->counts) : NULL;

    if (same && same->set)
        return run_set_renamed(same->set, policy_at(trials->spec->scenario, trials->policy)->name);
    if (same && same->was_stopped && may_stop) {
        g_set_error_literal(refusal, SIM_ERROR, SIM_STOPPED, same->misses->pdata[0]);
        return NULL;
    }
    return run_with(trials, trial->settings, kinds_of(trial->counts),
                    may_stop ? trials->wait_limits : NULL, refusal);
}

static void run_trial(struct trials *trials, struct trial *trial, bool may_stop)
{
    const struct plan_spec *spec = trials->spec;
    g_autoptr(GError) refusal = NULL;

    g_ptr_array_set_size(trial->misses, 0);
    trial->set = find_runs(trials, trial, may_stop, &refusal);
    trial->was_stopped = g_error_matches(refusal, SIM_ERROR, SIM_STOPPED);
    if (trial->set && expectations_verify(spec->expectations, trial->set, &trials->error))
        trial->is_enough =
            find_misses(spec->expectations, spec->expectations, trial->set, 0, trial->misses);
    else
        g_ptr_array_add(trial->misses, g_strdup(refusal ? refusal->message : "not run"));
    if (refusal && !trial->was_stopped && spec->scenario->events->len)
        refuse_if_only_events_object(trials, trial, refusal);
    spec->progress(spec->data);
}

const struct trial *trial_if_run(const struct trials *trials, struct counts counts)
{
    g_autoptr(GBytes) key = g_bytes_new(&counts, sizeof counts);

    return g_hash_table_lookup(trials->by_counts, key);
}

static struct trial *find_or_run(struct trials *trials, struct counts counts, bool may_stop)
{
    g_autoptr(GBytes) key = g_bytes_new(&counts, sizeof counts);
    struct trial *trial = g_hash_table_lookup(trials->by_counts, key);

    if (trial)
        return trial;
    trial = g_new(struct trial, 1);
    *trial = (struct trial){
        .counts = counts,
        .settings = value_create(trials->arena, VALUE_MAP, "point", (struct location){0}),
        .misses = g_ptr_array_new_with_free_func(g_free)};
    for (unsigned i = 0; i < trials->spec->group_count; i++)
        settings_add(trial->settings,
                     arena_printf(trials->arena, "%s.%s", trials->spec->groups[i].path,
                                  trials->spec->groups[i].key),
                     FORMATTED("%" G_GINT64_FORMAT, counts.of[i]), trials->arena);
    if (trials->growth)
        settings_add(trial->settings, "growth", phrase_exact(*trials->growth).text, trials->arena);
    g_ptr_array_add(trials->all, trial);
    g_hash_table_insert(trials->by_counts, g_steal_pointer(&key), trial);
    run_trial(trials, trial, may_stop);
    return trial;
}

/* A plan shows the figures of today's cluster, and of one that is a node short of passing. */
static bool is_likely_to_be_shown(const struct trials *trials, struct counts counts)
{
    const struct plan_spec *spec = trials->spec;
    struct counts more = counts;

    more.of[0]++;

    const struct trial *above = spec->group_count == 1 ? trial_if_run(trials, more) : NULL;

    return (above && above->is_enough) ||
           (trials_are_of_today(trials) && counts_equal(counts, counts_of_today(spec)));
}

const struct trial *trial_at(struct trials *trials, struct counts counts)
{
    return find_or_run(trials, counts,
                       !trials->spec->plays_all_whole && !is_likely_to_be_shown(trials, counts));
}

const struct trial *whole_trial_at(struct trials *trials, struct counts counts)
{
    struct trial *trial = find_or_run(trials, counts, false);

    if (trial->was_stopped)
        run_trial(trials, trial, false);
    return trial;
}

static unsigned severity(const struct trial *trial)
{
    return !trial->is_enough ? 2 : trial->misses->len > 0;
}

static bool is_worse(const struct trial *trial, const struct trial *other)
{
    if (severity(trial) != severity(other) || !trial->set || !other->set)
        return severity(trial) > severity(other);
    return mean_of(trial->set, 0, "pending_seconds.total") >
           mean_of(other->set, 0, "pending_seconds.total");
}

/* Nodes go down in the groups from `first` on, so that each outage is reached once. */
static const struct trial *worst_outage(struct trials *trials, struct counts counts, int64_t spare,
                                        unsigned first)
{
    const struct trial *worst = NULL;

    for (unsigned group = first; spare && group < trials->spec->group_count; group++) {
        struct counts fewer = counts;

        if (fewer.of[group]-- == 0)
            continue;

        const struct trial *own = worst_outage(trials, fewer, spare - 1, group);

        if (!own->is_enough)
            return own;
        worst = !worst || is_worse(own, worst) ? own : worst;
    }

    const struct trial *whole = trial_at(trials, counts);

    return worst && severity(worst) >= severity(whole) ? worst : whole;
}

const struct trial *trial_with_spares(struct trials *trials, struct counts counts, int64_t spare)
{
    return worst_outage(trials, counts, spare, 0);
}
