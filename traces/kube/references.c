#include "traces/kube/references.h"

#include <string.h>

#include "traces/kube/dra/claims.h"
#include "traces/kube/dra/device_sets.h"
#include "traces/kube/objects/store.h"
#include "traces/loader/inventory.h"

static int64_t end_of(const struct pod *pod)
{
    return pod->duration_ms == RUNS_TO_THE_END ? INT64_MAX : pod->arrival_ms + pod->duration_ms;
}

static int by_arrival(const void *a, const void *b)
{
    const struct pod *first = *(const struct pod *const *)a;
    const struct pod *second = *(const struct pod *const *)b;

    return THREE_WAY(first->arrival_ms, second->arrival_ms);
}

static bool takes_devices(const struct value *spec)
{
    FOR_EACH_CHILD(request, value_path(spec, "devices requests")) {
        const struct value *exactly = value_get_or(request, "exactly", request);
        bool is_admin = false;

        if (!value_get_boolean(exactly, "adminAccess", &is_admin, NULL) || !is_admin)
            return true;
    }
    return false;
}

/* The shape, with the claim's line replaced. */
static uint32_t without_claim(struct loader *loader, uint32_t number, const char *claim,
                              const char *node)
{
    struct shape shape = *shapes_get(loader->shapes, number);
    g_auto(GStrv) lines = g_strsplit(shape.claims ? shape.claims : "", "\n", -1);

    for (char **line = lines; *line; line++) {
        if (g_str_has_prefix(*line, claim) && strcspn(*line, "\t") == strlen(claim)) {
            g_free(*line);
            *line = g_strdup_printf("%c%s", HELD_BY_ANOTHER, shape.admitted ? "" : node);
        }
    }

    g_autofree char *claims = g_strjoinv("\n", lines);

    shape.claims = claims;
    if (shape.life.successor) /* The holder's own successor may take the claim elsewhere. */
        shape.life.successor = without_claim(loader, shape.life.successor - 1, claim, "") + 1;
    return shapes_add(loader->shapes, &shape);
}

/* Of the pods that could hold the claim, the one that preemption would take last; or NULL. */
static const struct pod *find_holder(const struct loader *loader, const GPtrArray *pods,
                                     int64_t last_end_ms)
{
    const struct pod *first = pods->pdata[0];
    const struct pod *holder = NULL;

    for (guint i = 0; i < pods->len; i++) {
        const struct pod *pod = pods->pdata[i];
        const struct shape *shape = shapes_get(loader->shapes, pod->shape);

        if (shape->admitted && pod->arrival_ms == first->arrival_ms && end_of(pod) == last_end_ms &&
            (!holder || shape->priority > shapes_get(loader->shapes, holder->shape)->priority))
            holder = pod;
    }
    return holder;
}

static bool assign(struct loader *loader, const char *claim, GPtrArray *pods, GError **error)
{
    const struct value *spec = kube_find_key(loader, claim);
    int64_t last_end_ms = INT64_MIN;
    bool overlap = false;

    g_ptr_array_sort(pods, by_arrival);
    for (guint i = 0; i < pods->len; i++) {
        overlap |= ((const struct pod *)pods->pdata[i])->arrival_ms < last_end_ms;
        last_end_ms = MAX(last_end_ms, end_of(pods->pdata[i]));
    }
    if (!overlap || !takes_devices(spec))
        return true;

    const struct pod *holder = find_holder(loader, pods, last_end_ms);

    if (!holder)
        return loader_refuse_unless_ignored(
            loader, spec->at, "shared-claims",
            FORMATTED("%s share the %s, and migsim can follow that only while one of them holds "
                      "it in a dump that is read \"as: state\"",
                      COUNTED(pods->len, "pod"), SHOWN(claim)),
            "each pod of such a claim gets devices of its own", error);

    const char *node = shapes_get(loader->shapes, holder->shape)->node;

    for (guint i = 0; i < pods->len; i++) {
        struct pod *pod = pods->pdata[i];

        if (pod != holder)
            pod->shape = without_claim(loader, pod->shape, claim, node);

        struct shape shape = *shapes_get(loader->shapes, pod->shape);

        shape_stay(&shape, "it shares a ResourceClaim with another pod");
        pod->shape = shapes_add(loader->shapes, &shape);
    }
    return true;
}

