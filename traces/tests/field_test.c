/* Quantities, times and dates. */
#include "policies/tests/testing.h"
#include "traces/input/field.h"
#include "traces/input/timestamp.h"

#define REFUSED INT64_C(-1)

struct example {
    const char *text;
    int64_t value;
};

static void check(bool (*read)(struct field, int64_t *, GError **), const struct example *example)
{
    for (; example->text; example++) {
        g_autoptr(GError) error = NULL;
        int64_t value = 0;

        if (!read((struct field){"it", example->text, {"file", 7}}, &value, &error)) {
            value = REFUSED;
            assert_contains(error->message, "file:7: it is");
        }
        if (value != example->value)
            fail_msg("\"%s\" gave %" G_GINT64_FORMAT, example->text, value);
    }
}

static void quantities_follow_kubernetes(void **state)
{
    (void)state;
    check(field_quantity, (struct example[]){{"1.5Gi", 1610612736},
                                             {"2e9", 2000000000},
                                             {"1k", 1000},
                                             {"8G", 8000000000},
                                             {"1Ti", 1099511627776},
                                             {"8 GiB", 8589934592},
                                             {"8gi", 8589934592},
                                             {"1500m", 2},
                                             {"0", 0},
                                             {"8GB", REFUSED},
                                             {"-1", REFUSED},
                                             {"2Pi", REFUSED},
                                             {"1e999999999999", REFUSED},
                                             {"nan", REFUSED},
                                             {"", REFUSED},
                                             {0}});
    check(field_cpu_milli,
          (struct example[]){
              {"500m", 500}, {"0.1", 100}, {"32", 32000}, {"0.0001", 1}, {"four", REFUSED}, {0}});
    check(field_millionths,
          (struct example[]){
              {"0.46", 460000}, {"0.16666667", 166666}, {"1e-9", 1}, {"2.0", 2000000}, {0}});
}

static void times_are_read_to_the_nearest_millisecond(void **state)
{
    (void)state;
    check(field_time_ms, (struct example[]){{"90", 90000},
                                            {"12.5", 12500},
                                            {"0.0005", 1},
                                            {"0.0004", 0},
                                            {"1e3", 1000000},
                                            {"90s", 90000},
                                            {"1h30m", 5400000},
                                            {"1H 30M", 5400000},
                                            {"2d", 172800000},
                                            {"250ms", 250},
                                            {"1.5 hours", 5400000},
                                            {"01:30:00", 5400000},
                                            {"1-00:00:01", 86401000},
                                            {"0", 0},
                                            {"-0", 0},
                                            {"-5", REFUSED},
                                            {"1h-5m", REFUSED},
                                            {"1h30", REFUSED},
                                            {"30m1h", REFUSED},
                                            {"1:30", REFUSED},
                                            {"0:99:00", REFUSED},
                                            {"soon", REFUSED},
                                            {"inf", REFUSED},
                                            {"1e30", REFUSED},
                                            {"", REFUSED},
                                            {0}});
}

static void written_seconds_read_back_exactly(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GString) text = g_string_new(NULL);

    (void)state;
    for (const int64_t *ms = (int64_t[]){0, 7, 12500, 100000, REFUSED}; *ms != REFUSED; ms++) {
        append_seconds(text, *ms);
        g_string_append_c(text, ' ');
    }
    assert_string_equal(text->str, "0 0.007 12.5 100 ");
    for (int i = 0; i < 2000; i++) {
        int64_t ms = (int64_t)g_rand_int(random) << 12 >> g_rand_int_range(random, 0, 44);

        append_seconds(g_string_truncate(text, 0), ms);
        check(field_time_ms, (struct example[]){{text->str, ms}, {0}});
    }
}

static void one_instant_has_many_spellings(void **state)
{
    /* 20,513 days after 1970 began, and 14.5 hours. */
    const int64_t expected_ms = (INT64_C(20513) * 86400 + 52200) * 1000;
    struct timestamp date;

    (void)state;
    for (const char *const *text =
             (const char *[]){"2026-03-01T14:30:00Z", "2026-03-01 14:30", "2026/3/1 14:30:00.000",
                              "2026-03-01T15:30:00+01:00", "2026-03-01 09:30:00 -0500",
                              "2026-03-01 14:30:00 +0000 UTC", "01.03.2026 15:30 CET",
                              "1 Mar 2026 14:30", "March 1, 2026 2:30 PM",
                              "Sun, 01 Mar 2026 14:30:00 GMT", "01-MAR-2026 14:30",
                              "Sun Mar  1 14:30:00 UTC 2026", "20260301T143000Z",
                              "Mar 1, 2026 @ 14:30:00.000", NULL};
         *text; text++) {
        if (!timestamp_parse(*text, &date) || date.day_first_ms != expected_ms ||
            date.month_first_ms != expected_ms)
            fail_msg("misread \"%s\"", *text);
    }
    for (const char *const *text =
             (const char *[]){"2026-02-30", "2026-03-01 25:00", "03/04/26", "2026-03-01 14:30 CST",
                              "2026", "1h30m", "1,234,5678", "46095.5", NULL};
         *text; text++)
        if (timestamp_parse(*text, &date))
            fail_msg("accepted \"%s\"", *text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(quantities_follow_kubernetes),
        cmocka_unit_test(times_are_read_to_the_nearest_millisecond),
        cmocka_unit_test(written_seconds_read_back_exactly),
        cmocka_unit_test(one_instant_has_many_spellings),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
