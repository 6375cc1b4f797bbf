#include "sim/causes/causes.h"

#include "migpolicy/supply.h"
#include "sim/causes/request_supply.h"

/* Supplies that nobody needs are kept, up to so many nodes in all. */
#define MOST_IDLE_RECORDS 1000000
#define FEW_REQUESTS 4

/* The waiting pods of one request, whatever their peers, and of one node if they name it. */
struct request_waits {
    gint64 key;
    struct request_supply *supply;
    GPtrArray *of_shapes;  /* Those that have pods, but for `singled_out`. */
    uint32_t users;        /* Shapes that have pods, all included. */
    bool minds_peers;      /* One of `of_shapes` does, or did. */
    bool is_active;        /* It is in `active`. */
    uint32_t fitting_node; /* Where its pod was last seen to fit. */
    struct mig_pod pod;
    struct cause_times clock; /* How long each cause has held for all of `of_shapes` at once. */
};

/* The waiting pods of one shape. */
struct shape_waits {
    struct demand demand;
    struct request_waits *of_request;
    GPtrArray *list; /* Its request's `of_shapes`, or `singled_out`. */
    uint32_t shape;
    uint32_t pods;
    struct cause_times clock; /* How long each cause has held, beyond its request's clock. */
    guint position;           /* In `list`. */
    bool is_added;            /* It is in the supply. */
    bool is_new;              /* It is in `newcomers`. */
    /* For a lone pod that minds its peers: where it fitted, or MIG_NO_NODE, as of these counts. */
    uint32_t fitting_node;
    uint64_t seen_changes;
    uint64_t seen_peer_changes;
};

struct causes {
    const struct engine *engine;
    uint32_t warmed_up;
    const bool *uncounted;
    struct compiled *compiled;
    enum cause if_it_fits;
    double elapsed_ms;              /* Of the stretch that is being counted. */
    struct shape_waits **of_shapes; /* By shape, made when first needed. */
    GHashTable *of_requests;
    GPtrArray *active;      /* Requests that have users, or had at the last advance. */
    GPtrArray *singled_out; /* Shapes that have pods, and are of gangs. */
    GPtrArray *newcomers;
    size_t supply_count;
    struct slice_totals *slice_totals;
    uint64_t totalled_to;
    struct change_log changes;
    uint64_t read_to; /* No supply has seen the changes from here on. */
};

static void destroy_supply(void *of_request)
{
    request_supply_destroy(((struct request_waits *)of_request)->supply);
}

struct causes *causes_create(const struct engine *engine, uint32_t warmed_up, const bool *uncounted)
{
    struct arena *arena = engine->arena;
    struct causes causes = {
        .engine = engine,
        .warmed_up = warmed_up,
        .uncounted = uncounted,
        .compiled = engine->compiled,
        .if_it_fits = queue_of(engine->scenario)->passes_over ? CAUSE_POLICY : CAUSE_QUEUE,
        .of_shapes = ARENA_NEW(arena, struct shape_waits *, engine->compiled->shape_count),
        .of_requests = arena_own_table(
            arena, g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, destroy_supply)),
        .active = arena_pointers(arena),
        .singled_out = arena_pointers(arena),
        .newcomers = arena_pointers(arena),
        .slice_totals = slice_totals_create(engine),
        .totalled_to = NEVER_CAUGHT_UP,
        .changes = node_log_create(engine)};

    return arena_copy(arena, &causes, sizeof causes);
}

/* Does the pod's present wait belong to its pending time? */
static inline bool is_counted(const struct causes *causes, const struct pod_record *pod)
{
    return !pod->has_started && pod->number >= causes->warmed_up &&
           !(causes->uncounted && causes->uncounted[pod->number]);
}

/* A pod's times are what the clocks show when it leaves, less what they showed when it joined. */
static inline void read_clocks(const struct causes *causes, const struct pod_record *pod,
                               double sign)
{
    if (!is_counted(causes, pod))
        return;

    const struct compiled_shape *own = &causes->compiled->shapes[pod->shape];
    const struct shape_waits *of_shape = causes->of_shapes[own->first_alike];
    struct cause_times shown = of_shape->clock;

    for (enum cause cause = 0; of_shape->list != causes->singled_out && cause < CAUSES; cause++)
        shown.ms[cause] += of_shape->of_request->clock.ms[cause];
    for (enum cause cause = 0; cause < CAUSES; cause++)
        own->category->waits.ms[cause] += sign * shown.ms[cause];
}

