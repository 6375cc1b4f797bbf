#include "sim/causes/causes.h"

#include "migpolicy/supply.h"
#include "sim/causes/request_supply.h"
#include "sim/compiled/gangs.h"

/* Outlooks that nobody needs are kept, up to so many nodes in all. */
#define MOST_IDLE_RECORDS 1000000

/* The waiting pods of one request, and of one node if they name it. */
struct view {
    struct request_supply *outlook;
    GPtrArray *crowds; /* Those that have pods, but for gangs. */
    uint32_t users;    /* Crowds that have pods, gangs included. */
    bool listed;
    const struct mig_pod *pod;
    struct cause_times clock; /* How long each cause has held for all of `crowds` at once. */
};

/* The waiting pods of one shape. */
struct crowd {
    struct asker asker;
    struct view *view;
    GPtrArray *list; /* The view's `crowds`, or `gangs`. */
    uint32_t shape;
    uint32_t pods;
    struct cause_times clock; /* How long each has held for it, besides. */
    guint position;           /* In `list`. */
    bool asking;              /* It is in the outlook. */
    bool is_new;              /* It is in `newcomers`. */
};

struct causes {
    struct outcomes *outcomes;
    struct compiled *compiled;
    enum cause if_it_fits;
    struct crowd **crowds; /* By shape, made when first needed. */
    uint32_t *counted;     /* By shape: the waiting pods whose time is added up. */
    GHashTable *views;
    GPtrArray *active; /* Views that have users, or had at the last advance. */
    GPtrArray *gangs;  /* Crowds of gangs that have pods. */
    GPtrArray *newcomers;
    size_t supply_count;
    enum cause *obstacles;
    struct slice_totals *slice_totals;
    uint64_t totalled_to;
    struct change_log changes;
    uint64_t read_to; /* No view has seen the changes from here on. */
};

static void destroy_view(void *data)
{
    struct view *view = data;

    request_supply_destroy(view->outlook);
    g_ptr_array_unref(view->crowds);
    g_free(view);
}

struct causes *causes_create(struct outcomes *outcomes, enum cause if_it_fits)
{
    struct causes *causes = g_new(struct causes, 1);
    uint32_t nodes = mig_node_count(outcomes->compiled->cluster);

    *causes = (struct causes){
        .outcomes = outcomes,
        .compiled = outcomes->compiled,
        .if_it_fits = if_it_fits,
        .crowds = g_new0(struct crowd *, outcomes->compiled->shape_count),
        .counted = g_new0(uint32_t, outcomes->compiled->shape_count),
        .views = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, destroy_view),
        .active = g_ptr_array_new(),
        .gangs = g_ptr_array_new(),
        .newcomers = g_ptr_array_new(),
        .obstacles = g_new(enum cause, nodes),
        .totalled_to = NEVER_CAUGHT_UP};
    causes->slice_totals = slice_totals_create(outcomes->compiled->cluster, causes->obstacles);
    if (!change_log_init(&causes->changes, nodes))
        g_error("out of memory"); /* As GLib's own allocators do. */
    for (uint32_t node = 0; node < nodes; node++)
        causes->obstacles[node] = NO_CAUSE;
    return causes;
}

/* A pod's times are what the clocks show when it leaves, less what they showed when it joined. */
static inline void read_clocks(const struct causes *causes, uint32_t shape, double pods)
{
    const struct compiled_shape *own = &causes->compiled->shapes[shape];
    const struct crowd *crowd = causes->crowds[own->stand_in];
    struct cause_times shown = crowd->clock;

    for (enum cause cause = 0; !own->gang && cause < CAUSES; cause++)
        shown.ms[cause] += crowd->view->clock.ms[cause];
    for (enum cause cause = 0; cause < CAUSES; cause++)
        own->category->waits.ms[cause] += pods * shown.ms[cause];
}

void causes_destroy(struct causes *causes)
{
    if (!causes)
        return;
    for (uint32_t shape = 0; shape < causes->compiled->shape_count; shape++)
        if (causes->counted[shape])
            read_clocks(causes, shape, causes->counted[shape]);
    g_free(causes->counted);
    for (uint32_t shape = 0; shape < causes->compiled->shape_count; shape++)
        g_free(causes->crowds[shape]);
    g_free(causes->crowds);
    g_hash_table_unref(causes->views);
    g_ptr_array_unref(causes->active);
    g_ptr_array_unref(causes->gangs);
    g_ptr_array_unref(causes->newcomers);
    slice_totals_destroy(causes->slice_totals);
    g_free(causes->obstacles);
    free(causes->changes.ring);
    g_free(causes);
}

