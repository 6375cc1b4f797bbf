#include "traces/kube/pods/volumes.h"

#include "traces/kube/objects/store.h"
#include "traces/requests/labels.h"

#define POD_NAME "*" /* In the name of a claim that is made for each pod. */
#define MOST_TERMS 4096

/* ReadWriteMany and ReadOnlyMany are the modes of network file systems. */
static bool is_for_many_nodes(const struct value *claim)
{
    FOR_EACH_CHILD(mode, value_get(claim, "accessModes"))
        if (g_str_has_suffix(mode->text, "Many"))
            return true;
    return false;
}

const char *volumes_read(const struct value *spec, const struct value *templates,
                         struct arena *scratch)
{
    g_autoptr(GString) names = NULL;

    FOR_EACH_CHILD(volume, value_get(spec, "volumes")) {
        const struct value *claim = value_get(volume, "persistentVolumeClaim");

        if (claim || value_get(volume, "ephemeral"))
            g_string_append_printf(
                names = names ? names : g_string_new(NULL), claim ? "%s\n" : POD_NAME "-%s\n",
                claim ? value_text(claim, "claimName", "") : value_text(volume, "name", ""));
    }
    FOR_EACH_CHILD(template, templates)
        g_string_append_printf(names = names ? names : g_string_new(NULL), "%s-" POD_NAME "\n",
                               kube_name(template));
    return names ? arena_text_of(scratch, names->str, names->len - 1) : NULL;
}

/* A node must match one term of the request's and one of the volume's. */
static bool require_also(struct arena *scratch, const struct value *list,
                         struct mig_request_spec *request, GError **error)
{
    const struct mig_term *own = request->affinity_count ? request->affinity : NULL;
    const struct mig_term *added = NULL;
    size_t own_count = MAX(request->affinity_count, 1);
    size_t count = 0;

    if (!node_terms_read(scratch, list, false, &added, &count, error))
        return false;
    if (own_count * count > MOST_TERMS)
        return INPUT_FAIL(error, list->at,
                          "with those of its pod, these terms pass the limit of %s",
                          COUNTED(MOST_TERMS, "combination"));

    struct mig_term *terms = ARENA_NEW(scratch, struct mig_term, own_count * count);

    for (size_t i = 0; i < own_count * count; i++) {
        struct mig_term first = own ? own[i / count] : (struct mig_term){0};
        const struct mig_term *second = &added[i % count];
        size_t total = first.expression_count + second->expression_count;
        struct mig_expression *both = ARENA_NEW(scratch, struct mig_expression, total);
        bool matches_none = (own && !first.expression_count) || !second->expression_count;

        for (size_t j = 0; j < total; j++)
            both[j] = j < first.expression_count ? first.expressions[j]
                                                 : second->expressions[j - first.expression_count];
        terms[i] = (struct mig_term){both, matches_none ? 0 : total, 0};
    }
    request->affinity = terms;
    request->affinity_count = own_count * count;
    return true;
}

/* `warn_at` is NULL for a pod that is not to be placed now. */
static bool resolve_shape(struct loader *loader, const char *pod, const struct location *warn_at,
                          struct arena *scratch, uint32_t *number, GError **error)
{
    struct shape shape = *shapes_get(loader->shapes, *number);
    struct mig_request_spec request = *shapes_request(loader->shapes, shape.request);
    g_auto(GStrv) names = g_strsplit(shape.admitted ? "" : shape.volumes, "\n", -1);

    for (char **each = names; *each; each++) {
        if (!warn_at && g_str_has_prefix(*each, POD_NAME))
            continue; /* A replacement gets an ephemeral volume of its own. */

        g_autoptr(GString) name = g_string_new(*each);

        g_string_replace(name, POD_NAME, pod, 1);

        const struct value *claim =
            kube_find(loader, "PersistentVolumeClaim", shape_namespace(&shape), name->str);
        const struct value *volume =
            kube_find(loader, "PersistentVolume", "", value_text(claim, "volumeName", ""));
        const struct value *terms = value_path(volume, "nodeAffinity required nodeSelectorTerms");

        if (value_first(terms) && !require_also(scratch, terms, &request, error))
            return false;
        shape.life.has_unseen_volume |= !volume && !is_for_many_nodes(claim);
        if (!volume && warn_at && !shape.node && !shape.gate && !is_for_many_nodes(claim) &&
            loader_first_mention(loader, "persistentVolumeClaim"))
            input_warn(loader->warnings, *warn_at,
                       "the volume of the persistentVolumeClaim %s is in no file, so the pod %s, "
                       "and any like it, is placed as if every node could reach it; if it exists, "
                       "add the output of \"kubectl get pv,pvc -A -o yaml\" %s",
                       SHOWN(name->str), SHOWN(pod), loader_place(loader, "workload").text);
    }
    if (shape.life.successor) {
        shape.life.successor--;
        if (!resolve_shape(loader, pod, NULL, scratch, &shape.life.successor, error))
            return false;
        shape.life.successor++;
    }
    shape.volumes = NULL;
    shape.request = shapes_add_request(loader->shapes, &request);
    *number = shapes_add(loader->shapes, &shape);
    return true;
}

bool volumes_resolve(struct loader *loader, GArray *pods, struct location at, GError **error)
{
    g_autoptr(Arena) scratch = arena_create();
    g_autoptr(GString) name = g_string_new(NULL);

    for (guint i = 0; i < pods->len; i++) {
        struct pod *pod = pod_at(pods, i);

        if (!shapes_get(loader->shapes, pod->shape)->volumes)
            continue;
        arena_empty(scratch);
        if (!resolve_shape(loader, pod_name(pod, name), &at, scratch, &pod->shape, error))
            return false;
    }
    return true;
}
