#include "cli/breakdown_tables.h"

#include <stdio.h>

#include "cli/command.h"
#include "sim/results/result.h"
#include "traces/input/field.h"

enum {
    COUNTS = 7,
    MOST_ROWS = CAUSES
};

/* Means over the seeds. */
struct column {
    const char *policy;
    double values[MOST_ROWS];
    double sum;
};

typedef void values_f(const struct run_result *run, double *values);
typedef struct phrase cell_f(const struct column *column, size_t row);

static void causes_of(const struct run_result *run, double *values)
{
    for (enum cause cause = 0; cause < CAUSES; cause++)
        values[cause] = run->pods.by_cause_s[cause];
}

static struct phrase cause_cell(const struct column *column, size_t row)
{
    double percent = 100 * column->values[row] / column->sum;

    return percent < 0.05 ? phrase_printf("<0.1%%") : phrase_printf("%.1f%%", percent);
}

static void disruptions_of(const struct run_result *run, double *values)
{
    const struct disruption *own = &run->disruption;
    const uint64_t counts[COUNTS] = {own->preempted, own->evicted,           own->lost,
                                     own->deleted,   own->deadline_exceeded, own->timed_out,
                                     own->recreated};

    for (size_t row = 0; row < COUNTS; row++)
        values[row] = (double)counts[row];
    values[COUNTS] = own->down_ms / 1000;
    values[COUNTS + 1] = own->gpu_ms_lost / 1000;
}

static struct phrase disruption_cell(const struct column *column, size_t row)
{
    return row < COUNTS ? phrase_mean_count(column->values[row]) : phrase_time(column->values[row]);
}

static struct column *measure(const GArray *runs, guint policy_count, values_f *values_of)
{
    struct column *columns = g_new0(struct column, policy_count);

    for (guint i = 0; i < runs->len; i++) {
        struct column *column = &columns[i % policy_count];
        double values[MOST_ROWS] = {0};

        column->policy = g_array_index(runs, struct run_result, i).policy;
        values_of(&g_array_index(runs, struct run_result, i), values);
        for (size_t row = 0; row < MOST_ROWS; row++) {
            column->values[row] += values[row] * policy_count / runs->len;
            column->sum += values[row] * policy_count / runs->len;
        }
    }
    return columns;
}

/* Of all policies; `row` may be MOST_ROWS for any. */
static bool has_any(const struct column *columns, guint count, size_t row)
{
    for (guint i = 0; i < count; i++)
        if ((row < MOST_ROWS ? columns[i].values[row] : columns[i].sum) > 0)
            return true;
    return false;
}

static void print(const char *title, const char *const *names, const struct column *columns,
                  guint count, cell_f *cell)
{
    if (!has_any(columns, count, MOST_ROWS))
        return;

    struct text_table *table = text_table_create(1);

    text_table_cell(table, "%s", title);
    for (guint i = 0; i < count; i++)
        text_table_cell(table, "%s", SHOWN(columns[i].policy));
    text_table_end_row(table);
    for (size_t row = 0; row < MOST_ROWS; row++) {
        if (!has_any(columns, count, row))
            continue;
        text_table_cell(table, "%s", names[row]);
        for (guint i = 0; i < count; i++)
            text_table_cell(table, "%s",
                            columns[i].values[row] > 0 ? cell(&columns[i], row).text : "-");
        text_table_end_row(table);
    }
    putchar('\n');
    print_table(table);
}

void breakdown_tables_print(const GArray *runs, guint policy_count)
{
    static const char *const disruption_names[MOST_ROWS] = {"pods preempted",
                                                            "pods evicted",
                                                            "pods lost",
                                                            "pods deleted",
                                                            "pods past their deadline",
                                                            "pods timed out",
                                                            "pods recreated",
                                                            "their time down",
                                                            "GPU time lost"};
    g_autofree struct column *causes = measure(runs, policy_count, causes_of);
    g_autofree struct column *disruptions = measure(runs, policy_count, disruptions_of);

    print("pending time by cause", cause_names, causes, policy_count, cause_cell);
    print("disruption", disruption_names, disruptions, policy_count, disruption_cell);
}
