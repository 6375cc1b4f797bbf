/* Kueue's scheduler on random set-ups: against its naive twin, and against what must always hold.
 */
#include "policies/tests/testing.h"
#include "sim/kueue/shortfall.h"
#include "sim/tests/naive_kueue.h"
#include "sim/tests/naive_quota.h"

#define MOST_CALLS 2000 /* At one instant. */

struct real {
    struct quota_setup *setup;
    struct kueue *kueue;
    bool admits_one;
    bool checks_books;
};

/* For a longer search by hand. */
static uint32_t seeds(uint32_t usual)
{
    const char *factor = g_getenv("MIGSIM_MORE_SEEDS");

    return usual * (factor ? (uint32_t)g_ascii_strtoull(factor, NULL, 10) : 1);
}

static void submit(void *state, struct trial_workload *workload)
{
    workload->handle =
        kueue_submit(((struct real *)state)->kueue,
                     &(struct workload_identity){workload->spec, workload->arrival_ms, "w",
                                                 workload->number, workload});
}

static void finish(void *state, struct trial_workload *workload)
{
    kueue_finish(((struct real *)state)->kueue, workload->handle);
}

static void add_usage(struct naive_tree *tree, const struct trial_workload *workload)
{
    const struct workload_spec *spec = workload->spec;

    for (uint32_t s = 0; s < spec->set_count; s++)
        for (uint32_t r = 0; r < spec->sets[s].request_count; r++) {
            struct quota_amount request = spec->sets[s].requests[r];
            uint32_t flavor = workload->flavors[s][request.index == 2];

            assert_in_range(flavor, 0, SETUP_FLAVORS - 1);
            assert_false(spec->sets[s].barred_flavors[flavor]);
            tree->admitted[spec->queue].of[PAIR(flavor, request.index)] += request.amount;
        }
}

/* The books are those of the admitted workloads, and no limit is passed. */
static void check_books(const struct real *real)
{
    g_autofree struct naive_tree *tree = g_new0(struct naive_tree, 1);
    g_autoptr(GString) reason = g_string_new(NULL);

    naive_tree_init(tree, &real->setup->quotas);
    for (uint32_t w = 0; w < real->setup->workload_count; w++) {
        const struct trial_workload *workload = &real->setup->workloads[w];

        if (workload->is_admitted) {
            add_usage(tree, workload);
        } else if (workload->handle && !workload->is_gone) {
            kueue_describe_wait(real->kueue, workload->handle, g_string_truncate(reason, 0));
            assert_true(reason->len > 0);
        }
    }
    for (uint32_t node = 0; node < tree->quotas->nodes->len; node++)
        FOR_EACH_PAIR(pair) {
            struct quota_balance balance =
                kueue_balance(real->kueue, node, pair / SETUP_RESOURCES, pair % SETUP_RESOURCES);

            assert_int_equal(balance.used, naive_used(tree, node, pair));
            assert_int_equal(balance.available, naive_available(tree, node, pair));
            assert_true(balance.used <= naive_most(tree, node, pair));
        }
}

static void follow(struct real *real, const struct kueue_decision *decision, int64_t now_ms)
{
    struct trial_workload *workload = decision->tag;

    assert_int_equal(workload->is_admitted, decision->preemptor != NULL);
    if (decision->preemptor) {
        trial_evict(real->setup, workload, decision->preemptor, now_ms);
        kueue_requeue(real->kueue, workload->handle, workload->spec, workload->arrival_ms);
        return;
    }
    for (uint32_t set = 0; set < SETUP_SETS; set++)
        for (uint32_t group = 0; group < SETUP_GROUPS; group++)
            workload->flavors[set][group] = kueue_flavor(workload->handle, set, group);
    trial_admit(workload, now_ms);
}

static bool settle(void *state, int64_t now_ms)
{
    struct real *real = state;
    const struct kueue_decision *decisions;
    size_t count;

    for (int calls = 0; (count = kueue_schedule(real->kueue, now_ms, real->admits_one, &decisions));
         calls++) {
        unsigned admissions = 0;

        for (size_t i = 0; i < count; i++) {
            follow(real, &decisions[i], now_ms);
            admissions += !decisions[i].preemptor;
        }
        assert_true(!real->admits_one || admissions <= 1);
        if (calls == MOST_CALLS)
            return false;
    }
    assert_false(kueue_has_work(real->kueue));
    if (real->checks_books)
        check_books(real);
    return true;
}

