/* The departure queue against a plain list, over times of every magnitude. */
#include "policies/tests/testing.h"
#include "sim/engine/departures.h"
#include "sim/engine/state.h"

#define PODS 2000
#define GONE INT64_MAX

struct preview {
    int64_t last_ms;
    uint32_t count;
};

static bool see_in_order(void *data, struct pod_record *pod)
{
    struct preview *preview = data;

    assert_true(pod->ends_ms >= preview->last_ms);
    *preview = (struct preview){pod->ends_ms, preview->count + 1};
    return true;
}

static void pods_leave_in_order_unless_cancelled(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    struct departures *queue = departures_create();
    g_autofree struct pod_record *pods = g_new0(struct pod_record, PODS);
    int64_t now_ms = 0;
    uint32_t added = 0;

    (void)state;
    for (uint32_t left = 0; left < PODS;) {
        int64_t earliest_ms = GONE;

        for (uint32_t pod = 0; pod < added; pod++)
            earliest_ms = MIN(earliest_ms, pods[pod].ends_ms);
        assert_int_equal(departures_next_ms(queue), earliest_ms);
        if (added < PODS && (earliest_ms == GONE || g_rand_int_range(random, 0, 5) < 3)) {
            int64_t span_ms = (int64_t)g_rand_int(random) << 8;

            pods[added].ends_ms = now_ms + (span_ms >> g_rand_int_range(random, 0, 44));
            departures_add(queue, &pods[added]);
            added++;
            continue;
        }

        struct pod_record *pod = &pods[g_rand_int_range(random, 0, (gint32)added)];

        if (pod->ends_ms != GONE && g_rand_int_range(random, 0, 4)) {
            pod->ends_ms = now_ms + (pod->ends_ms - now_ms) * g_rand_int_range(random, 0, 9) / 4;
            departures_move(queue, pod);
            continue;
        }
        if (left > PODS / 2 && left % 100 == 0) {
            struct preview preview = {now_ms, 0};

            departures_preview(queue, see_in_order, &preview);
            assert_int_equal(preview.count, added - left);
        }
        if (pod->ends_ms != GONE && g_rand_boolean(random)) {
            departures_cancel(queue, pod);
        } else {
            assert_null(departures_take_due(queue, earliest_ms - 1));
            pod = departures_take_due(queue, now_ms = earliest_ms);
            assert_int_equal(pod->ends_ms, now_ms);
        }
        pod->ends_ms = GONE;
        left++;
    }
    departures_destroy(queue);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pods_leave_in_order_unless_cancelled),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
