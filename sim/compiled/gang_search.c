/* Finds nodes for a gang's members by trying them out on the cluster, with backtracking. */
#include "migpolicy/supply.h"
#include "sim/compiled/gangs.h"

#define MOST_STEPS_BACK 4000
#define TRIES_PER_DOMAIN 4

struct search {
    struct compiled *compiled;
    struct member_place *places;
    size_t *marks;     /* Of the trial, before each member was placed. */
    GHashTable *owned; /* The nodes, plus one, of the placed members that need their own. */
    unsigned steps_back;
};

static bool ask_the_same(const struct member_place *first, const struct member_place *second)
{
    const struct mig_pod *a = &first->pod;
    const struct mig_pod *b = &second->pod;

    return a->request == b->request && a->cpu_milli == b->cpu_milli &&
           a->memory_bytes == b->memory_bytes && a->bound == b->bound && a->node == b->node &&
           first->needs_own_node == second->needs_own_node;
}

/* On the first node from `from` on that takes it. */
static bool place_member(const struct search *search, size_t at, uint32_t from)
{
    struct mig_scheduler *scheduler = compiled_plain_scheduler(search->compiled);
    struct mig_cluster *cluster = search->compiled->cluster;
    struct member_place *place = &search->places[at];
    struct mig_pod bound = place->pod;
    struct mig_decision decision;

    search->marks[at] = mig_trial_begin(search->compiled->trial);
    bound.bound = true;
    for (bound.node = mig_cluster_next_fit(cluster, &place->pod, from); bound.node != MIG_NO_NODE;
         bound.node = mig_cluster_next_fit(cluster, &place->pod, bound.node + 1)) {
        if (place->needs_own_node &&
            g_hash_table_contains(search->owned, GUINT_TO_POINTER(bound.node + 1)))
            continue;
        if (mig_scheduler_decide(scheduler, &bound, &decision) == MIG_OK &&
            require_memory(mig_trial_place(search->compiled->trial, NULL, &bound, &decision)) ==
                MIG_OK) {
            place->node = bound.node;
            if (place->needs_own_node)
                g_hash_table_add(search->owned, GUINT_TO_POINTER(bound.node + 1));
            return true;
        }
    }
    return false;
}

static void take_back(const struct search *search, size_t at)
{
    mig_trial_roll_back(search->compiled->trial, search->marks[at]);
    if (search->places[at].needs_own_node)
        g_hash_table_remove(search->owned, GUINT_TO_POINTER(search->places[at].node + 1));
}

/* Where the members that ask for the same as this one begin. */
static size_t start_of_part(const struct member_place *places, size_t at)
{
    while (at && ask_the_same(&places[at - 1], &places[at]))
        at--;
    return at;
}

/* Place the members from `first` on, and take them back. Alike members take their nodes in rising
 * order, unless each may open an earlier node to the next. Taking the first that fits is the best
 * that such a part can do for itself, so if it fails, only moving an earlier part can help. */
static bool place_rest(struct search *search, size_t first, size_t count)
{
    struct member_place *places = search->places;
    bool retreating = false;
    size_t placed = first;

    while (placed < count) {
        bool follows = placed && ask_the_same(&places[placed - 1], &places[placed]) &&
                       !mig_request_seeks_peers(places[placed].pod.request);
        uint32_t from = retreating ? places[placed].node + 1
                        : follows  ? places[placed - 1].node
                                   : 0;

        if (place_member(search, placed, from)) {
            placed++;
            retreating = false;
            continue;
        }

        size_t keep = retreating ? placed : start_of_part(places, placed);

        if (keep <= first || search->steps_back + (placed + 1 - keep) >= MOST_STEPS_BACK)
            break;
        for (; placed >= keep; search->steps_back++)
            take_back(search, --placed);
        retreating = true;
    }

    bool complete = placed == count;

    while (placed > first)
        take_back(search, --placed);
    return complete;
}

/* The node's values of the keys of a pod's required affinity. */
static char *domain_of(const struct mig_node_spec *node, const struct mig_peer_spec *spec)
{
    GString *domain = g_string_new(NULL);

    for (size_t i = 0; i < spec->term_count; i++) {
        const char *value = mig_node_label(node, spec->terms[i].topology_key);

        if (value && !spec->terms[i].anti && !spec->terms[i].weight)
            g_string_append_printf(domain, "%s\n", value);
    }
    return g_string_free(domain, false);
}

/* The first member draws others into its domain, so it is tried in each. */
static bool place_by_domain(struct search *search, size_t count, const struct mig_peer_spec *drawn)
{
    g_autoptr(GHashTable) tries = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    bool complete = false;

    for (uint32_t from = 0; !complete && place_member(search, 0, from);
         from = search->places->node + 1) {
        char *domain =
            domain_of(mig_node_spec(search->compiled->cluster, search->places->node), drawn);
        guint tried = GPOINTER_TO_UINT(g_hash_table_lookup(tries, domain));

        g_hash_table_insert(tries, domain, GUINT_TO_POINTER(tried + 1));
        complete = tried < TRIES_PER_DOMAIN && place_rest(search, 1, count);
        take_back(search, 0);
    }
    return complete;
}

