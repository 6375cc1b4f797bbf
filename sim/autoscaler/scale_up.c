#include "sim/autoscaler/scale_up.h"

#include "policies/support/bits.h"
#include "sim/autoscaler/packing.h"
#include "sim/autoscaler/utilization.h"

/* The loop waits while the oldest pod that needs a node is younger than this, */
#define NEW_POD_MS 2000
#define NEW_GPU_POD_MS 30000 /* or the oldest one that asks for nvidia.com/gpu than this. */

struct scale_up {
    struct pool *pool;
    struct backlog *backlog;
    struct packing present;
    struct packing best;
    struct packing other;
    GArray *wanted;
};

struct scale_up *scale_up_create(struct pool *pool)
{
    struct arena *arena = pool->engine->arena;

    return ARENA_MAKE(arena, struct scale_up, pool, backlog_create(pool), packing_create(arena),
                      packing_create(arena), packing_create(arena),
                      arena_array(arena, sizeof(uint32_t)));
}

bool scale_up_has_work(const struct scale_up *own)
{
    return own->backlog->unpromised > 0;
}

static void pretend_coming(const struct pool *pool, bool is_there)
{
    for (guint i = 0; i < pool->coming->len; i++)
        pool_pretend(pool, g_array_index(pool->coming, uint32_t, i), is_there);
}

/* Pods take the room that they were promised before the others are tried. */
static void keep_promises(const struct scale_up *own)
{
    for (GList *link = own->backlog->promises.head; link;) {
        struct waiter *waiter = link->data;
        struct mig_pod pod = shape_of(own->pool->engine, waiter->pod)->pod;
        struct mig_decision decision;

        link = link->next;
        pod.bound = true;
        pod.node = waiter->promised;
        if (!pool_try_pod(own->pool, &pod, 0, NULL, &decision))
            backlog_promise(own->backlog, waiter, MIG_NO_NODE);
    }
}

/* Only to a lone pod that minds no peers, since nothing can take its room on a node to come. */
static void make_promises(const struct scale_up *own, const struct packing *packing)
{
    for (guint i = 0; i < packing->pods->len; i++) {
        const struct packed_pod *packed = &g_array_index(packing->pods, struct packed_pod, i);

        if (!own->pool->engine->nodes[packed->node].is_on_its_way)
            g_array_append_val(own->wanted, packed->node);
        else if (!packed->shape->gang && !packed->shape->minds_peers)
            backlog_promise(own->backlog, packed->waiter, packed->node);
    }
}

static bool asks_for_gpu(const struct engine *engine, const struct pod_record *pod)
{
    const struct gang *gang = shape_of(engine, pod)->gang;

    for (uint32_t i = 0; gang && i < gang->part_count; i++)
        if (gpus_asked(&engine->shapes[gang->parts[i].shape].pod))
            return true;
    return gpus_asked(&shape_of(engine, pod)->pod) > 0;
}

/* From when on the pods that found no room are not all new; NO_END if there are none. */
static int64_t ripe_at_ms(const struct scale_up *own)
{
    int64_t any_ms = NO_END;
    int64_t gpu_ms = NO_END;

    for (guint i = 0; i < own->backlog->lines->len; i++) {
        const GList *link = ((const struct line *)own->backlog->lines->pdata[i])->unplaced;
        const struct pod_record *pod = link ? ((const struct waiter *)link->data)->pod : NULL;

        if (pod)
            any_ms = MIN(any_ms, pod->since_ms + NEW_POD_MS);
        if (pod && asks_for_gpu(own->pool->engine, pod))
            gpu_ms = MIN(gpu_ms, pod->since_ms + NEW_GPU_POD_MS);
    }
    return gpu_ms == NO_END ? any_ms : gpu_ms;
}

static double unused(double asked, int64_t of_node, guint nodes, double otherwise)
{
    return asked > 0 && of_node != MIG_NO_LIMIT ? 1 - asked / ((double)of_node * nodes) : otherwise;
}

/* The unused shares of the new nodes' CPU and memory, added. Where the scenario leaves one out,
 * the GPUs stand in for it, since a machine's size follows them. */
