#include "traces/kube/selection.h"

#include <string.h>

#include "traces/kube/capacity.h"
#include "traces/kube/cel.h"
#include "traces/kube/objects.h"
#include "traces/kube/slices.h"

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
    g_autofree char *key = kube_key("DeviceClass", "", name);

    for (size_t i = 0; i < G_N_ELEMENTS(installed_classes); i++) {
        if (strcmp(name, installed_classes[i].name) != 0 ||
            g_hash_table_contains(loader->kube->specs, key))
            continue;

        g_autofree char *text =
            g_strdup_printf("selectors: [{cel: {expression: \"device.driver == '%s' && "
                            "device.attributes['%s'].type == '%s'%s\"}}]",
                            installed_classes[i].driver, installed_classes[i].driver,
                            installed_classes[i].type, installed_classes[i].more);

        g_hash_table_insert(loader->kube->specs, g_strdup(key),
                            document_from_text(text, installed_classes[i].name,
                                               (struct location){0}, loader->arena, NULL));
    }
    return g_hash_table_lookup(loader->kube->specs, key);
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

void selection_spell(GString *text, const struct selection *selection)
{
    g_string_append_printf(text, "%s %u %d%d%d%d %x %p ", selection->class, selection->count,
                           selection->takes_all, selection->is_admin, selection->instances_only,
                           selection->is_allocated, selection->recorded_profiles,
                           (const void *)selection->recorded_model);
    slices_spell(text, value_get(selection->request, "capacity"));
    if (!selection->recorded_profiles) {
        slices_spell(text, value_get(selection->request, "selectors"));
        slices_spell(text, value_get(selection->request, "tolerations"));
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
                phrase_printf("the selector reads \"%s\", which some devices lack, so that the "
                              "real scheduler would fail the pod. Test it with has(); or, if the "
                              "real devices have it, list their ResourceSlices under cluster",
                              missing.text)
                    .text,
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
            (strcmp(value_text(toleration, "operator", ""), "Exists") == 0 ||
             strcmp(value_text(toleration, "value", ""), value_text(taint, "value", "")) == 0))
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
