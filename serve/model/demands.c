#include "serve/model/demands.h"

#include "serve/model/excerpt.h"
#include "sim/compiled/compiled.h"
#include "traces/kube/dra/claims.h"
#include "traces/kube/dra/device_sets.h"
#include "traces/kube/objects/store.h"
#include "traces/kube/pods/pod_spec.h"

struct demands {
    struct loader *loader;
    struct mig_cluster *cluster;
    struct claims *claims;
    GHashTable *by_key;
    GHashTable *requests; /* By the loader's number. */
    struct mig_want any_device;
};

GRefString *demand_key(const char *needs, const char *constraints, const char *const *claims,
                       size_t claim_count)
{
    g_autoptr(GString) text = g_string_new("[");

    g_string_append_c(g_string_append(text, needs), ',');
    g_string_append(text, constraints ? constraints : "{}");
    for (size_t i = 0; i < claim_count; i++)
        g_string_append(g_string_append_c(text, ','), claims[i] ? claims[i] : "null");
    return g_ref_string_new(g_string_append_c(text, ']')->str);
}

static struct mig_want want_of_any_device(struct loader *loader)
{
    const GPtrArray *sets = device_sets_all(loader);
    struct mig_claim_match *matches =
        ARENA_NEW(loader->arena, struct mig_claim_match, sets->len + 1);

    for (guint i = 0; i < sets->len; i++) {
        const struct mig_slices *slices = &((const struct device_set *)sets->pdata[i])->slices;

        matches[i] = (struct mig_claim_match){.slices = slices, .gpus = UINT64_MAX};
        for (size_t at = 0; at < slices->device_count; at++)
            matches[i].profiles |= UINT32_C(1) << slices->devices[at].profile;
    }
    return (struct mig_want){.resource = "allocated", .matches = matches, .match_count = sets->len};
}

struct demands *demands_create(struct loader *loader, struct mig_cluster *cluster)
{
    struct arena *arena = loader->arena;
    GHashTable *by_key =
        g_hash_table_new_full(g_str_hash, g_str_equal, (GDestroyNotify)g_ref_string_release, NULL);

    return ARENA_MAKE(arena, struct demands, loader, cluster, claims_create(loader, arena),
                      arena_own_table(arena, by_key),
                      arena_own_table(arena, g_hash_table_new(NULL, NULL)),
                      want_of_any_device(loader));
}

guint demands_count(const struct demands *demands)
{
    return g_hash_table_size(demands->by_key);
}

static const struct mig_request *compile(struct demands *demands, struct mig_request_spec spec)
{
    struct shapes *shapes = demands->loader->shapes;

    spec.counter_count = 0;

    uint32_t number = shapes_add_request(shapes, &spec);
    const struct mig_request *request =
        g_hash_table_lookup(demands->requests, GUINT_TO_POINTER(number));

    if (!request && require_memory(mig_request_create(
                        demands->cluster, shapes_request(shapes, number), &request)) == MIG_OK)
        g_hash_table_insert(demands->requests, GUINT_TO_POINTER(number), (gpointer)request);
    return request;
}

static const struct mig_request *compile_anywhere(struct demands *demands,
                                                  const struct mig_want *wants, size_t count)
{
    static const struct mig_toleration everything = {.any_value = true};

    return compile(demands, (struct mig_request_spec){.wants = wants,
                                                      .want_count = count,
                                                      .tolerations = &everything,
                                                      .toleration_count = 1});
}

const struct mig_request *demands_of_devices(struct demands *demands, uint32_t count)
{
    struct mig_want want = demands->any_device;

    want.count = count;
    return compile_anywhere(demands, &want, 1);
}

