#include "bench/report/quota_table.h"

#include "bench/study/estimate.h"

#define MOST_ROWS 20
#define ROUNDING 1e-3

struct row {
    const char *team;
    double waited_s; /* For quota. */
};

static struct estimate of_team(const struct run_set *set, const char *team, const char *path)
{
    return estimate_of(set, run_set_reference(set),
                       (struct figure){figure_named(path).metric, team, .breakdown = BY_TEAM});
}

static struct phrase phrase_cell(const struct run_set *set, const char *team, const char *path)
{
    struct estimate estimate = of_team(set, team, path);

    return estimate.seeds ? phrase_amount(figure_named(path).metric->unit, estimate.mean)
                          : phrase_printf("-");
}

static int longest_wait_first(const void *a, const void *b)
{
    return THREE_WAY(((const struct row *)b)->waited_s, ((const struct row *)a)->waited_s);
}

static GArray *rows_of(const struct run_set *set)
{
    g_autoptr(GPtrArray) teams = run_set_keys(set, BY_TEAM);
    GArray *rows = g_array_new(false, false, sizeof(struct row));

    for (guint i = 0; i < teams->len; i++) {
        struct row row = {teams->pdata[i],
                          of_team(set, teams->pdata[i], "pending_by_cause.quota").mean};

        if (run_set_has_quota(set, row.team))
            g_array_append_val(rows, row);
    }
    if (rows->len > MOST_ROWS)
        g_array_sort(rows, longest_wait_first);
    return rows;
}

static void add_row(struct text_table *table, const struct run_set *set, struct row row)
{
    double total_s = of_team(set, row.team, "pending_seconds.total").mean;

    text_table_cell(table, "%s", SHOWN(row.team));
    text_table_cell(table, "%s%s", of_team(set, row.team, "quota.shared_gpus").mean > 0 ? "*" : "",
                    phrase_cell(set, row.team, "quota.gpus").text);
    for (const char *const *path =
             KEYS("quota.mean_gpus", "quota.peak_gpus", "quota.borrowed_gpu_hours",
                  "quota.lent_gpu_hours", "quota.lost_gpu_hours", "quota.preempted");
         *path; path++)
        text_table_cell(table, "%s", phrase_cell(set, row.team, *path).text);
    text_table_row(
        table, KEYS(total_s > 0 ? phrase_amount(UNIT_SHARE, row.waited_s / total_s).text : "-"));
}

void quotas_describe(const struct run_set *set, struct page *page)
{
    if (!run_set_has_quota(set, NULL))
        return;

    g_autoptr(GArray) rows = rows_of(set);
    struct text_table *table = text_table_create(1);
    double lent_by_cohorts = mean_of(set, run_set_reference(set), "quota.lent_gpu_hours");

    text_table_row(table, KEYS("GPUs by team", "quota", "mean use", "peak", "borrowed", "lent",
                               "lost", "pods preempted", "wait due to quota"));
    for (guint i = 0; i < rows->len; i++) {
        struct row row = g_array_index(rows, struct row, i);

        lent_by_cohorts -= of_team(set, row.team, "quota.lent_gpu_hours").mean;
        if (i < MOST_ROWS)
            add_row(table, set, row);
    }
    page_table(page, table);
    page_paragraph(
        page, "Borrowed, lent and lost to preemption are in GPU hours%s.%s%s%s",
        set->policies > 1
            ? FORMATTED("; all is under %s", SHOWN(run_set_policy(set, run_set_reference(set))))
            : "",
        lent_by_cohorts > ROUNDING
            ? FORMATTED(" Cohorts lent %s of their own.", phrase_mean_count(lent_by_cohorts).text)
            : "",
        mean_of(set, run_set_reference(set), "quota.shared_gpus") > 0
            ? " A quota with * is shared with other teams."
            : "",
        rows->len > MOST_ROWS
            ? FORMATTED(" These are the %d of %s that wait longest for quota; the JSON and "
                        "by_team.csv have all.",
                        MOST_ROWS, COUNTED(rows->len, "team"))
            : "");
}
