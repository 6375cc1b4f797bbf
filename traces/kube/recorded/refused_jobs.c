#include "traces/kube/recorded/refused_jobs.h"

#include "traces/kube/manifests/manifests.h"
#include "traces/kube/quotas/kept.h"

static bool should_have_pods(const struct manifest *manifest)
{
    const struct value *object = manifest->object;

    if (!object || !g_str_has_prefix(manifest->key, "Job.batch ") || manifest->is_queued ||
        manifest->recorded_in || !value_get(manifest->file->entry, "as") ||
        !value_path(object, "metadata creationTimestamp") || value_path(object, "status active") ||
        value_text_is(value_get(object, "spec"), "suspend", "true"))
        return false;
    FOR_EACH_CHILD(condition, value_path(object, "status conditions"))
        if (value_text_is(condition, "status", "True"))
            return false; /* Each of a Job's conditions says that it has stopped. */
    return true;
}

static bool add_pods(struct loader *loader, const struct manifest *manifest, GError **error)
{
    static const struct recorded_workload unmade = {.lacks_pods = true, .is_of_no_queue = true};
    g_autoptr(Arena) scratch = arena_create();
    GArray *pods = manifest->file->pods;
    guint first = pods->len;

    loader->entry = manifest->file->entry;
    if (!manifest_make_pods(loader, manifest, scratch, error))
        return false;
    for (guint i = first; i < pods->len; i++) {
        struct shape shape = *shapes_get(loader->shapes, pod_at(pods, i)->shape);

        shape.recorded_workload = &unmade;
        shape.life.owns_name = false;
        shape.priority_class = NULL; /* The cluster has the class, though the files may not. */
        pod_at(pods, i)->shape = shapes_add(loader->shapes, &shape);
    }
    return true;
}

bool refused_jobs_add(struct loader *loader, GError **error)
{
    const GPtrArray *manifests = owners_manifests(loader);
    const GPtrArray *quotas = quota_objects(loader, KIND_RESOURCE_QUOTA);
    g_autoptr(GHashTable) spaces = g_hash_table_new(g_str_hash, g_str_equal);
    bool added = true;

    for (guint i = 0; loader->is_snapshot && i < quotas->len; i++)
        g_hash_table_add(spaces, (gpointer)((const struct quota_object *)quotas->pdata[i])->space);
    for (guint i = 0; added && g_hash_table_size(spaces) && i < manifests->len; i++) {
        const struct manifest *manifest = manifests->pdata[i];

        if (g_hash_table_contains(spaces, manifest->space) && should_have_pods(manifest))
            added = add_pods(loader, manifest, error);
    }
    loader->entry = NULL;
    return added;
}