static struct request_waits *find_request(struct causes *causes, const struct mig_pod *pod)
{
    uint32_t request = mig_request_id(mig_request_base(pod->request));
    gint64 key = (gint64)pod->node * causes->compiled->request_count + request;
    struct request_waits *of_request = g_hash_table_lookup(causes->of_requests, &key);

    if (!of_request) {
        of_request = ARENA_MAKE(causes->engine->arena, struct request_waits, .key = key,
                                .of_shapes = arena_pointers(causes->engine->arena),
                                .pod = mig_pod_without_peers(*pod));
        g_hash_table_insert(causes->of_requests, &of_request->key, of_request);
    }
    return of_request;
}

static struct shape_waits *find_shape(struct causes *causes, uint32_t number)
{
    const struct compiled_shape *shape = &causes->compiled->shapes[number];

    if (!causes->of_shapes[number]) {
        struct shape_waits of_shape = {.demand = {.cpu_milli = shape->pod.cpu_milli,
                                                  .memory_bytes = shape->pod.memory_bytes,
                                                  .together = 1,
                                                  .on_own_nodes = shape->source->needs_own_node},
                                       .of_request = find_request(causes, &shape->pod),
                                       .shape = number,
                                       .fitting_node = MIG_NO_NODE};

        for (uint32_t i = 0; shape->gang && i < shape->gang->part_count; i++)
            if (shape->gang->parts[i].shape == number)
                of_shape.demand.together = shape->gang->parts[i].count;
        of_shape.list = shape->gang ? causes->singled_out : of_shape.of_request->of_shapes;
        of_shape.of_request->minds_peers |= shape->minds_peers && !shape->gang;
        causes->of_shapes[number] = arena_copy(causes->engine->arena, &of_shape, sizeof of_shape);
    }
    return causes->of_shapes[number];
}

static void join(void *state, const struct engine *engine, const struct pod_record *pod)
{
    struct causes *causes = state;
    struct shape_waits *of_shape = find_shape(causes, shape_of(engine, pod)->first_alike);
    GPtrArray *list = of_shape->list;
    struct request_waits *of_request = of_shape->of_request;

    read_clocks(causes, pod, -1);
    if (of_shape->pods++)
        return;
    of_shape->position = list->len;
    of_shape->seen_changes = NEVER_CAUGHT_UP;
    g_ptr_array_add(list, of_shape);
    of_request->users++;
    if (!of_request->is_active)
        g_ptr_array_add(causes->active, of_request);
    if (!of_shape->is_new)
        g_ptr_array_add(causes->newcomers, of_shape);
    of_request->is_active = of_shape->is_new = true;
}

static void leave(void *state, const struct engine *engine, const struct pod_record *pod)
{
    struct causes *causes = state;
    struct shape_waits *of_shape = causes->of_shapes[shape_of(engine, pod)->first_alike];
    GPtrArray *list = of_shape->list;

    read_clocks(causes, pod, 1);
    if (--of_shape->pods)
        return;
    ((struct shape_waits *)list->pdata[list->len - 1])->position = of_shape->position;
    g_ptr_array_remove_index_fast(list, of_shape->position);
    of_shape->of_request->users--;
    if (of_shape->is_added)
        request_supply_remove(of_shape->of_request->supply, &of_shape->demand);
    of_shape->is_added = false;
}

static inline void note_change(struct causes *causes, uint32_t node)
{
    struct change_log *log = &causes->changes;

    /* A finish and the starts that follow it are mostly on one node. */
    if (log->count == causes->read_to || log->ring[(log->count - 1) & log->mask] != node)
        change_log_add(log, node);
}

static void note_node_of_pod(void *causes, const struct engine *engine,
                             const struct pod_record *pod)
{
    (void)engine;
    note_change(causes, pod->held.node);
}

static void note_node(void *causes, const struct engine *engine, uint32_t node)
{
    (void)engine;
    note_change(causes, node);
}