static struct view *find_view(struct causes *causes, const struct mig_pod *pod)
{
    uint32_t request = mig_request_id(pod->request);
    gint64 key = (gint64)pod->node * causes->compiled->request_count + request;
    struct view *view = g_hash_table_lookup(causes->views, &key);

    if (!view) {
        view = g_new(struct view, 1);
        *view = (struct view){.crowds = g_ptr_array_new(), .pod = pod};
        g_hash_table_insert(causes->views, g_memdup2(&key, sizeof key), view);
    }
    return view;
}

static struct crowd *find_crowd(struct causes *causes, uint32_t number)
{
    const struct compiled_shape *shape = &causes->compiled->shapes[number];

    if (!causes->crowds[number]) {
        struct crowd crowd = {.asker = {.cpu_milli = shape->pod.cpu_milli,
                                        .memory_bytes = shape->pod.memory_bytes,
                                        .together = 1,
                                        .on_own_nodes = shape->source->needs_own_node},
                              .view = find_view(causes, &shape->pod),
                              .shape = number};

        for (uint32_t i = 0; shape->gang && i < shape->gang->part_count; i++)
            if (shape->gang->parts[i].shape == number)
                crowd.asker.together = shape->gang->parts[i].count;
        crowd.list = shape->gang ? causes->gangs : crowd.view->crowds;
        causes->crowds[number] = g_memdup2(&crowd, sizeof crowd);
    }
    return causes->crowds[number];
}

void causes_join(struct causes *causes, uint32_t shape, bool counted)
{
    struct crowd *crowd = find_crowd(causes, causes->compiled->shapes[shape].stand_in);
    GPtrArray *list = crowd->list;
    struct view *view = crowd->view;

    causes->counted[shape] += counted;
    if (counted)
        read_clocks(causes, shape, -1);
    if (crowd->pods++)
        return;
    crowd->position = list->len;
    g_ptr_array_add(list, crowd);
    view->users++;
    if (!view->listed)
        g_ptr_array_add(causes->active, view);
    if (!crowd->is_new)
        g_ptr_array_add(causes->newcomers, crowd);
    view->listed = crowd->is_new = true;
}

void causes_leave(struct causes *causes, uint32_t shape, bool counted)
{
    struct crowd *crowd = causes->crowds[causes->compiled->shapes[shape].stand_in];
    GPtrArray *list = crowd->list;

    causes->counted[shape] -= counted;
    if (counted)
        read_clocks(causes, shape, 1);
    if (--crowd->pods)
        return;
    ((struct crowd *)list->pdata[list->len - 1])->position = crowd->position;
    g_ptr_array_remove_index_fast(list, crowd->position);
    crowd->view->users--;
    if (crowd->asking)
        request_supply_remove(crowd->view->outlook, &crowd->asker);
    crowd->asking = false;
}

void causes_note_node(struct causes *causes, uint32_t node)
{
    struct change_log *log = &causes->changes;

    /* A finish and the starts that follow it are mostly on one node. */
    if (log->count == causes->read_to || log->ring[(log->count - 1) & log->mask] != node)
        change_log_add(log, node);
}

void causes_set_obstacle(struct causes *causes, uint32_t node, enum cause obstacle)
{
    causes->obstacles[node] = obstacle;
    causes_note_node(causes, node);
}

static void retire(struct causes *causes, guint position)
{
    struct view *view = g_ptr_array_steal_index_fast(causes->active, position);

    view->listed = false;
    if (view->outlook && causes->supply_count * causes->changes.members > MOST_IDLE_RECORDS) {
        g_clear_pointer(&view->outlook, request_supply_destroy);
        causes->supply_count--;
    }
}

