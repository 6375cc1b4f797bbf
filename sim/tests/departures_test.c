/* The departure queue against a plain list, over times of every magnitude. */
#include "policies/tests/testing.h"
#include "sim/engine/departures.h"

#define PODS 3000
#define GONE INT64_MAX

static void pods_leave_in_order_with_what_they_held(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    struct departures *queue = departures_create();
    g_autofree int64_t *due_ms = g_new0(int64_t, PODS);
    int64_t now_ms = 0;
    uint32_t added = 0;

    (void)state;
    for (uint32_t left = 0; left < PODS;) {
        int64_t earliest_ms = GONE;
        struct departure next;

        for (uint32_t pod = 0; pod < added; pod++)
            earliest_ms = MIN(earliest_ms, due_ms[pod]);
        assert_int_equal(departures_next_ms(queue), earliest_ms);
        if (added < PODS && (earliest_ms == GONE || g_rand_int_range(random, 0, 5) < 3)) {
            struct mig_device devices[2] = {{.gpu = (uint16_t)added}, {.gpu = (uint16_t)added}};
            int64_t span_ms = (int64_t)g_rand_int(random) << 8;

            due_ms[added] = now_ms + (span_ms >> g_rand_int_range(random, 0, 44));
            departures_add(
                queue, &(struct departure){due_ms[added], added, 0, {added, added % 3, devices}});
            added++;
            continue;
        }
        assert_false(departures_take_due(queue, earliest_ms - 1, &next));
        assert_true(departures_take_due(queue, now_ms = earliest_ms, &next));
        assert_int_equal(due_ms[next.pod], now_ms);
        assert_int_equal(next.held.device_count, next.pod % 3);
        for (uint32_t i = 0; i < next.held.device_count; i++)
            assert_int_equal(next.held.devices[i].gpu, next.pod);
        due_ms[next.pod] = GONE;
        left++;
    }
    departures_destroy(queue);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pods_leave_in_order_with_what_they_held),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