static void retire(struct causes *causes, guint position)
{
    struct request_waits *of_request = g_ptr_array_steal_index_fast(causes->active, position);

    of_request->is_active = false;
    if (of_request->supply && causes->supply_count * causes->changes.members > MOST_IDLE_RECORDS) {
        g_clear_pointer(&of_request->supply, request_supply_destroy);
        causes->supply_count--;
    }
}

__attribute__((always_inline)) static inline void catch_up(struct causes *causes)
{
    change_log_catch_up(&causes->changes, &causes->totalled_to, slice_totals_refresh,
                        causes->slice_totals);
    for (guint i = causes->active->len; i-- > 0;) {
        struct request_waits *of_request = causes->active->pdata[i];

        if (!of_request->users) {
            retire(causes, i);
            continue;
        }
        if (!of_request->supply) {
            of_request->supply =
                request_supply_create(causes->compiled, &of_request->pod, causes->slice_totals);
            causes->supply_count++;
        }
        request_supply_catch_up(of_request->supply, &causes->changes);
    }
    causes->read_to = causes->changes.count;
    while (causes->newcomers->len) {
        struct shape_waits *of_shape =
            g_ptr_array_steal_index_fast(causes->newcomers, causes->newcomers->len - 1);

        of_shape->is_new = false;
        of_shape->is_added = of_shape->pods > 0;
        if (of_shape->is_added)
            request_supply_add(of_shape->of_request->supply, &of_shape->demand);
    }
}

/* That of the part which is furthest from fitting. Parts that fit singly may not fit together. */
static enum cause cause_of_gang(const struct causes *causes, const struct gang *gang)
{
    const struct mig_request *first = causes->compiled->shapes[gang->parts->shape].pod.request;
    enum cause worst = NO_CAUSE;
    int64_t free_units = 0;
    int64_t units = 0;

    for (const struct gang_part *part = gang->parts; part < gang->parts + gang->part_count;
         part++) {
        const struct shape_waits *of_shape = causes->of_shapes[part->shape];

        if (!of_shape || !of_shape->is_added)
            continue; /* These members had finished before the gang was recreated. */

        enum cause cause = request_supply_cause(of_shape->of_request->supply, &of_shape->demand);

        if (cause != CAUSE_QUEUE)
            worst = worst == NO_CAUSE ? cause : MAX(worst, cause);
        free_units = MAX(free_units, request_supply_free_units(of_shape->of_request->supply));
        units += part->count *
                 mig_request_units(causes->compiled->cluster, of_shape->of_request->pod.request);
    }
    if (gang->part_count == 1 && mig_request_spec(first)->want_count < 2)
        return worst == NO_CAUSE ? CAUSE_QUEUE : worst;
    if (worst == NO_CAUSE && gang_fits_without_peers(causes->compiled, gang))
        return CAUSE_QUEUE;
    if (worst == NO_CAUSE)
        worst = units ? CAUSE_FRAGMENTATION : CAUSE_CPU_MEMORY;
    return worst >= CAUSE_CPU_MEMORY && worst <= CAUSE_LAYOUT && free_units < units ? CAUSE_CAPACITY
                                                                                    : worst;
}

/* CAUSE_QUEUE stands for "it fits". */
__attribute__((always_inline)) static inline enum cause
cause_without_peers(const struct causes *causes, uint32_t shape)
{
    const struct compiled_shape *own = &causes->compiled->shapes[shape];
    const struct shape_waits *of_shape = causes->of_shapes[own->first_alike];

    return own->gang ? cause_of_gang(causes, own->gang)
                     : request_supply_cause(of_shape->of_request->supply, &of_shape->demand);
}

static enum cause cause_of_shape(const struct causes *causes, uint32_t shape)
{
    const struct compiled_shape *own = &causes->compiled->shapes[shape];
    enum cause cause = cause_without_peers(causes, shape);

    if (cause != CAUSE_QUEUE || !own->minds_peers)
        return cause;
    return (own->gang
                ? gang_fits(causes->compiled, own->gang)
                : mig_cluster_next_fit(causes->compiled->cluster, &own->pod, 0) != MIG_NO_NODE)
               ? CAUSE_QUEUE
               : CAUSE_CONSTRAINTS;
}

struct probe {
    const struct mig_cluster *cluster;
    const struct mig_pod *pod;
    uint32_t node;
};

