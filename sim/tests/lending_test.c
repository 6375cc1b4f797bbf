/* The running integrals of loans, against a ledger that works each instant out afresh. */
#include "sim/figures/lending.h"

#include <math.h>

#include "traces/tests/files.h"

#define NODES 9
#define COHORTS 4 /* They come first, and each node's parent is before it. */

struct ledger {
    int parent[NODES];
    double nominal[NODES];
    double limit[NODES];
    double used[NODES];
    double borrowed[NODES];
    double lent[NODES];
};

/* Each queue's lack and each node's idle quota are matched pro rata, from the lowest cohort up. */
static void pass_time(struct ledger *ledger, double ms)
{
    double lack[NODES][NODES] = {0}; /* By the node that it has come up to, and then its owner. */
    double idle[NODES][NODES] = {0};

    for (int node = NODES - 1; node >= 0; node--) {
        double demand = 0;
        double supply = 0;

        lack[node][node] = fmax(ledger->used[node] - ledger->nominal[node], 0);
        idle[node][node] = fmax(ledger->nominal[node] - ledger->used[node], 0);
        for (int i = 0; i < NODES; i++) {
            demand += lack[node][i];
            supply += idle[node][i];
        }

        double matched = fmin(demand, supply);
        double offered = fmin(supply - matched, ledger->limit[node]);

        for (int i = 0; i < NODES; i++) {
            double of_demand = demand > 0 ? lack[node][i] / demand : 0;
            double of_supply = supply > 0 ? idle[node][i] / supply : 0;

            ledger->borrowed[i] += ms * matched * of_demand;
            ledger->lent[i] += ms * matched * of_supply;
            if (node) {
                lack[ledger->parent[node]][i] += (demand - matched) * of_demand;
                idle[ledger->parent[node]][i] += offered * of_supply;
            }
        }
    }
}

static void play_one(GRand *random, double *in_all)
{
    struct ledger ledger = {0};
    struct account accounts[NODES];
    double borrowed[NODES] = {0};
    double mark[NODES] = {0};
    int64_t now_ms = 0;

    for (int i = 0; i < NODES; i++) {
        ledger.parent[i] = i ? g_rand_int_range(random, 0, MIN(i, COHORTS)) : 0;
        ledger.nominal[i] = g_rand_int_range(random, 0, i < COHORTS ? 3 : 9);
        ledger.limit[i] = g_rand_boolean(random) ? HUGE_VAL : g_rand_int_range(random, 0, 5);
        accounts[i] = (struct account){.parent = i ? &accounts[ledger.parent[i]] : NULL,
                                       .lending_limit = ledger.limit[i],
                                       .is_cohort = i < COHORTS};
        account_add(&accounts[i], ledger.nominal[i], 0, 0);
    }
    for (int step = 0; step < 40; step++) {
        int queue = g_rand_int_range(random, COHORTS, NODES);
        int used = g_rand_int_range(random, 0, 12);
        int ms = g_rand_int_range(random, 0, 4);

        pass_time(&ledger, ms);
        account_add(&accounts[queue], 0, used - ledger.used[queue], now_ms += ms);
        borrowed[queue] += ledger.used[queue] * (accounts[queue].borrowed.ms - mark[queue]);
        mark[queue] = accounts[queue].borrowed.ms;
        ledger.used[queue] = used;
    }

    double balance = 0;

    for (int i = 0; i < NODES; i++) {
        account_settle(&accounts[i], now_ms);
        borrowed[i] += ledger.used[i] * (accounts[i].borrowed.ms - mark[i]);
        assert_true(fabs(borrowed[i] - ledger.borrowed[i]) < 1e-9);
        assert_true(fabs(ledger.nominal[i] * accounts[i].lent.ms - ledger.lent[i]) < 1e-9);
        balance += borrowed[i] - ledger.nominal[i] * accounts[i].lent.ms;
        *in_all += borrowed[i];
    }
    assert_true(fabs(balance) < 1e-9);
}

static void loans_balance_and_match_the_plain_ledger_in_random_trees(G_GNUC_UNUSED void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    double in_all = 0;

    for (int i = 0; i < 200; i++)
        play_one(random, &in_all);
    assert_true(in_all > 10000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(loans_balance_and_match_the_plain_ledger_in_random_trees),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