static void catch_up(struct causes *causes)
{
    change_log_catch_up(&causes->changes, &causes->totalled_to, slice_totals_refresh,
                        causes->slice_totals);
    for (guint i = causes->active->len; i-- > 0;) {
        struct view *view = causes->active->pdata[i];

        if (!view->users) {
            retire(causes, i);
            continue;
        }
        if (!view->outlook) {
            view->outlook =
                request_supply_create(causes->compiled, view->pod, causes->slice_totals);
            causes->supply_count++;
        }
        request_supply_catch_up(view->outlook, &causes->changes);
    }
    causes->read_to = causes->changes.count;
    while (causes->newcomers->len) {
        struct crowd *crowd =
            g_ptr_array_steal_index_fast(causes->newcomers, causes->newcomers->len - 1);

        crowd->is_new = false;
        crowd->asking = crowd->pods > 0;
        if (crowd->asking)
            request_supply_add(crowd->view->outlook, &crowd->asker);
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
        const struct crowd *crowd = causes->crowds[part->shape];

        if (!crowd || !crowd->asking)
            continue; /* These members had finished before the gang was recreated. */

        enum cause cause = request_supply_cause(crowd->view->outlook, &crowd->asker);

        if (cause != CAUSE_QUEUE)
            worst = worst == NO_CAUSE ? cause : MAX(worst, cause);
        free_units = MAX(free_units, request_supply_free_units(crowd->view->outlook));
        units +=
            part->count * mig_request_units(causes->compiled->cluster, crowd->view->pod->request);
    }
    if (gang->part_count == 1 && mig_request_spec(first)->want_count < 2)
        return worst == NO_CAUSE ? CAUSE_QUEUE : worst;
    if (worst == NO_CAUSE && gang_fits(causes->compiled, gang))
        return CAUSE_QUEUE;
    if (worst == NO_CAUSE)
        worst = units ? CAUSE_FRAGMENTATION : CAUSE_CPU_MEMORY;
    return worst >= CAUSE_CPU_MEMORY && worst <= CAUSE_LAYOUT && free_units < units ? CAUSE_CAPACITY
                                                                                    : worst;
}

enum cause causes_of(const struct causes *causes, uint32_t shape)
{
    const struct compiled_shape *own = &causes->compiled->shapes[shape];
    const struct crowd *crowd = causes->crowds[own->stand_in];

    return own->gang ? cause_of_gang(causes, own->gang)
                     : request_supply_cause(crowd->view->outlook, &crowd->asker);
}

static void count(const struct causes *causes, struct cause_times *clock, enum cause cause,
                  double elapsed_ms)
{
    clock->ms[cause == CAUSE_QUEUE ? causes->if_it_fits : cause] += elapsed_ms;
}

static void count_view(const struct causes *causes, struct view *view, double elapsed_ms)
{
    enum cause common = request_supply_common_cause(view->outlook);

    if (common != NO_CAUSE)
        count(causes, &view->clock, common, elapsed_ms);
    for (guint i = 0; common == NO_CAUSE && i < view->crowds->len; i++) {
        struct crowd *crowd = view->crowds->pdata[i];

        count(causes, &crowd->clock, request_supply_cause(view->outlook, &crowd->asker),
              elapsed_ms);
    }
}

void causes_advance(struct causes *causes, int64_t elapsed_ms)
{
    if (!causes->active->len)
        return;
    if (causes->newcomers->len || causes->read_to != causes->changes.count)
        catch_up(causes);
    for (guint i = 0; i < causes->active->len; i++)
        count_view(causes, causes->active->pdata[i], (double)elapsed_ms);
    for (guint i = 0; i < causes->gangs->len; i++) {
        struct crowd *crowd = causes->gangs->pdata[i];

        count(causes, &crowd->clock, causes_of(causes, crowd->shape), (double)elapsed_ms);
    }
}

static void blame_policy(const struct causes *causes, uint32_t shape, struct cause_times *times,
                         int64_t elapsed_ms)
{
    if (causes_of(causes, shape) != CAUSE_QUEUE)
        return;
    times->ms[CAUSE_QUEUE] -= (double)elapsed_ms;
    times->ms[CAUSE_POLICY] += (double)elapsed_ms;
}

void causes_blame_policy_for_one(struct causes *causes, uint32_t shape, int64_t elapsed_ms)
{
    blame_policy(causes, shape, &causes->compiled->shapes[shape].category->waits, elapsed_ms);
}

void causes_blame_policy_for_all(struct causes *causes, uint32_t shape, int64_t elapsed_ms)
{
    if (causes->crowds[shape] && causes->crowds[shape]->pods)
        blame_policy(causes, shape, &causes->crowds[shape]->clock, elapsed_ms);
}
