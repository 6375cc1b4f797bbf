#include "traces/kube/dra/claims.h"

#include <string.h>

#include "traces/input/document.h"
#include "traces/kube/dra/cel.h"
#include "traces/kube/dra/device_sets.h"
#include "traces/kube/dra/request_outcome.h"
#include "traces/kube/dra/slices.h"
#include "traces/kube/objects/store.h"
#include "traces/loader/inventory.h"

#define OWN(attribute) NVIDIA_DRIVER "/" attribute

/* A constraint names a request, or one of its choices as REQUEST/CHOICE. */
static bool covers(const struct value *constraint, const struct value *request)
{
    const struct value *names = value_get(constraint, "requests");
    const char *own = value_text(request, "name", "");

    FOR_EACH_CHILD(name, names)
        if (g_str_has_prefix(name->text, own) && strcspn(name->text, "/") == strlen(own))
            return true;
    return !value_first(names);
}

static bool is_on_parent(const struct value *constraint)
{
    FOR_EACH_CHILD(name, value_get(constraint, "requests"))
        if (strchr(name->text, '/'))
            return false;
    return value_text_is(constraint, "matchAttribute", OWN("parentUUID"));
}

/* `devices` is a claim's spec.devices. Requests that must be served by one GPU get the same number
 * in `same_gpu`, from 1 to the number of requests; it starts as zeros. Constraints that overlap
 * merge. */
static void constraints_group(const struct value *devices, uint8_t same_gpu[MIG_MAX_WANTS])
{
    FOR_EACH_CHILD(constraint, value_get(devices, "constraints")) {
        uint8_t number = 0;
        size_t at = 0;

        FOR_EACH_CHILD(request, is_on_parent(constraint) ? value_get(devices, "requests") : NULL) {
            uint8_t old = same_gpu[at++];

            if (!covers(constraint, request))
                continue;
            number = number ? number : old ? old : (uint8_t)at;
            for (size_t i = 0; i < MIG_MAX_WANTS; i++)
                if (i == at - 1 || (old && same_gpu[i] == old))
                    same_gpu[i] = number;
        }
    }
}

static bool may_take_several(const struct value *request)
{
    FOR_EACH_CHILD(choice, value_get(request, "firstAvailable"))
        if (may_take_several(choice))
            return true;
    request = value_get_or(request, "exactly", request);
    return strcmp(value_text(request, "count", "1"), "1") != 0 ||
           value_text_is(request, "allocationMode", "All");
}

static bool always_holds(const struct value *constraint, const struct value *devices)
{
    size_t requests = 0;
    bool several = false;
    bool parts = false;

    FOR_EACH_CHILD(request, value_get(devices, "requests")) {
        if (covers(constraint, request)) {
            several |= requests++ || may_take_several(request);
            parts |= value_get(request, "capacity") || value_path(request, "exactly capacity");
        }
    }
    if (value_text_is(constraint, "distinctAttribute", OWN("uuid")))
        return requests == 1 || !parts;
    return !several || g_strv_contains(KEYS(OWN("productName"), OWN("architecture"), OWN("brand"),
                                            OWN("cudaComputeCapability"), OWN("driverVersion"),
                                            OWN("cudaDriverVersion")),
                                       value_text(constraint, "matchAttribute", ""));
}

/* Refuse the other constraints, unless any devices of one node would meet them. */
static bool constraints_check(struct loader *loader, const struct value *devices, GError **error)
{
    FOR_EACH_CHILD(constraint, value_get(devices, "constraints")) {
        const char *attribute = value_text(constraint, "matchAttribute",
                                           value_text(constraint, "distinctAttribute", NULL));

        if (!attribute)
            return INPUT_FAIL(error, constraint->at,
                              "a constraint needs matchAttribute or distinctAttribute");
        if (!is_on_parent(constraint) && !always_holds(constraint, devices) &&
            !loader_refuse_unless_ignored(
                loader, constraint->at, attribute,
                FORMATTED("migsim cannot tell which devices meet this constraint on %s",
                          SHOWN(attribute)),
                "any devices of one node meet it", error))
            return false;
    }
    return true;
}

struct claims {
    struct loader *loader;
    struct counted_devices *counted;
    GHashTable *outcomes;  /* From the spelling of a request's choices. */
    GHashTable *templates; /* Those that ComputeDomains make, by kube_key(). */
    const struct value *taint_rule;
    bool uses_slices;
};