static void note_claims(const struct shape *shape, struct pod *pod, GHashTable *users,
                        GPtrArray *claims)
{
    g_auto(GStrv) lines = g_strsplit(shape->claims, "\n", -1);

    for (char **line = lines; *line; line++) {
        if (!g_str_has_prefix(*line, "ResourceClaim "))
            continue;
        (*line)[strcspn(*line, "\t")] = '\0';

        GPtrArray *pods = g_hash_table_lookup(users, *line);

        if (!pods) {
            g_ptr_array_add(claims, g_strdup(*line));
            g_hash_table_insert(users, claims->pdata[claims->len - 1], pods = g_ptr_array_new());
        }
        if (!pods->len || pods->pdata[pods->len - 1] != pod)
            g_ptr_array_add(pods, pod);
    }
}

/* A ResourceClaim that several pods name is allocated once, and ties them all to one node. Leave
 * each such claim to one pod that is on its node already and outlasts the others. Those get shapes
 * in which its line says so. A claim that has no such pod is refused. */
static bool shared_claims_assign(struct loader *loader, const struct pod_list *lists, size_t count,
                                 GError **error)
{
    g_autoptr(GPtrArray) claims = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) users =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);

    for (const struct pod_list *list = lists; list < lists + count; list++) {
        for (guint i = 0; list->pods && i < list->pods->len; i++) {
            const struct shape *shape = shapes_get(loader->shapes, pod_at(list->pods, i)->shape);

            if (shape->claims && !shape->rejection)
                note_claims(shape, pod_at(list->pods, i), users, claims);
        }
    }
    for (guint i = 0; i < claims->len; i++)
        if (!assign(loader, claims->pdata[i], g_hash_table_lookup(users, claims->pdata[i]), error))
            return false;
    return true;
}

static void resolve_priority(struct loader *loader, struct shape *shape)
{
    const struct priority_class *priority = kube_priority_class(loader, shape->priority_class);

    shape->priority = priority ? priority->value : 0;
    shape->life.never_preempts |= priority && priority->never_preempts;
    if (!priority && !shape->rejection &&
        strcmp(shape->priority_class, DEFAULT_PRIORITY_CLASS) != 0)
        shape->rejection =
            arena_printf(loader->arena, "Forbidden: no PriorityClass with name %s was found",
                         shape->priority_class);
}

/* The passes run in this order, because pods that are on their nodes take from the counters that
 * the requests of the other pods create. */
enum pass {
    PASS_TO_BE_PLACED,
    PASS_IF_RECREATED,
    PASS_ON_ITS_NODE,
    PASSES
};

/* Which pod uses a shape, and in which pass its claims are resolved. */
struct usage {
    const struct pod *pod; /* The first that has it, or that is recreated in it; or NULL. */
    struct location at;
    enum pass pass;
};

static struct usage *find_usages(const struct loader *loader, const struct pod_list *lists,
                                 size_t count)
{
    struct usage *usages = g_new0(struct usage, shapes_count(loader->shapes) + 1);

    for (const struct pod_list *list = lists; list < lists + count; list++) {
        for (guint i = 0; list->pods && i < list->pods->len; i++) {
            const struct pod *pod = pod_at(list->pods, i);
            const struct shape *shape = shapes_get(loader->shapes, pod->shape);
            struct usage *own = &usages[pod->shape];

            if (!own->pod || own->pass == PASS_IF_RECREATED)
                *own = (struct usage){pod, list->at,
                                      shape->admitted ? PASS_ON_ITS_NODE : PASS_TO_BE_PLACED};
            if (shape->life.successor && !usages[shape->life.successor - 1].pod)
                usages[shape->life.successor - 1] =
                    (struct usage){pod, list->at, PASS_IF_RECREATED};
        }
    }
    return usages;
}

static bool add_claims(struct claims *claims, const struct shape *shape, struct demand *demand,
                       GError **error)
{
    g_auto(GStrv) lines = g_strsplit(shape->claims, "\n", -1);

    for (char **line = lines; *line; line++)
        if (!claims_add(claims, *line, demand, error))
            return false;
    return true;
}

static bool resolve_devices(struct loader *loader, struct claims *claims, const struct usage *usage,
                            struct shape *shape, GError **error)
{
    struct mig_request_spec request = *shapes_request(loader->shapes, shape->request);
    uint32_t node = shape->admitted ? inventory_find(loader, shape->node) : MIG_NO_NODE;
    g_autoptr(GArray) held = g_array_new(false, false, sizeof(struct mig_device));
    g_autoptr(GString) name = g_string_new(NULL);
    g_autoptr(GError) problem = NULL;
    struct demand demand = {.at = usage->at,
                            .pod = usage->pod ? pod_name(usage->pod, name) : "",
                            .node = node == MIG_NO_NODE ? NULL : inventory_node(loader, node),
                            .held = held};