/* The time of its first loop, or NO_LIMIT. */
static int64_t play_real(struct real real, int64_t until_ms)
{
    static const struct trial_scheduler scheduler = {submit, finish, settle};
    const GArray *loops;
    int64_t first_ms;

    real.kueue = kueue_create(&real.setup->quotas);
    assert_int_equal(play_setup(real.setup, &scheduler, &real, until_ms), NO_LIMIT);
    loops = kueue_loops(real.kueue);
    first_ms = loops->len ? g_array_index(loops, struct preemption_loop, 0).first_ms : NO_LIMIT;
    kueue_destroy(real.kueue);
    return first_ms;
}

static struct setup_style style_of(uint32_t seed)
{
    return (struct setup_style){seed & 1, seed & 2, true, seed % 3 ? 30 : 60};
}

/* Up to the instant at which the twin goes round for ever, which must be that of the first loop. */
static unsigned compare_with_twin(uint32_t seed)
{
    g_autoptr(QuotaSetup) naive = quota_setup_create(seed, style_of(seed));
    g_autoptr(QuotaSetup) fast = quota_setup_create(seed, style_of(seed));
    int64_t endless_ms = play_setup(naive, &naive_kueue, naive_kueue_create(naive), NO_LIMIT);
    int64_t loop_ms = play_real((struct real){.setup = fast}, NO_LIMIT);

    if (loop_ms != endless_ms)
        fail_msg("seed %u: a loop at %" G_GINT64_FORMAT
                 ", but the twin has one at %" G_GINT64_FORMAT,
                 seed, loop_ms, endless_ms);
    if (endless_ms != NO_LIMIT) {
        quota_setup_destroy(naive);
        quota_setup_destroy(fast);
        naive = quota_setup_create(seed, style_of(seed));
        fast = quota_setup_create(seed, style_of(seed));
        play_setup(naive, &naive_kueue, naive_kueue_create(naive), endless_ms);
        play_real((struct real){.setup = fast}, endless_ms);
    }
    for (uint32_t w = 0; w < fast->workload_count; w++)
        if (fast->workloads[w].history != naive->workloads[w].history)
            fail_msg("seed %u: workload %u fares differently", seed, w);
    return fast->evictions;
}

static void it_decides_like_its_naive_twin(void **state)
{
    unsigned evictions = 0;

    (void)state;
    for (uint32_t seed = 0; seed < seeds(60); seed++)
        evictions += compare_with_twin(seed);
    assert_true(evictions > 100);
}

static void it_ends_and_keeps_within_the_quotas(void **state)
{
    (void)state;
    for (uint32_t seed = 0; seed < seeds(16); seed++) {
        g_autoptr(QuotaSetup) setup = quota_setup_create(seed, style_of(seed));

        play_real((struct real){setup, NULL, seed & 4, true}, NO_LIMIT);
    }
}

/* One set-up in `one_tree_in` has a tree of cohorts; with 0, none. */
static double percent_with_loops(bool is_fair, uint32_t one_tree_in)
{
    uint32_t count = seeds(300);
    unsigned looping = 0;

    for (uint32_t seed = 0; seed < count; seed++) {
        bool has_levels = one_tree_in && seed % one_tree_in == 0;
        g_autoptr(QuotaSetup) setup =
            quota_setup_create(seed, (struct setup_style){is_fair, has_levels, false, 24});

        looping += play_real((struct real){.setup = setup}, NO_LIMIT) != NO_LIMIT;
    }
    print_message("loops in %.1f%%\n", 100.0 * looping / count);
    return 100.0 * looping / count;
}

/* Kueue itself had loops in 1%, 3% and 8% of other random set-ups of about this size. */
static void loops_are_about_as_common_as_in_kueue(void **state)
{
    double flat = percent_with_loops(false, 0);
    double tree = percent_with_loops(false, 1);
    double fair = percent_with_loops(true, 2);

    (void)state;
    assert_true(flat > 0 && flat < 4);
    assert_true(tree > 1 && tree < 9);
    assert_true(fair > 3 && fair < 24);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_decides_like_its_naive_twin),
        cmocka_unit_test(it_ends_and_keeps_within_the_quotas),
        cmocka_unit_test(loops_are_about_as_common_as_in_kueue),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
