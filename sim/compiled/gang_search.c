/* Seats a gang by trying it out on the cluster, with backtracking. */
#include "sim/compiled/gangs.h"

#define MOST_STEPS_BACK 4000

struct search {
    struct compiled *compiled;
    struct member_place *places;
    struct mig_decision *held;
    GHashTable *owned; /* The nodes, plus one, of the seated members that need their own. */
};

static bool ask_the_same(const struct member_place *first, const struct member_place *second)
{
    const struct mig_pod *a = &first->pod;
    const struct mig_pod *b = &second->pod;

    return a->request == b->request && a->cpu_milli == b->cpu_milli &&
           a->memory_bytes == b->memory_bytes && a->bound == b->bound && a->node == b->node &&
           first->needs_own_node == second->needs_own_node;
}

static bool sit_down(const struct search *search, size_t at, uint32_t from)
{
    struct mig_scheduler *scheduler = compiled_plain_scheduler(search->compiled);
    struct mig_cluster *cluster = search->compiled->cluster;
    struct member_place *place = &search->places[at];
    struct mig_decision *held = &search->held[at];
    struct mig_pod bound = place->pod;

    bound.bound = true;
    for (bound.node = mig_cluster_next_fit(cluster, &place->pod, from); bound.node != MIG_NO_NODE;
         bound.node = mig_cluster_next_fit(cluster, &place->pod, bound.node + 1)) {
        if (place->needs_own_node &&
            g_hash_table_contains(search->owned, GUINT_TO_POINTER(bound.node + 1)))
            continue;
        if (mig_scheduler_decide(scheduler, &bound, held) == MIG_OK &&
            mig_cluster_commit(cluster, &bound, held) == MIG_OK) {
            held->devices = g_memdup2(held->devices, held->device_count * sizeof *held->devices);
            place->node = bound.node;
            if (place->needs_own_node)
                g_hash_table_add(search->owned, GUINT_TO_POINTER(bound.node + 1));
            return true;
        }
    }
    return false;
}

static void stand_up(const struct search *search, size_t at)
{
    mig_cluster_release(search->compiled->cluster, &search->places[at].pod, &search->held[at]);
    g_free(search->held[at].devices);
    if (search->places[at].needs_own_node)
        g_hash_table_remove(search->owned, GUINT_TO_POINTER(search->places[at].node + 1));
}

/* Where the places that ask for the same as this one begin. */
static size_t start_of_part(const struct member_place *places, size_t at)
{
    while (at && ask_the_same(&places[at - 1], &places[at]))
        at--;
    return at;
}

/* Alike places take their nodes in rising order. Taking the first that fits is the best that such a
 * part can do for itself, so if it fails, only moving an earlier part can help. */
static bool seat_all(struct compiled *compiled, struct member_place *places, size_t count)
{
    g_autofree struct mig_decision *held = g_new(struct mig_decision, count);
    g_autoptr(GHashTable) owned = g_hash_table_new(NULL, NULL);
    struct search search = {compiled, places, held, owned};
    bool retreating = false;
    size_t seated = 0;

    for (unsigned steps_back = 0; seated < count && steps_back < MOST_STEPS_BACK;) {
        bool follows = seated && ask_the_same(&places[seated - 1], &places[seated]);
        uint32_t from = retreating ? places[seated].node + 1
                        : follows  ? places[seated - 1].node
                                   : 0;

        if (sit_down(&search, seated, from)) {
            seated++;
            retreating = false;
            continue;
        }

        size_t keep = retreating ? seated : start_of_part(places, seated);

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

bool gang_find_nodes(struct compiled *compiled, struct member_place *places, size_t count)
{
    /* A later part that fails by itself would use up every step back. */
    for (size_t end = count, first = 0; end && (first = start_of_part(places, end - 1)) > 0;
         end = first)
        if (!seat_all(compiled, places + first, end - first))
            return false;
    return seat_all(compiled, places, count);
}

bool gang_fits(struct compiled *compiled, const struct gang *gang)
{
    g_autofree struct member_place *places = g_new(struct member_place, gang->member_count);
    size_t count = 0;

    for (uint32_t part = 0; part < gang->part_count; part++)
        for (uint32_t i = 0; i < gang->parts[part].count; i++)
            places[count++] = member_place_of(&compiled->shapes[gang->parts[part].shape], 0);
    return gang_find_nodes(compiled, places, count);
}
