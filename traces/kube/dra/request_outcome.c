#include "traces/kube/dra/request_outcome.h"

#include "traces/kube/dra/gpu_claims.h"
#include "traces/kube/dra/slices.h"
#include "traces/requests/resource_name.h"

const char *class_resource(const char *class)
{
    g_autofree char *name = g_strconcat(CLASS_RESOURCE_PREFIX, class, NULL);

    return g_intern_string(name);
}

/* For a class whose devices are in no slice. Node groups may say how many of them they have. */
static bool count_unpublished(struct loader *loader, struct counted_devices *counted,
                              const struct selection *selection, struct mig_counter *counter,
                              GError **error)
{
    const char *resource = class_resource(selection->class);

    if (!loader->nodes->len ||
        (counted_devices_is_listed(counted, resource) && !selection->takes_all)) {
        *counter = (struct mig_counter){resource, selection->is_admin ? 0 : selection->count};
        return true;
    }
    return loader_refuse_unless_ignored(
        loader, selection->at, selection->class,
        FORMATTED(
            "%s DeviceClass %s. Add the output of \"" GET_SLICES "\" %s%s",
            selection->class_spec ? "no ResourceSlice has a device of the" : "no file has the",
            SHOWN(selection->class), loader_place(loader, "cluster").text,
            loader->is_snapshot
                ? ""
                : FORMATTED(", or give a node group \"resources: {%s: N}\"", SHOWN(resource))),
        "such requests ask for nothing", error);
}

/* Is the selection's class one of GPUs, or of other devices that some slice lists? */
static bool classify(struct loader *loader, struct counted_devices *counted,
                     const struct selection *selection, bool *of_gpus, bool *of_others,
                     GError **error)
{
    const GPtrArray *sets = device_sets_all(loader);
    struct selection class = {
        .at = selection->at, .class_spec = selection->class_spec, .count = 1, .is_admin = true};

    if (!selection_check(selection, error) ||
        !counted_devices_match(counted, &class, of_others, error))
        return false;
    *of_gpus = !*of_others && selection_is_of_gpus(selection);
    if (*of_others && !value_first(value_get(selection->class_spec, "selectors")))
        class = *selection; /* A class of all devices leaves it to the request. */
    for (guint i = 0; class.class_spec && !*of_gpus && i < sets->len; i++) {
        struct set_match match;

        if (!gpu_claims_match_set(loader, &class, sets->pdata[i], &match, error))
            return false;
        *of_gpus = match.match.profiles != 0;
    }
    return true;
}

static bool match_gpus(struct loader *loader, const struct selection *choices, size_t count,
                       struct mig_want *want, GError **error)
{
    if (choices->request && loader->nodes->len && !device_sets_all(loader)->len &&
        !loader_refuse_unless_ignored(loader, choices->at, "ResourceSlice",
                                      FORMATTED("pods claim GPUs through DRA, but no node "
                                                "publishes any. Add the output of \"" GET_SLICES
                                                "\" %s",
                                                loader_place(loader, "cluster").text),
                                      "those pods never fit", error))
        return false;
    return gpu_claims_match(loader, choices, count, want, error);
}

bool request_outcome(struct loader *loader, struct counted_devices *counted,
                     const struct selection *choices, size_t count, struct outcome *outcome,
                     GError **error)
{
    bool of_gpus[MAX_CHOICES] = {true};
    bool of_others[MAX_CHOICES] = {false};
    size_t usable = 0;

    for (size_t i = 0; !choices->recorded_profiles && i < count; i++)
        if (!classify(loader, counted, &choices[i], &of_gpus[i], &of_others[i], error))
            return false;
    while (usable < count && of_gpus[usable])
        usable++;
    if (count > 1 && usable < count &&
        !loader_refuse_unless_ignored(
            loader, choices[usable].at, "firstAvailable",
            "this choice of firstAvailable is not of a known class of NVIDIA GPUs, and migsim "
            "follows only such choices",
            "a node offers such a request no more than the choices that migsim can follow", error))
        return false;
    if (usable && !choices->is_admin)
        return match_gpus(loader, choices, usable, &outcome->want, error);
    outcome->want.count = 0;
    return usable || *of_others
               ? counted_devices_request(counted, choices, &outcome->counter, error)
               : count_unpublished(loader, counted, choices, &outcome->counter, error);
}
