/* The order of a queue's admitted workloads, as they come and go at random. */
#include "sim/kueue/admitted.h"

#include "policies/tests/testing.h"

#define WORKLOADS 300
#define PAIRS 3
#define PRIORITIES 2

struct trial {
    GRand *random;
    struct admitted *admitted;
    struct kueue_workload workloads[WORKLOADS];
    struct quota_amount amounts[WORKLOADS];
    int64_t now_ms;
};

static uint32_t draw(const struct trial *trial, int end)
{
    return (uint32_t)g_rand_int_range(trial->random, 0, end);
}

/* Many share a second, and some are as old as a dump's. */
static void come_or_go(struct trial *trial, uint32_t number)
{
    struct kueue_workload *workload = &trial->workloads[number];

    if (workload->state == WORKLOAD_ADMITTED) {
        admitted_count(trial->admitted, workload, -1);
        admitted_remove(trial->admitted, workload);
        workload->state = WORKLOAD_OUTSIDE;
        return;
    }
    trial->now_ms += draw(trial, 400);
    trial->amounts[number] = (struct quota_amount){draw(trial, PAIRS), draw(trial, 4)};
    *workload = (struct kueue_workload){.key.priority = (int32_t)draw(trial, PRIORITIES),
                                        .state = WORKLOAD_ADMITTED,
                                        .admitted_ms = trial->now_ms -
                                                       (draw(trial, 100) ? 0 : draw(trial, 100000)),
                                        .usage = {&trial->amounts[number], 1},
                                        .serial = number};
    admitted_add(trial->admitted, workload);
    admitted_count(trial->admitted, workload, 1);
}

static void check_pair(const struct trial *trial, uint32_t pair)
{
    struct usage pairs = {&(struct quota_amount){pair, 0}, 1};
    const struct kueue_workload *last = NULL;
    int64_t unlisted = 0;

    for (size_t i = 0; i < WORKLOADS; i++)
        if (trial->workloads[i].state == WORKLOAD_ADMITTED)
            unlisted += usage_of(trial->workloads[i].usage, pair);
    for (uint32_t i = 0; i < trial->admitted->tier_count; i++) {
        struct tier *tier = trial->admitted->tiers[i];

        unlisted -= tier->held[pair];

        int64_t held = tier->held[pair];

        for (const struct kueue_workload *each = admitted_first(trial->admitted, tier, pairs); each;
             last = each, each = admitted_next(trial->admitted, each, pairs)) {
            assert_true(!last || workload_goes_first(last, each));
            assert_true(each->state == WORKLOAD_ADMITTED && usage_of(each->usage, pair) > 0);
            held -= usage_of(each->usage, pair);
        }
        assert_int_equal(held, 0);
    }
    assert_int_equal(unlisted, 0);
}

static void all_holders_of_a_pair_are_listed_in_order(void **state)
{
    (void)state;
    for (guint32 seed = 1; seed <= 20; seed++) {
        g_autoptr(Arena) arena = arena_create();
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        struct trial *trial = ARENA_MAKE(arena, struct trial, .random = random,
                                         .admitted = admitted_create(arena, PAIRS));

        for (int step = 0; step < 5000; step++) {
            come_or_go(trial, draw(trial, seed % 2 ? WORKLOADS : 5));
            if (!draw(trial, 5 * (int)seed))
                check_pair(trial, draw(trial, PAIRS));
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(all_holders_of_a_pair_are_listed_in_order)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
