#include "traces/kube/dra/selection.h"

#include <string.h>

#include "traces/input/document.h"
#include "traces/kube/dra/cel.h"
#include "traces/kube/dra/slices.h"
#include "traces/kube/objects/store.h"

#define NOT_ALLOWED INT64_MAX

/* In thousandths. `*amount` stays as it is if `value` is NULL. */
static bool read_amount(const struct value *value, int64_t *amount, GError **error)
{
    return !value || field_cpu_milli(value_field(value), amount, error);
}

static bool round_up(const struct value *policy, int64_t *amount, GError **error)
{
    const struct value *range = value_get(policy, "validRange");
    const struct value *values = value_get(policy, "validValues");
    int64_t least = 0;
    int64_t most = NOT_ALLOWED;
    int64_t step = 0;
    int64_t next = value_first(values) ? NOT_ALLOWED : *amount;

    FOR_EACH_CHILD(value, values) {
        int64_t valid = 0;

        if (!read_amount(value, &valid, error))
            return false;
        next = valid >= *amount ? MIN(next, valid) : next;
    }
    if (!read_amount(value_get(range, "min"), &least, error) ||
        !read_amount(value_get(range, "max"), &most, error) ||
        !read_amount(value_get(range, "step"), &step, error))
        return false;
    next = MAX(next, least);
    if (step && next != NOT_ALLOWED)
        next = least + (next - least + step - 1) / step * step;
    *amount = next > most ? NOT_ALLOWED : next;
    return true;
}

static bool asks_for_memory(const struct value *value)
{
    const struct value *amounts = value_path(value, "capacity requests");

    if (amounts && amounts->kind == VALUE_MAP && device_entry(NULL, amounts, "memory"))
        return true;
    FOR_EACH_CHILD(child, value)
        if (asks_for_memory(child))
            return true;
    return false;
}

static gboolean is_claim_for_memory(gpointer key, gpointer spec, gpointer unused)
{
    (void)unused;
    return g_str_has_prefix(key, "ResourceClaim") && asks_for_memory(spec);
}

/* The capacity by which a part of a device counts in the GPU figures. That is its memory. But
 * NVIDIA's driver can also hand out `shares`, which take no memory unless a claim asks for it. */
static const struct value *weighed_capacity(const struct loader *loader, const struct value *device)
{
    const struct value *capacities = value_get(device, "capacity");
    const struct value *memory = device_entry(device, capacities, "memory");
    const struct value *shares = device_entry(device, capacities, "shares");

    if (shares && value_text_is(value_get(memory, "requestPolicy"), "default", "0") &&
        !g_hash_table_find(kube_specs(loader), is_claim_for_memory, NULL))
        return shares;
    return memory ? memory : value_first(capacities);
}

/* The part of one capacity that is taken; more than all of it if the device does not fit. */
static bool take(const struct value *capacity, const struct value *asked, bool shareable,
                 uint32_t *part, GError **error)
{
    const struct value *policy = shareable ? value_get(capacity, "requestPolicy") : NULL;
    int64_t all = 0;

    if (!read_amount(value_get_or(capacity, "value", capacity), &all, error))
        return false;

    int64_t amount = all;

    if (!read_amount(asked ? asked : value_get(policy, "default"), &amount, error) ||
        (asked && !round_up(policy, &amount, error)))
        return false;
    *part = amount > all ? MIG_FULL_CAPACITY + 1 : amount ? mig_capacity_part(amount, all) : 0;
    return true;
}

/* `amounts` is the request's capacity.requests, or NULL. `*fits` says whether the idle device could
 * serve it. If the device is shareable, `consumes` gets the part of each capacity, in an order that
 * is the same for all requests and starts with the one by which a part is weighed. */
