#include "traces/kube/claim_constraints.h"

#include <string.h>

#include "traces/kube/cel.h"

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
    return strcmp(value_text(constraint, "matchAttribute", ""), OWN("parentUUID")) == 0;
}

/* Constraints that overlap merge. */
void constraints_group(const struct value *devices, uint8_t same_gpu[MIG_MAX_WANTS])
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
    if (value_get(request, "exactly"))
        request = value_get(request, "exactly");
    return strcmp(value_text(request, "count", "1"), "1") != 0 ||
           strcmp(value_text(request, "allocationMode", ""), "All") == 0;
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
    if (strcmp(value_text(constraint, "distinctAttribute", ""), OWN("uuid")) == 0)
        return requests == 1 || !parts;
    return !several || g_strv_contains(KEYS(OWN("productName"), OWN("architecture"), OWN("brand"),
                                            OWN("cudaComputeCapability"), OWN("driverVersion"),
                                            OWN("cudaDriverVersion")),
                                       value_text(constraint, "matchAttribute", ""));
}

bool constraints_check(struct loader *loader, const struct value *devices, GError **error)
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
                phrase_printf("migsim cannot tell which devices meet this constraint on %s",
                              SHOWN(attribute))
                    .text,
                "any devices of one node meet it", error))
            return false;
    }
    return true;
}