static void note_object(gpointer key, gpointer spec, gpointer data)
{
    struct claims *claims = data;
    const struct value *name = value_path(spec, "channel resourceClaimTemplate name");

    if (g_str_has_prefix(key, "DeviceTaintRule ") &&
        !value_text_is(value_get(spec, "taint"), "effect", "None"))
        claims->taint_rule = spec;
    if (!g_str_has_prefix(key, "ComputeDomain ") || !name)
        return;

    const char *path = strchr(key, ' ') + 1;
    g_autofree char *space = g_strndup(path, strcspn(path, "/"));

    g_hash_table_insert(
        claims->templates, kube_key("ResourceClaimTemplate", space, name->text),
        document_from_text("devices: {requests: [{name: channel, deviceClassName: " CHANNEL_CLASS
                           "}]}",
                           "a ComputeDomain's template", name->at, claims->loader->arena, NULL));
}

struct claims *claims_create(struct loader *loader, struct arena *arena)
{
    struct claims *claims = ARENA_MAKE(
        arena, struct claims, .loader = loader, .counted = counted_devices_create(loader, arena),
        .outcomes = arena_table(arena, g_free), .templates = arena_table(arena, g_free));

    g_hash_table_foreach(kube_specs(loader), note_object, claims);
    return claims;
}

bool claims_use_slices(const struct claims *claims)
{
    return claims->uses_slices;
}

static bool add_counter(struct demand *demand, struct mig_counter counter, GError **error)
{
    size_t at = 0;

    while (at < demand->counter_count &&
           strcmp(demand->counters[at].resource, counter.resource) != 0)
        at++;
    if (at == G_N_ELEMENTS(demand->counters))
        return INPUT_FAIL(error, demand->at, "the pod %s asks for more than %zu kinds of resources",
                          SHOWN(demand->pod), at);
    if (at == demand->counter_count)
        demand->counters[demand->counter_count++] = counter;
    else
        demand->counters[at].amount += counter.amount;
    return true;
}

static bool add_want(struct demand *demand, struct mig_want want, GError **error)
{
    if (demand->want_count == MIG_MAX_WANTS)
        return INPUT_FAIL(error, demand->at, "the pod %s makes more than %d requests for devices",
                          SHOWN(demand->pod), MIG_MAX_WANTS);
    demand->wants[demand->want_count++] = want;
    return true;
}

/* `want` has what the choices do not settle, such as its name. */
static bool add_request(struct claims *claims, const struct selection *choices, size_t count,
                        struct mig_want want, struct demand *demand, GError **error)
{
    g_autoptr(GString) key = g_string_new(NULL);

    g_string_printf(key, "%p %d ", (const void *)want.matches, choices->request != NULL);
    for (size_t i = 0; i < count; i++)
        selection_append_key(key, &choices[i]);
    if (!g_hash_table_contains(claims->outcomes, key->str)) {
        struct outcome outcome = {.want = want};

        if (!request_outcome(claims->loader, claims->counted, choices, count, &outcome, error))
            return false;
        claims->uses_slices |= outcome.want.count > 0;
        g_hash_table_insert(claims->outcomes, g_strdup(key->str),
                            arena_copy(claims->loader->arena, &outcome, sizeof outcome));
    }

    const struct outcome *outcome = g_hash_table_lookup(claims->outcomes, key->str);

    want.count = outcome->want.count;
    want.share = outcome->want.share;
    want.matches = outcome->want.matches;
    want.match_count = outcome->want.match_count;
    want.details = outcome->want.details;
    return want.count ? add_want(demand, want, error)
                      : !outcome->counter.amount || add_counter(demand, outcome->counter, error);
}

static bool add_extended(struct claims *claims, const char *class, struct mig_want want,
                         struct demand *demand, GError **error)
{
    struct selection selection = {.at = demand->at,
                                  .class = class,
                                  .class_spec = selection_class(claims->loader, class),
                                  .count = want.count,
                                  .is_allocated = demand->node != NULL};

    return add_request(claims, &selection, 1, want, demand, error);
}

