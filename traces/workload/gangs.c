#include "traces/workload/gangs.h"

typedef struct mig_cluster Cluster;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Cluster, mig_cluster_destroy)

#define CORE_MILLI 1000

/* What a job is divided by: its devices, or else its whole cores. 0 if it is not to be divided. */
static uint32_t units_of(const struct shapes *shapes, const struct shape *shape)
{
    const struct mig_request_spec *request = shapes_request(shapes, shape->request);

    if (!shape->life.splits || shape->node || request->want_count > 1)
        return 0;
    return request->want_count
               ? request->wants->count
               : (uint32_t)MIN((shape->cpu_milli + CORE_MILLI - 1) / CORE_MILLI, UINT32_MAX);
}

static int64_t units_on_node(const struct mig_cluster *cluster, uint32_t node,
                             const struct mig_request_spec *request)
{
    int64_t cpu_milli = mig_node_spec(cluster, node)->cpu_milli;

    if (request->want_count)
        return mig_node_stock(cluster, node, request->wants->resource).allocatable;
    return cpu_milli == MIG_NO_LIMIT ? INT64_MAX : cpu_milli / CORE_MILLI;
}

static bool holds_all_parts(const GArray *sizes, int64_t units, int64_t part)
{
    int64_t whole_parts = 0;
    bool holds_rest = units % part == 0;

    for (guint i = 0; i < sizes->len; i++) {
        whole_parts += g_array_index(sizes, int64_t, i) / part;
        holds_rest |= g_array_index(sizes, int64_t, i) % part >= units % part;
    }
    return whole_parts >= units / part + !holds_rest;
}

/* The largest size of node of which there are enough; 0 if the job is to stay whole. */
static uint32_t units_per_part(const struct mig_cluster *cluster,
                               const struct mig_request_spec *request, int64_t units)
{
    g_autoptr(GArray) sizes = g_array_new(false, false, sizeof(int64_t));

    for (uint32_t node = 0; node < mig_node_count(cluster); node++) {
        int64_t size = units_on_node(cluster, node, request);

        if (!size || mig_check_constraints(request, mig_node_spec(cluster, node)) != MIG_FITS)
            continue;
        if (size >= units)
            return 0;
        g_array_append_val(sizes, size);
    }
    g_array_sort(sizes, compare_int64);
    int64_t tried = 0;
    for (guint i = sizes->len; i-- > 0;) {
        int64_t part = g_array_index(sizes, int64_t, i);

        if (part != tried && holds_all_parts(sizes, units, part))
            return (uint32_t)part;
        tried = part;
    }
    return 0;
}

static int64_t part_of(int64_t amount, uint32_t part, uint32_t whole)
{
    return amount / whole * part + (int64_t)((uint64_t)(amount % whole) * part / whole);
}

static uint32_t shape_of_part(struct shapes *shapes, struct shape shape, uint32_t units,
                              uint32_t whole)
{
    struct mig_request_spec request = *shapes_request(shapes, shape.request);

    shape.cpu_milli = part_of(shape.cpu_milli, units, whole);
    shape.memory_bytes = part_of(shape.memory_bytes, units, whole);
    shape.life.splits = false;
    if (request.want_count) {
        struct mig_want want = *request.wants;

        want.count = units;
        request.wants = &want;
        shape.request = shapes_add_request(shapes, &request);
    }
    return shapes_add(shapes, &shape);
}

static bool add_parts(struct loader *loader, GArray *pods, struct pod pod, uint32_t part,
                      struct location at, GError **error)
{
    g_autoptr(GString) name = g_string_new(NULL);
    struct shape shape = *shapes_get(loader->shapes, pod.shape);
    uint32_t whole = units_of(loader->shapes, &shape);
    uint32_t left = whole;

    if (!pods_reserve(loader, (left - 1) / part, at, error))
        return false;
    pod.name = arena_text(loader->arena, pod_name(&pod, name));
    /* Traces may repeat a name, and no two jobs may share a gang. */
    if (!shape.gang)
        shape.gang = arena_printf(loader->arena, "%s/%u", pod.name, shapes_count(loader->shapes));
    for (pod.serial = 0; left; pod.serial++, left -= MIN(left, part)) {
        pod.shape = shape_of_part(loader->shapes, shape, MIN(left, part), whole);
        g_array_append_val(pods, pod);
        pod.has_recorded_wait = false; /* The job has one, however it is split. */
    }
    return true;
}

/* Each of many small files must not pay for the shapes of all, nor a large one for its pods. */
static bool may_split_any(const struct shapes *shapes, const GArray *pods)
{
    bool may_split = pods->len >= shapes_count(shapes);

    for (guint i = 0; !may_split && i < pods->len; i++)
        may_split = shapes_get(shapes, pod_at(pods, i)->shape)->life.splits;
    return may_split;
}

/* By shape; NULL if no job has to be split. */
static uint32_t *find_parts(const struct loader *loader)
{
    g_autoptr(Cluster) cluster = NULL;
    uint32_t *parts = NULL;

    for (uint32_t i = 0; loader->nodes->len && i < shapes_count(loader->shapes); i++) {
        const struct shape *shape = shapes_get(loader->shapes, i);
        uint32_t units = units_of(loader->shapes, shape);

        if (units < 2)
            continue;
        if (!cluster && mig_cluster_create((const void *)loader->nodes->data, loader->nodes->len,
                                           &cluster) != MIG_OK)
            break; /* The run reports it. */

        uint32_t part =
            units_per_part(cluster, shapes_request(loader->shapes, shape->request), units);

        if (part && !parts)
            parts = g_new0(uint32_t, shapes_count(loader->shapes));
        if (part)
            parts[i] = part;
    }
    return parts;
}