static bool capacity_consume(struct loader *loader, const struct value *amounts,
                             const struct value *device, bool *fits,
                             uint32_t consumes[MIG_MAX_CAPACITIES], GError **error)
{
    const struct value *capacities = value_get(device, "capacity");
    bool shareable = device_is_shareable(device);
    const struct value *weighed = shareable ? weighed_capacity(loader, device) : NULL;
    size_t others = 0;

    *fits = true;
    FOR_EACH_CHILD(asked, amounts)
        *fits &= device_entry(device, capacities, asked->name) != NULL;
    FOR_EACH_CHILD(capacity, *fits && (shareable || amounts) ? capacities : NULL) {
        const struct value *asked = device_entry(device, amounts, capacity->name);
        size_t slot = capacity == weighed ? 0 : ++others;
        uint32_t part = 0;

        if (!take(capacity, asked, shareable, &part, error))
            return false;
        *fits &= part <= MIG_FULL_CAPACITY;
        if (!shareable)
            continue;
        /* Those that are taken whole or not at all can share the last place. */
        if (slot >= MIG_MAX_CAPACITIES && part % MIG_FULL_CAPACITY && *fits)
            return INPUT_FAIL(error, capacity->at,
                              "a claim takes a part of the capacity \"%s\"; migsim can divide only "
                              "a device's memory and the first %d of its other capacities",
                              SHOWN(capacity->name), MIG_MAX_CAPACITIES - 1);
        slot = MIN(slot, MIG_MAX_CAPACITIES - 1);
        consumes[slot] = MAX(consumes[slot], part);
    }
    return true;
}

uint32_t capacity_claims_served(const uint32_t consumes[MIG_MAX_CAPACITIES])
{
    uint32_t largest = 1;

    for (size_t i = 0; i < MIG_MAX_CAPACITIES; i++)
        largest = MAX(largest, consumes[i]);
    return MIG_FULL_CAPACITY / largest;
}

static const struct {
    const char *name;
    const char *driver;
    const char *type;
    const char *more;
} installed_classes[] = {
    {NVIDIA_DRIVER, NVIDIA_DRIVER, "gpu", ""},
    {"mig.nvidia.com", NVIDIA_DRIVER, "mig", ""},
    {"compute-domain-daemon.nvidia.com", DOMAIN_DRIVER, "daemon", ""},
    {CHANNEL_CLASS, DOMAIN_DRIVER, "channel", " && device.attributes['" DOMAIN_DRIVER "'].id == 0"},
};

const struct value *selection_class(struct loader *loader, const char *name)
{
    const struct value *kept = kube_find(loader, "DeviceClass", "", name);

    for (size_t i = 0; i < G_N_ELEMENTS(installed_classes); i++) {
        if (strcmp(name, installed_classes[i].name) != 0 || kept)
            continue;

        g_autofree char *text =
            g_strdup_printf("selectors: [{cel: {expression: \"device.driver == '%s' && "
                            "device.attributes['%s'].type == '%s'%s\"}}]",
                            installed_classes[i].driver, installed_classes[i].driver,
                            installed_classes[i].type, installed_classes[i].more);

        kept = document_from_text(text, installed_classes[i].name, (struct location){0},
                                  loader->arena, NULL);
        kube_keep(loader, "DeviceClass", "", name, kept);
    }
    return kept;
}

bool selection_read(struct loader *loader, const struct value *request, struct selection *selection,
                    GError **error)
{
    const struct value *class = NULL;
    int64_t count = 1;
    unsigned mode = 0;

    *selection = (struct selection){.at = request->at, .request = request};
    if (!value_expect_keys(request,
                           KEYS("name", "deviceClassName", "selectors", "allocationMode", "count",
                                "adminAccess", "tolerations", "capacity"),
                           error) ||
        !value_require(request, "deviceClassName", &class, error) ||
        !value_get_choice(request, "allocationMode", KEYS("ExactCount", "All"), &mode, error) ||
        !value_get_integer(request, "count", mode ? 0 : 1, MIG_MAX_DEVICE_COUNT, &count, error) ||
        !value_get_boolean(request, "adminAccess", &selection->is_admin, error) ||
        !value_expect(value_get(request, "selectors"), VALUE_LIST, error) ||
        !value_expect(value_get(request, "tolerations"), VALUE_LIST, error) ||
        !value_expect_keys(value_get(request, "capacity"), KEYS("requests"), error) ||
        !value_expect(value_path(request, "capacity requests"), VALUE_MAP, error))
        return false;
    selection->class = class->text;
    selection->class_spec = selection_class(loader, class->text);
    selection->takes_all = mode;
    selection->count = mode ? 1 : (uint32_t)count;
    return true;
}