bool claims_add_resources(struct claims *claims, const struct mig_request_spec *request,
                          struct demand *demand, GError **error)
{
    for (size_t i = 0; i < request->want_count; i++) {
        struct mig_want want = request->wants[i];
        const char *class =
            want.share ? NULL : kube_class_of_resource(claims->loader, want.resource);

        if (!(class ? add_extended(claims, class, want, demand, error)
                    : add_want(demand, want, error)))
            return false;
    }
    for (size_t i = 0; i < request->counter_count; i++) {
        struct mig_counter counter = request->counters[i];
        const char *class = g_str_has_prefix(counter.resource, CLASS_RESOURCE_PREFIX)
                                ? counter.resource + strlen(CLASS_RESOURCE_PREFIX)
                                : kube_class_of_resource(claims->loader, counter.resource);
        struct mig_want want = {.resource = class,
                                .count = (uint32_t)MIN(counter.amount, MIG_MAX_DEVICE_COUNT)};

        if (!(class && want.count && !counted_devices_is_listed(claims->counted, counter.resource)
                  ? add_extended(claims, class, want, demand, error)
                  : add_counter(demand, counter, error)))
            return false;
    }
    demand->request_count = demand->want_count;
    return true;
}

/* A result names its request, or the choice that was taken as REQUEST/CHOICE. */
static bool is_result_of(const struct value *result, const struct value *request,
                         const struct selection *choice)
{
    g_autofree char *name = g_strconcat(value_text(request, "name", ""),
                                        value_get(request, "firstAvailable") ? "/" : NULL,
                                        value_text(choice->request, "name", ""), NULL);

    return value_text_is(result, "request", name);
}

/* Add what the claim records for a choice. `*recorded` stays false if that is nothing, or is not
 * to be found on the pod's node. */
static bool add_recorded(struct claims *claims, const struct value *results,
                         const struct value *request, struct selection choice,
                         struct demand *demand, bool *recorded, GError **error)
{
    const char *listed = class_resource(choice.class);
    guint first = demand->held->len;

    FOR_EACH_CHILD(result, results) {
        struct mig_device device;

        if (!is_result_of(result, request, &choice))
            continue;
        *recorded = true;
        if (strcmp(value_text(result, "driver", NVIDIA_DRIVER), NVIDIA_DRIVER) != 0) {
            const char *resource = counted_devices_counter_of(claims->counted, result);

            if (!resource && counted_devices_is_listed(claims->counted, listed))
                resource = listed;
            if (resource && !add_counter(demand, (struct mig_counter){resource, 1}, error))
                return false;
        } else if (device_set_locate(claims->loader, demand->node, value_text(result, "device", ""),
                                     &device)) {
            device.want = (uint8_t)demand->want_count;
            g_array_append_val(demand->held, device);
            choice.recorded_profiles |= UINT32_C(1) << device.profile;
        } else {
            g_array_set_size(demand->held, first);
            *recorded = false;
            return true;
        }
    }
    choice.recorded_model = demand->node->model;
    choice.count = demand->held->len - first;
    choice.takes_all = false;
    return !choice.count || add_request(claims, &choice, 1,
                                        (struct mig_want){.resource = choice.class}, demand, error);
}

static bool read_choices(struct loader *loader, const struct value *request,
                         struct selection choices[MAX_CHOICES], size_t *count, GError **error)
{
    const struct value *list = value_get(request, "firstAvailable");
    const struct value *exactly = value_get(request, "exactly"); /* v1beta1 has none. */

    if (!value_expect(list, VALUE_LIST, error))
        return false;
    if (list && (!list->count || list->count > MAX_CHOICES || exactly))
        return INPUT_FAIL(error, list->at,
                          "a request has either exactly, or firstAvailable with 1 "
                          "to %d choices",
                          MAX_CHOICES);
    FOR_EACH_ITEM(choice, list ? list : exactly ? exactly : request)
        if (*count < MAX_CHOICES && !selection_read(loader, choice, &choices[(*count)++], error))
            return false;
    return *count || INPUT_FAIL(error, request->at, "a request needs exactly or firstAvailable");
}

/* A pod that runs on a node shows that the node has the devices. */
static bool check_node(struct claims *claims, const struct selection *choice,
                       const struct demand *demand, GError **error)
{
    return !demand->node || demand->node->slices || !selection_is_of_gpus(choice) ||
           loader_refuse_unless_ignored(
               claims->loader, choice->at, "ResourceSlice",
               FORMATTED("the pod %s has this claim on the node %s, whose ResourceSlices are in "
                         "no file. Add the output of \"" GET_SLICES "\" %s",
                         SHOWN(demand->pod), SHOWN(demand->node->name),
                         loader_place(claims->loader, "cluster").text),
               "those pods never fit", error);
}

