#include "bench/gate/gate.h"

#include "bench/gate/evaluation.h"
#include "bench/study/estimate.h"

static void evaluate_lines(struct gate *gate, const struct run_set *set)
{
    for (guint i = 0; i < gate->expectations->len; i++) {
        for (guint policy = 0; policy < set->policies; policy++) {
            struct checked_line line = {.expectation = expectation_at(gate->expectations, i),
                                        .policy = run_set_policy(set, policy)};

            if (!expectation_applies(line.expectation, line.policy))
                continue;
            line.evaluation =
                expectation_evaluate(gate->expectations, line.expectation, set, policy);
            gate->missed_lines += !line.evaluation.met;
            g_array_append_val(gate->lines, line);
        }
    }
}

static void list_unserved(struct gate *gate, const struct run_set *baseline,
                          const struct run_set *set)
{
    for (guint policy = 0; policy < set->policies; policy++) {
        g_autoptr(GPtrArray) misses = g_ptr_array_new_with_free_func(g_free);

        find_unserved(gate->expectations, set, policy, misses);
        if (baseline && !gate->updates_baseline && baseline_waits_longer(baseline, set, policy))
            g_ptr_array_add(misses,
                            g_strdup("pods are still pending at \"until\", which is earlier "
                                     "than the baseline's end, so their waits are cut shorter"));
        for (guint i = 0; i < misses->len; i++)
            g_ptr_array_add(gate->unserved,
                            g_strdup_printf("%s: %s", SHOWN(run_set_policy(set, policy)),
                                            (const char *)misses->pdata[i]));
    }
}

static bool compare(struct gate *gate, const struct run_set *baseline, const struct run_set *set,
                    const GArray *tolerances, GError **error)
{
    /* Other seeds or policies are no error when the baseline is being updated. */
    gate->was_compared =
        baseline_compare(baseline, gate->baseline_path, set, tolerances, gate->movements,
                         gate->study->warnings, gate->updates_baseline ? NULL : error);
    if (!gate->was_compared)
        g_array_set_size(gate->movements, 0);
    for (guint i = 0; i < gate->movements->len && !gate->updates_baseline; i++)
        gate->regressions += g_array_index(gate->movements, struct movement, i).kind == MOVED_WORSE;

    double before = mean_of(baseline, 0, "pods.submitted");
    double now = mean_of(set, 0, "pods.submitted");

    /* A trace that was cut short must not pass for an improvement. */
    if (!*error && !gate->updates_baseline && gate_passes(gate) && 2 * now < before)
        return INPUT_FAIL(error, ((struct location){gate->baseline_path, 0}),
                          "has %s and the scenario only %s, so they cannot be compared; if that is "
                          "meant, add --update-baseline",
                          COUNTED((guint64)before, "pod"), COUNTED((guint64)now, ""));
    return !*error;
}

static bool run(struct gate *gate, const struct gate_options *options, GError **error)
{
    const char *stored = gate->baseline_path;
    bool exists = stored && g_file_test(stored, G_FILE_TEST_EXISTS);

    if (stored && !exists && !gate->updates_baseline)
        return INPUT_FAIL(error, ((struct location){stored, 0}),
                          "there is no such baseline; make it with --update-baseline");
    if (!stored && !gate->expectations->len)
        return INPUT_FAIL(error, ((struct location){gate->path, 0}),
                          "there is nothing to check; add lines such as \"expect: "
                          "['pending_seconds.p95 <= 5m']\", or give --baseline");
    if (!refuse_skipped_work(gate->scenario, error))
        return false;

    g_autoptr(GArray) tolerances = tolerances_read(gate->scenario, options->tolerances, error);
    g_autoptr(RunSet) baseline = tolerances && exists ? baseline_read(stored, error) : NULL;
    struct run_spec spec = {.scenario = gate->scenario,
                            .seeds = options->seeds,
                            .policy = ALL_POLICIES,
                            .workers = options->workers};

    if (tolerances && exists && !baseline && gate->updates_baseline)
        g_prefix_error(error, "only a result is updated; delete this file to make it anew. ");
    if (baseline && !options->seeds_are_given)
        spec.seeds = (struct seeds){run_at(baseline->runs, 0)->seed, run_set_seeds(baseline)};

    gate->study = *error ? NULL : study_replay(&spec, error);
    if (!gate->study)
        return false;
    arena_own(options->arena, gate->study, (GDestroyNotify)study_destroy);

    const struct run_set *set = gate->study->sets->pdata[0];

    if (mean_of(set, 0, "pods.submitted") == 0)
        return INPUT_FAIL(error, ((struct location){gate->path, 0}),
                          "no pod is submitted, so there is nothing to check");

    struct phrase hidden = find_hidden_miss(gate->expectations, set);

    if (*hidden.text)
        input_warn(gate->study->warnings, (struct location){0}, "%s", hidden.text);
    evaluate_lines(gate, set);
    list_unserved(gate, baseline, set);
    return expectations_verify(gate->expectations, set, error) &&
           (!baseline || compare(gate, baseline, set, tolerances, error));
}

struct gate *gate_run(const char *path, const char *baseline_path,
                      const struct gate_options *options, GError **error)
{
    struct arena *arena = options->arena;
    struct gate *gate = ARENA_NEW(arena, struct gate, 1);

    *gate = (struct gate){.path = path,
                          .baseline_path = arena_text(arena, baseline_path),
                          .updates_baseline = options->updates_baseline,
                          .scenario = scenario_load(path, &options->scenario, error),
                          .unserved = arena_list(arena, g_free),
                          .lines = arena_array(arena, sizeof(struct checked_line)),
                          .movements = arena_array(arena, sizeof(struct movement))};
    arena_own(arena, gate->scenario, (GDestroyNotify)scenario_destroy);
    gate->expectations = gate->scenario ? expectations_read(gate->scenario, error) : NULL;
    return gate->expectations && run(gate, options, error) ? gate : NULL;
}

bool gate_passes(const struct gate *gate)
{
    return !gate->missed_lines && !gate->regressions && !gate->unserved->len;
}

bool gates_pass(const GPtrArray *gates)
{
    for (guint i = 0; i < gates->len; i++)
        if (!gate_passes(gates->pdata[i]))
            return false;
    return true;
}
