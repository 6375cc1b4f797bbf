#include "bench/gate/unserved.h"

#include "traces/pods/intake.h"

enum kind {
    NEVER_FIT,
    REJECTED,
    ABANDONED,
    WAITING_FOR_EVER,
    STILL_DOWN,
    AFTER_UNTIL,
    KINDS
};

static const struct {
    const char *fate;
    const char *figures[2]; /* A line on either speaks of them. */
} kinds[KINDS] = {
    [NEVER_FIT] = {"can never fit", {"pods.never_fit"}},
    [REJECTED] = {"would be rejected", {"pods.rejected"}},
    [ABANDONED] = {"would end without having started", {"pods.abandoned", "disruption.timed_out"}},
    [WAITING_FOR_EVER] = {"would wait for ever", {"pods.still_pending", "queue.waits_for_ever"}},
    [STILL_DOWN] = {"would not start again", {"disruption.still_down"}},
    [AFTER_UNTIL] = {"would arrive after \"until\"", {"pods.submitted"}},
};

static uint64_t count_of(enum kind kind, const struct run_result *run,
                         const struct pod_figures *pods)
{
    bool are_all = pods == &run->pods;

    switch (kind) {
    case NEVER_FIT:
        return pods->never_fit;
    case REJECTED:
        return run->fill_curve ? 0 : pods->rejected; /* A fill is meant to overflow. */
    case ABANDONED:
        return pods->abandoned;
    case WAITING_FOR_EVER:
        return run->waits_for_ever ? pods->still_pending + are_all * run->pending_from_warmup : 0;
    case STILL_DOWN:
        return are_all * run->disruption.still_down;
    default:
        return are_all * run->pods_after_end;
    }
}

static bool speaks_of(const struct expectation *line, enum kind kind, const struct run_result *run)
{
    struct phrase path = figure_path((struct figure){.metric = line->figure.metric});

    /* A line on time-outs says nothing of pods that were deleted or lost while they waited. */
    return expectation_applies(line, run->policy) &&
           (g_str_equal(path.text, kinds[kind].figures[0]) ||
            (g_strcmp0(path.text, kinds[kind].figures[1]) == 0 &&
             (kind != ABANDONED || run->disruption.timed_out >= run->pods.abandoned)));
}

/* A line about one resource, team or size allows only for the pods under that key. */
static bool are_allowed(const GArray *expectations, enum kind kind, const struct run_result *run,
                        const struct pod_figures *pods)
{
    g_autoptr(GHashTable) counted = g_hash_table_new(NULL, NULL);
    uint64_t allowed[BREAKDOWNS] = {0};

    for (guint i = 0; i < expectations->len; i++) {
        const struct expectation *line = expectation_at(expectations, i);

        if (!speaks_of(line, kind, run))
            continue;
        if (!line->figure.key || expectation_is_for_each(line))
            return true;

        enum breakdown breakdown = line->figure.breakdown;
        const struct pod_figures *own = run_pods_by(run, breakdown, line->figure.key);

        if (own && g_hash_table_add(counted, (gpointer)own))
            allowed[breakdown] += count_of(kind, run, own);
        if (own == pods || allowed[breakdown] >= count_of(kind, run, &run->pods))
            return true;
    }
    return false;
}

static uint64_t count_not_allowed(const GArray *expectations, enum kind kind,
                                  const struct run_result *run, const struct pod_figures *pods)
{
    uint64_t count = count_of(kind, run, pods);

    return count && !are_allowed(expectations, kind, run, pods) ? count : 0;
}

struct phrase unserved_among(const GArray *expectations, const struct run_result *run,
                             const struct pod_figures *pods)
{
    for (enum kind kind = 0; kind < KINDS; kind++) {
        uint64_t count = count_not_allowed(expectations, kind, run, pods);

        if (count)
            return phrase_printf("%s %s", COUNTED(count, "pod"), kinds[kind].fate);
    }
    return (struct phrase){""};
}

void find_unserved(const GArray *expectations, const struct point *point, guint policy,
                   GPtrArray *misses)
{
    for (enum kind kind = 0; kind < KINDS; kind++) {
        const struct run_result *worst = NULL;
        uint64_t most = 0;

        for (guint seed = 0; seed < point_seeds(point); seed++) {
            const struct run_result *run = point_run_of(point, policy, seed);
            uint64_t count = count_not_allowed(expectations, kind, run, &run->pods);

            worst = count > most ? run : worst;
            most = MAX(most, count);
        }
        if (!worst)
            continue;

        const char *example = kind == NEVER_FIT  ? worst->never_fit_example
                              : kind == REJECTED ? worst->rejected_example
                                                 : NULL;

        g_ptr_array_add(misses,
                        g_strdup_printf("%s %s, and no line speaks of %s%s%s", COUNTED(most, "pod"),
                                        kinds[kind].fate, kinds[kind].figures[0],
                                        example ? "; first " : "", example ? example : ""));
    }
}

bool refuse_skipped_work(const struct scenario *scenario, GError **error)
{
    const GPtrArray *intakes = scenario->loader->intakes;

    for (guint i = 0; i < intakes->len; i++) {
        const struct intake *intake = intakes->pdata[i];

        if (!intake->skipped_work)
            continue;

        g_autofree char *account = intake_describe(intake);
        g_autofree char *problem = g_strconcat(
            "some work was skipped, so the rest cannot pass for the whole. ", account, NULL);

        if (!loader_refuse_unless_ignored(scenario->loader, (struct location){0}, "skipped",
                                          problem, "only the pods that were replayed are judged",
                                          error))
            return false;
    }
    return true;
}
