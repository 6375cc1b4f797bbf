#include "traces/kube/claims.h"

#include <string.h>

#include "migpolicy/cluster.h"
#include "traces/kube/cel.h"
#include "traces/kube/objects.h"
#include "traces/kube/slices.h"

#define PARENT_ATTRIBUTE NVIDIA_DRIVER "/parentUUID"

/* The classes that the driver installs, for scenarios that do not list them. */
static const struct value *class_spec(struct loader *loader, const char *name)
{
    g_autofree char *key = kube_key("DeviceClass", "", name);
    bool is_gpu = strcmp(name, NVIDIA_DRIVER) == 0;

    if (!g_hash_table_contains(loader->kube->specs, key) &&
        (is_gpu || strcmp(name, "mig.nvidia.com") == 0)) {
        g_autofree char *text =
            g_strdup_printf("selectors: [{cel: {expression: \"device.attributes['" NVIDIA_DRIVER
                            "'].type == '%s'\"}}]",
                            is_gpu ? "gpu" : "mig");

        g_hash_table_insert(
            loader->kube->specs, g_strdup(key),
            document_from_text(text, name, (struct location){0}, loader->arena, NULL));
    }
    return g_hash_table_lookup(loader->kube->specs, key);
}

static bool add_expressions(GPtrArray *expressions, const struct value *owner, GString *key,
                            GError **error)
{
    FOR_EACH_CHILD(selector, value_get(owner, "selectors")) {
        const struct value *expression = value_path(selector, "cel expression");
        enum cel_verdict verdict;
        struct phrase missing;

        if (!expression)
            return INPUT_FAIL(error, selector->at, "a selector needs cel.expression");
        if (!cel_evaluate(expression, NULL, &verdict, &missing, error))
            return false;
        g_ptr_array_add(expressions, (gpointer)expression);
        g_string_append_printf(key, "%zu:%s", strlen(expression->text), expression->text);
    }
    return true;
}

static bool accepts(struct loader *loader, const GPtrArray *expressions, const struct value *device,
                    bool *accepted, GError **error)
{
    enum cel_verdict verdict = CEL_ACCEPTS;

    for (guint i = 0; verdict == CEL_ACCEPTS && i < expressions->len; i++) {
        const struct value *expression = expressions->pdata[i];
        struct phrase missing;

        if (!cel_evaluate(expression, device, &verdict, &missing, error))
            return false;
        if (verdict == CEL_LACKS_A_KEY)
            input_warn(
                loader->warnings, expression->at,
                "the selector reads \"%s\", which some devices lack or migsim does not know for "
                "them. They are passed over; the real scheduler fails the pod if one lacks it",
                missing.text);
    }
    *accepted = verdict == CEL_ACCEPTS;
    return true;
}

static bool match_set(struct loader *loader, const GPtrArray *expressions,
                      const struct device_set *set, bool instances_only,
                      struct mig_claim_match *match, GError **error)
{
    const struct mig_published_device *devices = set->slices.devices;
    g_autofree bool *accepted = g_new0(bool, set->slices.device_count + 1);
    bool all_gpus_alike = true;

    *match = (struct mig_claim_match){.slices = &set->slices};
    for (size_t i = 0; i < set->slices.device_count; i++) {
        if (!(instances_only && devices[i].profile == MIG_WHOLE_GPU) &&
            !accepts(loader, expressions, set->descriptions[i], &accepted[i], error))
            return false;
        match->profiles |= (uint32_t)accepted[i] << devices[i].profile;
        match->gpus |= (uint64_t)accepted[i] << devices[i].gpu;
    }
    for (size_t i = 0; i < set->slices.device_count; i++) {
        if (accepted[i] || !(match->profiles >> devices[i].profile & 1))
            continue;
        if (match->gpus >> devices[i].gpu & 1)
            return INPUT_FAIL(error,
                              ((const struct value *)expressions->pdata[expressions->len - 1])->at,
                              "the selectors accept different profiles on different GPUs, or only "
                              "some starts of a profile, which is not supported");
        all_gpus_alike = false;
    }
    if (all_gpus_alike)
        match->gpus = UINT64_MAX;
    return true;
}

/* `request` may be NULL. An instance has a parent, and a whole GPU has none to match. */
static bool match(struct loader *loader, const char *class, const struct value *request,
                  struct mig_want *want, GError **error)
{
    const GPtrArray *sets = loader->kube->device_sets;
    const struct value *spec = class_spec(loader, class);
    g_autoptr(GPtrArray) expressions = g_ptr_array_new();
    g_autoptr(GString) key = g_string_new(want->same_gpu ? "parent " : "any ");

    if (!spec) {
        input_warn(
            loader->warnings, request ? request->at : (struct location){0},
            "the DeviceClass %s is in no file of the scenario, so its claims can never be met",
            SHOWN(class));
        return true;
    }
    if (!add_expressions(expressions, spec, key, error) ||
        !add_expressions(expressions, request, key, error))
        return false;
    if (!g_hash_table_contains(loader->kube->matches, key->str)) {
        struct mig_claim_match *matches =
            ARENA_NEW(loader->arena, struct mig_claim_match, sets->len + 1);

        for (guint i = 0; i < sets->len; i++)
            if (!match_set(loader, expressions, sets->pdata[i], want->same_gpu != 0, &matches[i],
                           error))
                return false;
        g_hash_table_insert(loader->kube->matches, g_strdup(key->str), matches);
    }
    want->matches = g_hash_table_lookup(loader->kube->matches, key->str);
    want->match_count = sets->len;
    return true;
}