static double waste_of(const struct packing *packing, const struct mig_node_spec *pattern)
{
    guint nodes = packing->new_nodes->len;
    double cpu = 0;
    double memory = 0;
    double units = 0;

    for (guint i = 0; i < packing->pods->len; i++) {
        const struct compiled_shape *shape =
            g_array_index(packing->pods, struct packed_pod, i).shape;

        cpu += (double)shape->pod.cpu_milli;
        memory += (double)shape->pod.memory_bytes;
        units += (double)shape->units;
    }

    double gpus = unused(units, pattern->gpu_count * MIG_GPU_UNITS, nodes, pattern->gpu_count > 0);

    return unused(cpu, pattern->cpu_milli, nodes, gpus) +
           unused(memory, pattern->memory_bytes, nodes, gpus);
}

/* How good it is to grow one group. */
struct merit {
    int64_t priority;
    double waste;
    uint64_t lot;
};

static bool is_better(struct merit a, struct merit b)
{
    return a.priority != b.priority ? a.priority > b.priority
           : a.waste != b.waste     ? a.waste < b.waste
                                    : a.lot > b.lot;
}

static bool gang_is_unplaced(const struct backlog *backlog)
{
    for (guint i = 0; i < backlog->lines->len; i++) {
        const GList *link = ((const struct line *)backlog->lines->pdata[i])->unplaced;

        if (link && shape_of(backlog->engine, ((const struct waiter *)link->data)->pod)->gang)
            return true;
    }
    return false;
}

/* Leave in `best` the nodes to ask for. Returns the earliest `again_ms` of the packings. */
static int64_t choose_nodes(struct scale_up *own)
{
    const struct pool *pool = own->pool;
    uint64_t lot = mix_bits(pool->engine->seed + GOLDEN_GAMMA) + (uint64_t)pool->engine->now_ms;
    struct merit best = {.priority = INT64_MIN};
    int64_t again_ms = NO_END;
    guint growable = 0;

    FOR_EACH_GROUP(group, pool)
    {
        lot = mix_bits(lot + GOLDEN_GAMMA);
        if (group->size == group->rules->max)
            continue;
        growable++;
        pack_onto_new(pool, own->backlog, group, 1, &own->other);
        again_ms = MIN(again_ms, own->other.again_ms);
        if (!own->other.new_nodes->len)
            continue;

        struct merit merit = {group->rules->priority, waste_of(&own->other, group->pattern), lot};
        struct packing spare = own->best;

        if (is_better(merit, best)) {
            best = merit;
            own->best = own->other;
            own->other = spare;
        }
    }
    /* A gang may need nodes of several groups, such as a launcher's and its workers'. */
    if (!own->best.new_nodes->len && growable > 1 && gang_is_unplaced(own->backlog))
        pack_onto_new(pool, own->backlog, pool->groups, pool->group_count, &own->best);
    return again_ms;
}

/* Pods that no autoscaled node could take matter only while they are new. */
static bool is_beyond_help(const struct backlog *backlog)
{
    for (guint i = 0; i < backlog->lines->len; i++) {
        const struct line *line = backlog->lines->pdata[i];
        const struct waiter *newest = line->waiters.tail->data;

        if (line->may_use_pool || newest->pod->since_ms + NEW_GPU_POD_MS > backlog->engine->now_ms)
            return false;
    }
    return true;
}

struct scale_up_report scale_up_run(struct scale_up *own)
{
    struct pool *pool = own->pool;
    struct engine *engine = pool->engine;
    struct scale_up_report report = {.wanted = own->wanted, .again_ms = NO_END};
    size_t mark = mig_trial_begin(engine->compiled->trial);

    own->wanted->len = own->best.new_nodes->len = 0;
    if (!scale_up_has_work(own) || is_beyond_help(own->backlog))
        return report;
    pretend_coming(pool, true);
    keep_promises(own);
    pack_onto_present(pool, own->backlog, &own->present);
    make_promises(own, &own->present);

    int64_t ripe_ms = ripe_at_ms(own);

    if (ripe_ms != NO_END) {
        report.pods_are_new = ripe_ms > engine->now_ms;
        report.again_ms = report.pods_are_new ? ripe_ms : choose_nodes(own);
    }
    mig_trial_roll_back(engine->compiled->trial, mark);
    pretend_coming(pool, false);
    for (guint i = 0; i < own->best.new_nodes->len; i++)
        pool_request(pool, g_array_index(own->best.new_nodes, uint32_t, i));
    if (own->best.new_nodes->len) {
        pool->last_scale_up_ms = engine->now_ms;
        make_promises(own, &own->best);
    }
    return report;
}