bool selection_is_of_gpus(const struct selection *selection)
{
    FOR_EACH_CHILD(selector, value_get(selection->class_spec, "selectors"))
        if (strstr(value_text(value_get(selector, "cel"), "expression", ""), NVIDIA_DRIVER))
            return true;
    return false;
}

void selection_append_key(GString *text, const struct selection *selection)
{
    g_string_append_printf(text, "%s %u %d%d%d%d %x %p ", selection->class, selection->count,
                           selection->takes_all, selection->is_admin, selection->instances_only,
                           selection->is_allocated, selection->recorded_profiles,
                           (const void *)selection->recorded_model);
    device_append_key(text, value_get(selection->request, "capacity"));
    if (!selection->recorded_profiles) {
        device_append_key(text, value_get(selection->request, "selectors"));
        device_append_key(text, value_get(selection->request, "tolerations"));
    }
}

bool selection_check(const struct selection *selection, GError **error)
{
    const struct value *owners[] = {selection->class_spec, selection->request};

    for (size_t i = 0; !selection->recorded_profiles && i < G_N_ELEMENTS(owners); i++) {
        FOR_EACH_CHILD(selector, value_get(owners[i], "selectors")) {
            const struct value *expression = value_path(selector, "cel expression");
            enum cel_verdict verdict;
            struct phrase missing;

            if (!expression)
                return INPUT_FAIL(error, selector->at, "a selector needs cel.expression");
            if (!cel_evaluate(expression, NULL, &verdict, &missing, error))
                return false;
        }
    }
    return true;
}

/* Clear `*selected` unless all of the owner's selectors accept the device. */
static bool apply_selectors(struct loader *loader, const struct value *owner, bool is_class,
                            const struct value *device, bool *selected, GError **error)
{
    FOR_EACH_CHILD(selector, value_get(owner, "selectors")) {
        const struct value *expression = value_path(selector, "cel expression");
        enum cel_verdict verdict = CEL_REJECTS;
        struct phrase missing;

        if (*selected && !cel_evaluate(expression, device, &verdict, &missing, error))
            return false;
        *selected = verdict == CEL_ACCEPTS;
        /* A class that reads the attributes of one driver does not mean the devices of another. */
        if (verdict == CEL_LACKS_A_KEY && !(is_class && strchr(missing.text, '/')) &&
            !loader_refuse_unless_ignored(
                loader, expression->at, missing.text,
                FORMATTED("the selector reads \"%s\", which some devices lack, so that the "
                          "real scheduler would fail the pod. Test it with has(); or, if the "
                          "real devices have it, list their ResourceSlices %s",
                          missing.text, loader_place(loader, "cluster").text),
                "selectors pass over the devices that lack it", error))
            return false;
    }
    return true;
}

static bool tolerates(const struct value *request, const struct value *taint)
{
    const char *effect = value_text(taint, "effect", "");

    FOR_EACH_CHILD(toleration, value_get(request, "tolerations")) {
        const char *key = value_text(toleration, "key", "");
        const char *own_effect = value_text(toleration, "effect", "");

        if ((!*own_effect || strcmp(own_effect, effect) == 0) &&
            (!*key || strcmp(key, value_text(taint, "key", "")) == 0) &&
            (value_text_is(toleration, "operator", "Exists") ||
             value_text_is(toleration, "value", value_text(taint, "value", ""))))
            return true;
    }
    return !g_strv_contains(KEYS("NoSchedule", "NoExecute"), effect);
}

bool selection_judge(struct loader *loader, const struct selection *selection,
                     const struct value *device, struct verdict *verdict, GError **error)
{
    *verdict = (struct verdict){.selected = true};
    if (!selection->recorded_profiles &&
        (!apply_selectors(loader, selection->class_spec, true, device, &verdict->selected, error) ||
         !apply_selectors(loader, selection->request, false, device, &verdict->selected, error)))
        return false;
    FOR_EACH_CHILD(taint, value_get(device, "taints"))
        verdict->tainted |= !selection->is_allocated && !tolerates(selection->request, taint);
    verdict->shared = device_is_shareable(device);
    return !verdict->selected ||
           capacity_consume(loader, value_path(selection->request, "capacity requests"), device,
                            &verdict->selected, verdict->consumes, error);
}
