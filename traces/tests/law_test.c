/* The law of speed against published measurements. docs/speed.md quotes these errors. */
#include "traces/speed/law.h"

#include <gsl/gsl_sort_double.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>

#include "traces/speed/models.h"
#include "traces/tests/files.h"

#define MEASUREMENTS SHARED_DIR "/reference/speeds.csv"
#define FIT_STEPS 600

struct row {
    const char *source;
    const char *gpu;
    const char *workload; /* With its source. */
    const char *sharing;
    struct device_kind device; /* Without a model unless it is an instance. */
    double pods;
    double speed;
};

static struct row row_of(char **cells)
{
    const struct mig_model *model = mig_catalogue_find(cells[1]);
    g_autofree char *workload = g_strconcat(cells[0], " ", cells[2], NULL);
    g_autofree char *name = g_strndup(cells[3], strcspn(cells[3], "+"));
    int profile = model ? mig_model_find_profile(model, name) : -1;

    return (struct row){g_intern_string(cells[0]),
                        g_intern_string(cells[1]),
                        g_intern_string(workload),
                        g_intern_string(cells[3] + (profile < 0 ? 0 : strlen(name))),
                        {profile < 0 ? NULL : model, 0, (unsigned)profile},
                        g_ascii_strtod(cells[4], NULL),
                        g_ascii_strtod(cells[5], NULL)};
}

static GArray *read_rows(void)
{
    require_shared_file(MEASUREMENTS);

    g_autofree char *text = read_file(MEASUREMENTS);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    GArray *rows = g_array_new(true, false, sizeof(struct row));

    for (char **line = lines + 1; *line && **line; line++) {
        g_auto(GStrv) cells = g_strsplit(*line, ",", -1);
        struct row row = row_of(cells);

        g_array_append_val(rows, row);
    }
    return rows;
}

#define FOR_EACH_ROW(row, rows)                                                                    \
    for (const struct row *row = (const void *)(rows)->data; (row)->source; (row)++)

static double share_of(const struct row *row)
{
    return compute_share(row->device.model, row->device.profile);
}

static bool is_alone_on_a_slice(const struct row *row)
{
    return row->device.model && !*row->sharing && share_of(row) < 1;
}

static double predicted(const struct row *row, double demand)
{
    return speed_alone(&(struct speed_traits){0}, demand, row->device) *
           factor_side_by_side(share_of(row), demand, row->pods * demand);
}

/* The demand with the least squared error of the logarithm, on the workload's lone rows. */
static double fit(const GArray *rows, const char *workload)
{
    g_autoptr(GArray) own = g_array_new(true, false, sizeof(struct row));
    double least = INFINITY;
    double best = 0;

    FOR_EACH_ROW(row, rows)
    if (row->workload == workload && is_alone_on_a_slice(row))
        g_array_append_vals(own, row, 1);
    for (int step = 0; own->len && step <= FIT_STEPS; step++) {
        double demand = (1 + 6.0 * step / FIT_STEPS) / 7;
        double sum = 0;

        FOR_EACH_ROW(row, own)
        sum += pow(log(predicted(row, demand) / row->speed), 2);
        best = sum < least ? demand : best;
        least = fmin(least, sum);
    }
    return best;
}

/* With a `demand` of 0, each workload's is fitted. */
static GArray *errors_of(const GArray *rows, bool under_mps, double demand)
{
    GArray *errors = g_array_new(false, false, sizeof(double));
    const char *workload = NULL;
    double own = demand;

    FOR_EACH_ROW(row, rows)
    {
        if (under_mps ? !g_str_equal(row->sharing, "+mps") : !is_alone_on_a_slice(row))
            continue;
        if (demand == 0 && row->workload != workload)
            own = fit(rows, workload = row->workload);
        g_array_append_vals(errors, &(double){fabs(predicted(row, own) / row->speed - 1)}, 1);
    }
    gsl_sort((double *)(void *)errors->data, 1, errors->len);
    return errors;
}

static double quantile(const GArray *sorted, double share)
{
    return gsl_stats_quantile_from_sorted_data((double *)(void *)sorted->data, 1, sorted->len,
                                               share);
}

static void alone_on_an_instance(void **state)
{
    g_autoptr(GArray) rows = read_rows();
    g_autoptr(GArray) fitted = errors_of(rows, false, 0);
    g_autoptr(GArray) usual = errors_of(rows, false, DEMAND_ON_INSTANCE);

    (void)state;
    assert_int_equal(fitted->len, 448);
    assert_near(quantile(fitted, 0.5), 0.039, 0.002);
    assert_near(quantile(fitted, 0.9), 0.13, 0.01);
    assert_near(quantile(usual, 0.5), 0.24, 0.01);
    assert_near(quantile(usual, 0.9), 0.62, 0.01);
}

static void side_by_side_under_mps(void **state)
{
    g_autoptr(GArray) rows = read_rows();
    g_autoptr(GArray) errors = errors_of(rows, true, 0);

    (void)state;
    assert_int_equal(errors->len, 1327);
    assert_near(quantile(errors, 0.5), 0.073, 0.002);
    assert_near(quantile(errors, 0.9), 0.29, 0.01);
}

static void taking_turns(void **state)
{
    g_autoptr(GArray) rows = read_rows();
    unsigned seen = 0;

    (void)state;
    FOR_EACH_ROW(row, rows)
    {
        if (g_str_equal(row->sharing, "time-slicing")) {
            assert_near(factor_taking_turns(row->pods) / row->speed, 1, 0.005);
            seen++;
        }
    }
    assert_int_equal(seen, 4);
}

static void a_models_speed_is_the_geometric_mean_of_its_benchmarks(void **state)
{
    static const char *const names[][2] = {{"B200", "B200-180GB"},
                                           {"H200", "H200-141GB"},
                                           {"H100-PCIe", "H100-PCIe-80GB"},
                                           {"A100-80GB-SXM", "A100-SXM4-80GB"},
                                           {"A100-80GB-PCIe", "NVIDIA-A100-80GB-PCIe"},
                                           {"A100-40GB-PCIe", "NVIDIA-A100-PCIE-40GB"}};
    g_autoptr(GArray) rows = read_rows();

    (void)state;
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        double sum = 0;

        FOR_EACH_ROW(row, rows)
        if (g_str_equal(row->source, "lambda") && g_str_equal(row->gpu, names[i][0]))
            sum += log(row->speed);
        assert_near(model_default_speed(mig_catalogue_find(names[i][1]), names[i][1]),
                    exp(sum / 14), 0.005);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(alone_on_an_instance),
        cmocka_unit_test(side_by_side_under_mps),
        cmocka_unit_test(taking_turns),
        cmocka_unit_test(a_models_speed_is_the_geometric_mean_of_its_benchmarks),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
