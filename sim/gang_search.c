/* Seats a gang by trying it out on the cluster, with backtracking. */
#include "sim/gangs.h"

#define MOST_STEPS_BACK 4000

struct search {
    struct testbed *testbed;
    struct seat *seats;
    struct mig_decision *held;
    GHashTable *owned; /* The nodes, plus one, of the seated members that need their own. */
};

static bool ask_the_same(const struct seat *first, const struct seat *second)
{
    const struct mig_pod *a = &first->pod;
    const struct mig_pod *b = &second->pod;

    return a->request == b->request && a->cpu_milli == b->cpu_milli &&
           a->memory_bytes == b->memory_bytes && a->bound == b->bound && a->node == b->node &&
           first->needs_own_node == second->needs_own_node;
}

static bool sit_down(const struct search *search, size_t at, uint32_t from)
{
    struct mig_scheduler *scheduler = testbed_plain_scheduler(search->testbed);
    struct mig_cluster *cluster = search->testbed->cluster;
    struct seat *seat = &search->seats[at];
    struct mig_decision *held = &search->held[at];
    struct mig_pod bound = seat->pod;

    bound.bound = true;
    for (bound.node = mig_cluster_next_fit(cluster, &seat->pod, from); bound.node != MIG_NO_NODE;
         bound.node = mig_cluster_next_fit(cluster, &seat->pod, bound.node + 1)) {
        if (seat->needs_own_node &&
            g_hash_table_contains(search->owned, GUINT_TO_POINTER(bound.node + 1)))
            continue;
        if (mig_scheduler_decide(scheduler, &bound, held) == MIG_OK &&
            mig_cluster_commit(cluster, &bound, held) == MIG_OK) {
            held->devices = g_memdup2(held->devices, held->device_count * sizeof *held->devices);
            seat->node = bound.node;
            if (seat->needs_own_node)
                g_hash_table_add(search->owned, GUINT_TO_POINTER(bound.node + 1));
            return true;
        }
    }
    return false;
}

static void stand_up(const struct search *search, size_t at)
{
    mig_cluster_release(search->testbed->cluster, &search->seats[at].pod, &search->held[at]);
    g_free(search->held[at].devices);
    if (search->seats[at].needs_own_node)
        g_hash_table_remove(search->owned, GUINT_TO_POINTER(search->seats[at].node + 1));
}

/* Where the seats that ask for the same as this one begin. */
static size_t start_of_part(const struct seat *seats, size_t at)
{
    while (at && ask_the_same(&seats[at - 1], &seats[at]))
        at--;
    return at;
}

/* Alike seats take their nodes in rising order. Taking the first that fits is the best that such a
 * part can do for itself, so if it fails, only moving an earlier part can help. */
static bool seat_all(struct testbed *testbed, struct seat *seats, size_t count)
{
    g_autofree struct mig_decision *held = g_new(struct mig_decision, count);
    g_autoptr(GHashTable) owned = g_hash_table_new(NULL, NULL);
    struct search search = {testbed, seats, held, owned};
    bool retreating = false;
    size_t seated = 0;

    for (unsigned steps_back = 0; seated < count && steps_back < MOST_STEPS_BACK;) {
        bool follows = seated && ask_the_same(&seats[seated - 1], &seats[seated]);
        uint32_t from = retreating ? seats[seated].node + 1 : follows ? seats[seated - 1].node : 0;

        if (sit_down(&search, seated, from)) {
            seated++;
            retreating = false;
            continue;
        }

        size_t keep = retreating ? seated : start_of_part(seats, seated);

        if (!keep)
            break;
        for (; seated >= keep; steps_back++)
            stand_up(&search, --seated);
        retreating = true;
    }

    bool complete = seated == count;

    while (seated)
        stand_up(&search, --seated);
    return complete;
}

bool gang_find_nodes(struct testbed *testbed, struct seat *seats, size_t count)
{
    /* A later part that fails by itself would use up every step back. */
    for (size_t end = count, first = 0; end && (first = start_of_part(seats, end - 1)) > 0;
         end = first)
        if (!seat_all(testbed, seats + first, end - first))
            return false;
    return seat_all(testbed, seats, count);
}

bool gang_fits(struct testbed *testbed, const struct gang *gang)
{
    g_autofree struct seat *seats = g_new(struct seat, gang->member_count);
    size_t count = 0;

    for (uint32_t part = 0; part < gang->part_count; part++)
        for (uint32_t i = 0; i < gang->parts[part].count; i++)
            seats[count++] = seat_for(&testbed->shapes[gang->parts[part].shape], 0);
    return gang_find_nodes(testbed, seats, count);
}