bool claim_match_class(struct loader *loader, const char *class, struct mig_want *want,
                       GError **error)
{
    return match(loader, class, NULL, want, error);
}

static bool covers(const struct value *constraint, const struct value *request)
{
    const struct value *names = value_get(constraint, "requests");

    FOR_EACH_CHILD(name, names)
        if (strcmp(name->text, value_text(request, "name", "")) == 0)
            return true;
    return !value_first(names);
}

/* Requests under one parentUUID constraint get one number, and constraints that overlap merge. */
static void group_by_parent(struct loader *loader, const struct value *devices,
                            struct want_list *wants, size_t first)
{
    FOR_EACH_CHILD(constraint, value_get(devices, "constraints")) {
        const char *attribute = value_text(constraint, "matchAttribute", "distinctAttribute");
        uint8_t number = 0;
        size_t at = first;

        if (strcmp(attribute, PARENT_ATTRIBUTE) != 0) {
            if (!g_str_has_suffix(attribute, "/productName") &&
                !g_str_has_suffix(attribute, "/architecture"))
                kube_warn_unmodelled(loader, constraint->at,
                                     phrase_printf("a constraint on %s", attribute).text,
                                     "any devices of the node pass it");
            continue;
        }
        FOR_EACH_CHILD(request, value_get(devices, "requests")) {
            uint8_t old = wants->items[at++].same_gpu;

            if (!covers(constraint, request))
                continue;
            number = number ? number : old ? old : (uint8_t)at;
            for (size_t i = first; i < wants->count; i++)
                if (i == at - 1 || (old && wants->items[i].same_gpu == old))
                    wants->items[i].same_gpu = number;
        }
    }
}

static bool read_request(struct loader *loader, const struct value *request, struct mig_want *want,
                         GError **error)
{
    const struct value *exactly =
        value_get(request, "exactly") ? value_get(request, "exactly") : request; /* v1beta1 */
    const struct value *class = NULL;
    int64_t count = 1;
    unsigned mode = 0;

    if (value_get(request, "firstAvailable"))
        return INPUT_FAIL(error, request->at,
                          "firstAvailable is not supported; use exactly, with a selector that "
                          "accepts each choice");
    if (!value_require(exactly, "deviceClassName", &class, error) ||
        !value_get_choice(exactly, "allocationMode", KEYS("ExactCount"), &mode, error) ||
        !value_get_integer(exactly, "count", 1, MIG_MAX_DEVICE_COUNT, &count, error))
        return false;
    if (strcmp(value_text(exactly, "adminAccess", ""), "true") == 0 ||
        value_get(exactly, "capacity"))
        kube_warn_unmodelled(loader, request->at, "a request's adminAccess or capacity",
                             "it takes whole devices for itself");
    want->resource = class->text;
    want->count = (uint32_t)count;
    return match(loader, class->text, exactly, want, error);
}

/* "gpu-N" or "gpu-N-mig-PROFILE-ID-START". What is not understood is left for the policy to place.
 */
static void add_held_device(struct want_list *wants, const char *name, size_t want)
{
    g_auto(GStrv) parts = g_strsplit(name, "-", -1);
    guint count = g_strv_length(parts);
    struct mig_device device = {.profile = MIG_WHOLE_GPU, .want = (uint8_t)want};

    if (count < 2)
        return;
    device.gpu = (uint16_t)g_ascii_strtoull(parts[1], NULL, 10);
    device.start = count > 2 ? (uint8_t)g_ascii_strtoull(parts[count - 1], NULL, 10) : 0;
    for (size_t i = 0; count > 2 && i < wants->model->profile_count; i++)
        if (wants->model->profiles[i].id == g_ascii_strtoll(parts[count - 2], NULL, 10))
            device.profile = (uint8_t)i;
    g_array_append_val(wants->held, device);
}

bool claim_add_wants(struct loader *loader, const struct value *spec, struct want_list *wants,
                     GError **error)
{
    const struct value *devices = value_get(spec, "devices");
    const struct value *requests = value_get(devices, "requests");
    size_t at = wants->count;

    if (!value_expect(requests, VALUE_LIST, error))
        return false;
    if (requests && requests->count > MIG_MAX_WANTS - at)
        return INPUT_FAIL(error, requests->at, "a pod may make at most %d requests for devices",
                          MIG_MAX_WANTS);
    wants->count += requests ? requests->count : 0;
    group_by_parent(loader, devices, wants, at);
    FOR_EACH_CHILD(request, requests) {
        FOR_EACH_CHILD(result, wants->held ? value_get(spec, "results") : NULL)
            if (strcmp(value_text(result, "request", ""), value_text(request, "name", "")) == 0)
                add_held_device(wants, value_text(result, "device", ""), at);
        if (!read_request(loader, request, &wants->items[at++], error))
            return false;
    }
    return true;
}