static void probe_node(void *data, uint32_t node)
{
    struct probe *probe = data;

    if (probe->node == MIG_NO_NODE &&
        mig_cluster_check(probe->cluster, probe->pod, node) == MIG_FITS)
        probe->node = node;
}

/* The same for a lone pod. While its peers stay as they are, only the nodes that have changed need
 * a look. */
__attribute__((noinline)) static enum cause follow_cause(const struct causes *causes,
                                                         struct shape_waits *of_shape)
{
    const struct compiled_shape *own = &causes->compiled->shapes[of_shape->shape];
    enum cause cause = cause_without_peers(causes, of_shape->shape);
    struct probe probe = {causes->compiled->cluster, &own->pod, MIG_NO_NODE};
    uint64_t peer_changes = causes->engine->peer_changes[own->line];

    if (cause != CAUSE_QUEUE || !own->minds_peers)
        return cause;
    if (of_shape->fitting_node != MIG_NO_NODE)
        probe_node(&probe, of_shape->fitting_node);
    if (of_shape->fitting_node != MIG_NO_NODE || of_shape->seen_peer_changes != peer_changes)
        of_shape->seen_changes = NEVER_CAUGHT_UP;
    if (probe.node == MIG_NO_NODE)
        change_log_catch_up(&causes->changes, &of_shape->seen_changes, probe_node, &probe);
    of_shape->seen_peer_changes = peer_changes;
    of_shape->fitting_node = probe.node;
    return probe.node == MIG_NO_NODE ? CAUSE_CONSTRAINTS : CAUSE_QUEUE;
}

static void count(const struct causes *causes, struct cause_times *clock, enum cause cause,
                  double elapsed_ms)
{
    clock->ms[cause == CAUSE_QUEUE ? causes->if_it_fits : cause] += elapsed_ms;
}

static void count_request(const struct causes *causes, struct request_waits *of_request,
                          double elapsed_ms)
{
    enum cause common = request_supply_common_cause(of_request->supply);

    /* Peers matter only to pods that have room. */
    if (common != NO_CAUSE && (common != CAUSE_QUEUE || !of_request->minds_peers)) {
        count(causes, &of_request->clock, common, elapsed_ms);
        return;
    }
    for (guint i = 0; i < of_request->of_shapes->len; i++) {
        struct shape_waits *of_shape = of_request->of_shapes->pdata[i];

        count(causes, &of_shape->clock,
              of_request->minds_peers ? follow_cause(causes, of_shape)
                                      : request_supply_cause(of_request->supply, &of_shape->demand),
              elapsed_ms);
    }
}

static void move_to_policy(struct cause_times *times, double elapsed_ms)
{
    times->ms[CAUSE_QUEUE] -= elapsed_ms;
    times->ms[CAUSE_POLICY] += elapsed_ms;
}

static void blame_policy_for_pod(const struct causes *causes, const struct pod_record *pod)
{
    if (is_counted(causes, pod))
        move_to_policy(&shape_of(causes->engine, pod)->category->waits, causes->elapsed_ms);
}

static void blame_policy(void *state, const struct pod_record *pod, bool whole_line)
{
    const struct causes *causes = state;
    const struct compiled_shape *shape = shape_of(causes->engine, pod);

    if (cause_of_shape(causes, pod->shape) != CAUSE_QUEUE)
        return;
    if (whole_line) {
        for (uint32_t i = 0; i < (shape->gang ? shape->gang->part_count : 1); i++) {
            struct shape_waits *of_shape =
                causes->of_shapes[shape->gang ? shape->gang->parts[i].shape : shape->line];

            if (of_shape)
                move_to_policy(&of_shape->clock, causes->elapsed_ms);
        }
    } else if (shape->gang) {
        FOR_EACH_MEMBER(member, causes->engine, shape->gang)
            blame_policy_for_pod(causes, member);
    } else {
        blame_policy_for_pod(causes, pod);
    }
}

/* Pods that a policy declines may wait while the cluster is nearly empty, and every change to a
 * node would then need counting. For a few of them it is cheaper to see that they still fit. */