static bool add_claim(struct claims *claims, const struct value *spec, struct demand *demand,
                      GError **error)
{
    const struct value *devices = value_get(spec, "devices");
    const struct value *requests = value_get(devices, "requests");
    const struct value *results = demand->node ? value_get(spec, "results") : NULL;
    uint8_t same_gpu[MIG_MAX_WANTS] = {0};
    size_t first = demand->request_count;

    if (!value_expect_keys(devices, KEYS("requests", "constraints", "config"), error) ||
        !value_expect(requests, VALUE_LIST, error) ||
        (!results && !constraints_check(claims->loader, devices, error)))
        return false;
    if (requests && requests->count > MIG_MAX_WANTS - first)
        return INPUT_FAIL(error, requests->at, "a pod may make at most %d requests for devices",
                          MIG_MAX_WANTS);
    constraints_group(devices, same_gpu);
    FOR_EACH_CHILD(request, requests) {
        struct selection choices[MAX_CHOICES];
        size_t count = 0;
        uint8_t group = same_gpu[demand->request_count++ - first];

        if (!read_choices(claims->loader, request, choices, &count, error))
            return false;

        bool settled = demand->node && choices->is_admin;

        for (size_t i = 0; !settled && i < count; i++) {
            choices[i].is_allocated = demand->node != NULL;
            if (results &&
                !add_recorded(claims, results, request, choices[i], demand, &settled, error))
                return false;
            choices[i].instances_only = group != 0;
        }
        if (!settled &&
            (!check_node(claims, choices, demand, error) ||
             !add_request(claims, choices, count,
                          (struct mig_want){.resource = choices->class,
                                            .same_gpu = group ? (uint8_t)(first + group) : 0},
                          demand, error)))
            return false;
    }
    return true;
}

static bool add_missing(struct claims *claims, const char *key, struct demand *demand,
                        GError **error)
{
    bool lacks_slices = demand->node && !demand->node->slices;

    if (claims->loader->has_all_claims)
        return demand->node || add_want(demand, UNMET_CLAIM, error);
    return loader_refuse_unless_ignored(
               claims->loader, demand->at, "ResourceClaim",
               FORMATTED("the pod %s needs the %s, which is in no file. Add the output of "
                         "\"kubectl get resourceclaims,resourceclaimtemplates -A -o yaml\" %s%s",
                         SHOWN(demand->pod), SHOWN(key),
                         loader_place(claims->loader, "workload").text,
                         lacks_slices ? FORMATTED(", and that of \"" GET_SLICES "\" %s",
                                                  loader_place(claims->loader, "cluster").text)
                                      : ""),
               "a missing claim holds nothing for a pod that is on its node, and other pods that "
               "need one never fit",
               error) &&
           (demand->node || add_want(demand, UNMET_CLAIM, error));
}

bool claims_add(struct claims *claims, const char *line, struct demand *demand, GError **error)
{
    g_auto(GStrv) keys = g_strsplit(line, "\t", -1);

    if (*line == HELD_BY_ANOTHER) {
        uint32_t node = line[1] ? inventory_find(claims->loader, line + 1) : MIG_NO_NODE;

        return node == MIG_NO_NODE ||
               add_counter(demand,
                           (struct mig_counter){counted_devices_pin(claims->counted, node), 1},
                           error);
    }
    if (claims->taint_rule && !demand->node &&
        !loader_refuse_unless_ignored(claims->loader, claims->taint_rule->at, "DeviceTaintRule",
                                      "migsim reads the taints of devices only from their "
                                      "ResourceSlices, and not from a DeviceTaintRule",
                                      "claims get the devices that such a rule taints", error))
        return false;
    for (char **key = keys; *key; key++) {
        const struct value *spec = kube_find_key(claims->loader, *key);

        spec = spec ? spec : g_hash_table_lookup(claims->templates, *key);
        if (spec)
            return add_claim(claims, value_get_or(spec, "spec", spec), demand, error);
    }
    return add_missing(claims, strrchr(line, '\t') ? strrchr(line, '\t') + 1 : line, demand, error);
}