bool job_split(struct loader *loader, GArray **pods, struct location at, GError **error)
{
    g_autofree uint32_t *parts = may_split_any(loader->shapes, *pods) ? find_parts(loader) : NULL;
    g_autoptr(GArray) jobs = parts ? *pods : NULL;

    if (parts)
        *pods = g_array_sized_new(false, false, sizeof(struct pod), jobs->len);
    for (guint i = 0; parts && i < jobs->len; i++) {
        const struct pod *job = pod_at(jobs, i);

        if (!parts[job->shape])
            g_array_append_vals(*pods, job, 1);
        else if (!add_parts(loader, *pods, *job, parts[job->shape], at, error))
            return false;
    }
    return true;
}

struct holder {
    const char *space;
    unsigned trace;
};

GHashTable *gang_names_create(const struct loader *loader)
{
    for (uint32_t i = 0; i < shapes_count(loader->shapes); i++)
        if (shape_group(shapes_get(loader->shapes, i)))
            return g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    return NULL;
}

static const char *assign(GHashTable *names, struct arena *arena, const char *name,
                          const char *space, unsigned trace)
{
    while (name) {
        struct holder *holder = g_hash_table_lookup(names, name);

        if (!holder) {
            holder = g_memdup2(&(struct holder){space, trace}, sizeof *holder);
            g_hash_table_insert(names, (gpointer)name, holder);
        }
        if (!g_str_equal(holder->space, space)) {
            name = arena_printf(arena, "%s/%s", space, name);
        } else if (trace && holder->trace && trace != holder->trace) {
            name = arena_printf(arena, "%s#%u", name, trace);
        } else {
            holder->trace = MAX(holder->trace, trace);
            break;
        }
    }
    return name;
}

uint32_t gang_names_assign(GHashTable *names, struct loader *loader, uint32_t number,
                           unsigned trace)
{
    const struct shape *given = shapes_get(loader->shapes, number);
    struct shape shape = *given;

    shape.gang = assign(names, loader->arena, shape.gang, shape_namespace(&shape), trace);
    shape.workload = assign(names, loader->arena, shape.workload, shape_namespace(&shape), trace);
    return shape.gang == given->gang && shape.workload == given->workload
               ? number
               : shapes_add(loader->shapes, &shape);
}

#define RANKS 5

struct member {
    struct pod *pod;
    int64_t ranks[RANKS]; /* The lower is the likelier to start. The first two: gated; arrival. */
};

static int by_ranks(const void *a, const void *b)
{
    const struct member *first = a;
    const struct member *second = b;

    for (size_t i = 0; i < RANKS; i++)
        if (first->ranks[i] != second->ranks[i])
            return THREE_WAY(first->ranks[i], second->ranks[i]);
    return 0;
}

static struct member member_of(const struct loader *loader, struct pod *pod)
{
    const struct shape *shape = shapes_get(loader->shapes, pod->shape);
    const struct mig_request_spec *request = shapes_request(loader->shapes, shape->request);
    int64_t devices = 0;

    for (const struct mig_want *want = request->wants;
         want && want < request->wants + request->want_count; want++)
        devices += (int64_t)want->count * (want->share ? want->share : MIG_FULL_SHARE);
    return (struct member){pod,
                           {shape->gate || shape->rejection, pod->arrival_ms, devices,
                            shape->cpu_milli, shape->memory_bytes}};
}

static void split(struct loader *loader, GArray *members)
{
    struct member *all = (void *)members->data;
    uint32_t minimum = shapes_get(loader->shapes, all->pod->shape)->gang_minimum;

    if (members->len <= minimum)
        return;
    g_array_sort(members, by_ranks);

    int64_t complete_ms = all[minimum - 1].pod->arrival_ms;

    for (guint i = 0; i < members->len; i++)
        all[i].ranks[1] = MAX(all[i].ranks[1], complete_ms);
    g_array_sort(members, by_ranks);
    for (guint i = minimum; i < members->len; i++) {
        struct shape shape = *shapes_get(loader->shapes, all[i].pod->shape);

        shape.follows_gang = true;
        all[i].pod->shape = shapes_add(loader->shapes, &shape);
    }
}

static bool has_minimum(const struct loader *loader)
{
    for (uint32_t i = 0; i < shapes_count(loader->shapes); i++)
        if (shapes_get(loader->shapes, i)->gang_minimum)
            return true;
    return false;
}

void gangs_split_at_minimum(struct loader *loader, const struct pod_list *lists, size_t count)
{
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) gangs = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);

    for (size_t list = has_minimum(loader) ? 0 : count; list < count; list++) {
        const GArray *pods = lists[list].pods;

        for (guint i = 0; pods && i < pods->len; i++) {
            const struct shape *shape = shapes_get(loader->shapes, pod_at(pods, i)->shape);

            if (!shape->gang || !shape->gang_minimum)
                continue;

            GArray *members = g_hash_table_lookup(by_name, shape->gang);
            struct member member = member_of(loader, pod_at(pods, i));

            if (!members) {
                g_ptr_array_add(gangs, members = g_array_new(false, false, sizeof member));
                g_hash_table_insert(by_name, (gpointer)shape->gang, members);
            }
            g_array_append_val(members, member);
        }
    }
    for (guint i = 0; i < gangs->len; i++)
        split(loader, gangs->pdata[i]);
}