    if (!claims_add_resources(claims, &request, &demand, error))
        return false;
    if (shape->claims && usage->pod && !add_claims(claims, shape, &demand, &problem)) {
        /* Without events, only preemption could make it matter. */
        if (usage->pass != PASS_IF_RECREATED || value_get(loader->scenario, "events")) {
            g_propagate_error(error, g_steal_pointer(&problem));
            return false;
        }
        if (loader_first_mention(loader, UNMET_CLAIM.resource))
            input_warn(loader->warnings, (struct location){0},
                       "if the pod %s or one like it is preempted, its replacement stays down: %s",
                       SHOWN(demand.pod), problem->message);
        demand.wants[0] = UNMET_CLAIM;
        demand.want_count = 1;
    }
    if (held->len)
        shape->held = ARENA_MAKE(
            loader->arena, struct mig_decision, node, held->len,
            arena_copy(loader->arena, held->data, held->len * sizeof(struct mig_device)));
    request.wants = demand.wants;
    request.want_count = demand.want_count;
    request.counters = demand.counters;
    request.counter_count = demand.counter_count;
    shape->request = shapes_add_request(loader->shapes, &request);
    return true;
}

static bool needs_dra(const struct loader *loader, const struct shape *shape)
{
    const struct mig_request_spec *request = shapes_request(loader->shapes, shape->request);
    bool needs = shape->claims != NULL;

    for (size_t i = 0; i < request->want_count; i++)
        needs |= kube_class_of_resource(loader, request->wants[i].resource) != NULL;
    for (size_t i = 0; i < request->counter_count; i++)
        needs |= kube_class_of_resource(loader, request->counters[i].resource) ||
                 g_str_has_prefix(request->counters[i].resource, CLASS_RESOURCE_PREFIX);
    return needs;
}

static bool resolve_claims(struct loader *loader, const struct pod_list *lists, size_t count,
                           bool *uses_slices, GError **error)
{
    if (!shared_claims_assign(loader, lists, count, error))
        return false;

    g_autoptr(Arena) arena = arena_create();
    struct claims *claims = claims_create(loader, arena);
    g_autofree struct usage *usages = find_usages(loader, lists, count);

    for (enum pass pass = 0; pass < PASSES; pass++) {
        for (uint32_t i = 0; i < shapes_count(loader->shapes); i++) {
            struct shape shape = *shapes_get(loader->shapes, i);

            if (usages[i].pass != pass || !needs_dra(loader, &shape))
                continue;
            if (!resolve_devices(loader, claims, &usages[i], &shape, error))
                return false;
            shapes_amend(loader->shapes, i, &shape);
        }
    }
    *uses_slices = claims_use_slices(claims);
    return true;
}

static bool any_asks_for_memory(const struct shapes *shapes)
{
    for (uint32_t i = 0; i < shapes_request_count(shapes); i++) {
        const struct mig_request_spec *request = shapes_request(shapes, i);

        for (size_t j = 0; j < request->want_count; j++) {
            const struct mig_want_details *details = request->wants[j].details;

            if (details && details->memory_mib)
                return true;
        }
    }
    return false;
}

bool references_resolve(struct loader *loader, const struct pod_list *lists, size_t count,
                        GError **error)
{
    bool any_needs_dra = false;
    bool uses_slices = false;

    for (uint32_t i = 0; i < shapes_count(loader->shapes); i++) {
        struct shape shape = *shapes_get(loader->shapes, i);

        any_needs_dra = any_needs_dra || needs_dra(loader, &shape);
        if (shape.priority_class) {
            resolve_priority(loader, &shape);
            shapes_amend(loader->shapes, i, &shape);
        }
    }
    if (any_needs_dra && !resolve_claims(loader, lists, count, &uses_slices, error))
        return false;
    /* Slices that no pod looks at must not set the nodes of a file apart from those of a group. */
    if (!uses_slices)
        slices_publish(loader, 0);
    /* Nor must the few MiB by which drivers differ on one model. */
    if (!any_asks_for_memory(loader->shapes))
        for (guint i = 0; i < loader->nodes->len; i++)
            labels_use_model_memory(loader->arena, inventory_node(loader, i));
    return true;
}