static bool place_all(struct compiled *compiled, struct member_place *places, size_t count)
{
    g_autofree size_t *marks = g_new(size_t, count);
    g_autoptr(GHashTable) owned = g_hash_table_new(NULL, NULL);
    struct search search = {compiled, places, marks, owned, 0};

    for (size_t i = 1; compiled->minds_peers && i < count; i++)
        if (mig_peer_attracts(places[i].pod.request, places->pod.request))
            return place_by_domain(&search, count, mig_request_peers(places[i].pod.request));
    return place_rest(&search, 0, count);
}

static int64_t pods_within(int64_t free, int64_t each)
{
    return each ? free / each : INT64_MAX;
}

enum room {
    NO_ROOM,
    SOME_ROOM,   /* They may fit. */
    ONE_TO_EACH, /* No node takes two, so each member has been given the node that a search would.
                  */
};

/* A count for so many alike members, which places nothing. */
static enum room count_room(struct compiled *compiled, struct member_place *place, size_t count)
{
    const struct mig_cluster *cluster = compiled->cluster;
    enum room room = ONE_TO_EACH;
    const struct mig_pod *pod = &place->pod;
    int64_t lacking = (int64_t)count;

    for (uint32_t node = 0;
         lacking > 0 && (node = mig_cluster_next_fit(cluster, pod, node)) != MIG_NO_NODE; node++) {
        const struct mig_node_status *status = mig_node_status(cluster, node);
        int64_t by_cpu = pods_within(status->cpu_free_milli, pod->cpu_milli);
        int64_t by_memory = pods_within(status->memory_free_bytes, pod->memory_bytes);
        int64_t most = place->needs_own_node ? 1 : MIN(MIN(by_cpu, by_memory), lacking);
        struct mig_supply supply;

        supply.pods = 1;
        if (most > 1)
            mig_node_supply(cluster, pod->request, node, &supply);
        /* The scheduler keeps off a node that backfill has reserved. */
        if (MIN(most, supply.pods) != 1 ||
            !mig_scheduler_fits(compiled_plain_scheduler(compiled), pod, node))
            room = SOME_ROOM;
        place[count - (size_t)lacking].node = node;
        lacking -= MIN(most, supply.pods);
    }
    return lacking <= 0 ? room : NO_ROOM;
}

/* Only for members that do not mind their peers. */
static bool find_room(struct compiled *compiled, struct member_place *places, size_t count)
{
    for (size_t end = count, first = 0; end && !compiled->takes_no_shortcuts; end = first) {
        first = start_of_part(places, end - 1);

        enum room room = count_room(compiled, places + first, end - first);

        if (room == NO_ROOM ||
            (room == ONE_TO_EACH && end - first == count && !compiled->minds_trials))
            return room != NO_ROOM;
    }
    /* A later part that fails by itself would use up every step back. */
    for (size_t end = count, first = 0; end && (first = start_of_part(places, end - 1)) > 0;
         end = first)
        if (!place_all(compiled, places + first, end - first))
            return false;
    return place_all(compiled, places, count);
}

static bool has_room_without_peers(struct compiled *compiled, const struct member_place *places,
                                   size_t count)
{
    g_autofree struct member_place *plain = g_memdup2(places, count * sizeof *places);

    for (size_t i = 0; i < count; i++)
        plain[i].pod = mig_pod_without_peers(plain[i].pod);
    return find_room(compiled, plain, count);
}

bool gang_find_nodes(struct compiled *compiled, struct member_place *places, size_t count)
{
    for (size_t i = 0; compiled->minds_peers && i < count; i++)
        if (mig_request_minds_peers(places[i].pod.request))
            return has_room_without_peers(compiled, places, count) &&
                   place_all(compiled, places, count);
    return find_room(compiled, places, count);
}

struct member_place *gang_places(const struct compiled *compiled, const struct gang *gang)
{
    struct member_place *places = g_new0(struct member_place, gang->member_count);
    size_t count = 0;

    for (uint32_t part = 0; part < gang->part_count; part++)
        for (uint32_t i = 0; i < gang->parts[part].count; i++)
            places[count++] = member_place_of(&compiled->shapes[gang->parts[part].shape], 0);
    return places;
}

bool gang_fits(struct compiled *compiled, const struct gang *gang)
{
    g_autofree struct member_place *places = gang_places(compiled, gang);

    return gang_find_nodes(compiled, places, gang->member_count);
}

bool gang_fits_without_peers(struct compiled *compiled, const struct gang *gang)
{
    g_autofree struct member_place *places = gang_places(compiled, gang);

    return has_room_without_peers(compiled, places, gang->member_count);
}