/* Would the allocator write no more than the names of devices for each request? */
static bool is_plain(const struct value *claim)
{
    FOR_EACH_CHILD(request, value_path(claim, "devices requests")) {
        const struct value *exactly = value_get(request, "exactly");

        if (!exactly || value_get(exactly, "capacity") || value_get(exactly, "tolerations") ||
            value_text_is(exactly, "adminAccess", "true") ||
            value_text_is(exactly, "allocationMode", "All"))
            return false;
    }
    return value_first(value_path(claim, "devices requests")) != NULL;
}

static bool add_claims(struct demands *demands, const struct value *first, struct demand *all,
                       struct pod_demand *out, GError **error)
{
    bool is_allocatable = first && !all->want_count;

    for (const struct value *claim = first; claim; claim = claim->next) {
        if (claim->kind == VALUE_NULL)
            return INPUT_FAIL(error, (struct location){0}, "one of its claims is not known yet");
        kube_keep(demands->loader, "ResourceClaim", "", "new", claim);
        if (!claims_add(demands->claims, "ResourceClaim new", all, error))
            return false;
        is_allocatable &= is_plain(claim);
    }
    for (size_t i = 0; i < all->want_count; i++)
        is_allocatable &= !all->wants[i].share && !all->wants[i].details;
    out->is_allocatable = is_allocatable && all->want_count == all->request_count;
    return true;
}

static bool read_demand(struct demands *demands, const struct value *parts, struct pod_demand *out,
                        GError **error)
{
    struct loader *loader = demands->loader;
    struct shape_draft draft;
    struct demand all = {.pod = "in question"};

    if (value_count(parts) < 2)
        return INPUT_FAIL(error, (struct location){0}, "it is nested too deeply, or is not UTF-8");

    const struct value *claims = parts->first->next->next;
    const struct value *pod = value_overlay(loader->arena, parts->first, parts->first->next);

    out->uses_dra = claims != NULL;
    if (!pod_spec_read(loader, pod, kube_namespace_in(loader, pod), loader->arena, &draft, error))
        return false;

    struct shape shape = *shapes_get(loader->shapes, shape_draft_finish(&draft, loader));
    struct mig_request_spec spec = *shapes_request(loader->shapes, shape.request);

    if (!claims_add_resources(demands->claims, &spec, &all, error))
        return false;

    size_t own_count = all.want_count;
    bool is_whole = add_claims(demands, claims, &all, out, error);

    spec.wants = all.wants;
    spec.want_count = is_whole ? all.want_count : own_count;
    out->anywhere = compile_anywhere(demands, all.wants, spec.want_count);
    out->without_claims = compile_anywhere(demands, all.wants, own_count);
    out->without_devices = compile_anywhere(demands, NULL, 0);
    out->pod = (struct mig_pod){.request = compile(demands, spec),
                                .cpu_milli = shape.cpu_milli,
                                .memory_bytes = shape.memory_bytes,
                                .priority = shape.priority,
                                .owner = shape.owner,
                                .cpu_padding_milli = shape.cpu_padding_milli,
                                .memory_padding_bytes = shape.memory_padding_bytes};
    if (!is_whole)
        return false;
    out->wants_gpus = all.want_count > 0;
    out->uses_dra = false;
    for (size_t i = 0; i < all.want_count; i++)
        out->uses_dra |= all.wants[i].match_count > 0;
    return out->pod.request ||
           INPUT_FAIL(error, (struct location){0}, "%s", mig_status_text(MIG_BAD_REQUEST));
}

const struct pod_demand *demands_find(struct demands *demands, GRefString *key)
{
    struct arena *arena = demands->loader->arena;
    struct pod_demand *demand = g_hash_table_lookup(demands->by_key, key);
    g_autoptr(GError) error = NULL;

    if (demand)
        return demand;
    demand = ARENA_MAKE(arena, struct pod_demand, .wants_gpus = true, .uses_dra = true);
    if (!read_demand(demands, excerpt_read(key, NULL, arena), demand, &error))
        demand->problem = arena_text(arena, error->message);
    g_hash_table_insert(demands->by_key, g_ref_string_acquire(key), demand);
    return demand;
}