static bool all_still_fit(const struct causes *causes)
{
    if (causes->newcomers->len || causes->singled_out->len || causes->active->len > FEW_REQUESTS)
        return false;
    for (guint i = 0; i < causes->active->len; i++) {
        struct request_waits *of_request = causes->active->pdata[i];

        if (of_request->of_shapes->len != 1 || of_request->minds_peers)
            return false;

        uint32_t shape = ((const struct shape_waits *)of_request->of_shapes->pdata[0])->shape;
        const struct mig_pod *pod = &causes->compiled->shapes[shape].pod;

        if (cause_of_shape(causes, shape) != CAUSE_QUEUE)
            return false;
        if (mig_cluster_check(causes->compiled->cluster, pod, of_request->fitting_node) == MIG_FITS)
            continue;

        uint32_t node = mig_cluster_next_fit(causes->compiled->cluster, pod, 0);

        if (node == MIG_NO_NODE)
            return false;
        of_request->fitting_node = node;
    }
    return true;
}

static void advance(void *state, const struct engine *engine, int64_t to_ms)
{
    struct causes *causes = state;

    if (!engine->queued || to_ms == engine->now_ms)
        return;
    causes->elapsed_ms = (double)(to_ms - engine->now_ms);
    if ((causes->newcomers->len || causes->read_to != causes->changes.count) &&
        !all_still_fit(causes))
        catch_up(causes);
    for (guint i = 0; i < causes->active->len; i++)
        count_request(causes, causes->active->pdata[i], causes->elapsed_ms);
    for (guint i = 0; i < causes->singled_out->len; i++) {
        struct shape_waits *of_shape = causes->singled_out->pdata[i];

        count(causes, &of_shape->clock, cause_of_shape(causes, of_shape->shape),
              causes->elapsed_ms);
    }
    engine_list_declined(engine, blame_policy, causes);
}

static void count_wait_outside_queue(void *causes, const struct engine *engine,
                                     const struct pod_record *pod)
{
    if (is_counted(causes, pod))
        shape_of(engine, pod)->category->waits.ms[pod->cause] +=
            (double)(engine->now_ms - pod->since_ms);
}

static void count_unfinished_wait(void *causes, const struct engine *engine,
                                  const struct pod_record *pod)
{
    (void)engine;
    if (pod->phase == PHASE_QUEUED)
        read_clocks(causes, pod, 1);
}

const struct observer causes_observer = {
    .on = {[STEP_QUEUED] = join,
           [STEP_DEQUEUED] = leave,
           [STEP_BOUND] = note_node_of_pod,
           [STEP_WAITED] = count_wait_outside_queue,
           [STEP_RELEASED] = note_node_of_pod,
           [STEP_OUTLASTS_RUN] = count_unfinished_wait},
    .on_node = note_node,
    .on_clock = advance,
};

struct search {
    const struct engine *engine;
    const struct pod_record *leader;
    bool found;
};

static void find_declined(void *data, const struct pod_record *pod, bool whole_line)
{
    struct search *search = data;

    search->found |= whole_line ? shape_of(search->engine, pod)->line ==
                                      shape_of(search->engine, search->leader)->line
                                : pod == search->leader;
}

enum cause causes_of_pod(const struct causes *causes, const struct pod_record *pod)
{
    if (pod->phase != PHASE_QUEUED)
        return pod->cause;

    enum cause cause = cause_of_shape(causes, pod->shape);
    struct search search = {causes->engine, pod_leader(causes->engine, pod), false};

    if (cause != CAUSE_QUEUE)
        return cause;
    engine_list_declined(causes->engine, find_declined, &search);
    return search.found ? CAUSE_POLICY : causes->if_it_fits;
}

enum cause causes_of_newcomer(struct causes *causes, uint32_t shape)
{
    const struct gang *gang = causes->compiled->shapes[shape].gang;
    const struct gang_part *parts = gang ? gang->parts : &(struct gang_part){shape, 1};
    uint32_t count = gang ? gang->part_count : 1;
    struct pod_record pod = {.has_started = true}; /* So its time is not counted. */

    for (uint32_t i = 0; i < count; i++) {
        pod.shape = parts[i].shape;
        join(causes, causes->engine, &pod);
    }
    catch_up(causes);

    enum cause cause = cause_of_shape(causes, shape);

    for (uint32_t i = 0; i < count; i++) {
        pod.shape = parts[i].shape;
        leave(causes, causes->engine, &pod);
    }
    return cause;
}
