#include "traces/kube/quotas/quotas.h"

#include "traces/kube/objects/store.h"
#include "traces/kube/quotas/configuration.h"
#include "traces/kube/quotas/queues.h"
#include "traces/kube/quotas/resource_quotas.h"
#include "traces/kube/quotas/shape_quotas.h"
#include "traces/kube/quotas/short_form.h"

#define EXPECTED_OBJECTS                                                                           \
    "ClusterQueues with their LocalQueues and ResourceFlavors, or ResourceQuotas"

struct reader {
    struct loader *loader;
    size_t kept;
};

static bool take(void *data, const struct value *object, const struct value *list, GError **error)
{
    struct reader *reader = data;
    struct phrase kind = kube_kind(object, list);
    bool kept = false;

    if (!*kind.text)
        return INPUT_FAIL(error, object->at, "this object has no kind; expected " EXPECTED_OBJECTS);
    if (!quota_objects_keep(reader->loader, object, list, &kept, error) ||
        (g_strv_contains(KEYS("Namespace", "PriorityClass", "LimitRange"), kind.text) &&
         !kube_objects_keep(reader->loader, kind.text, object, &kept, error)))
        return false;
    reader->kept += kept;
    if (!kept)
        input_warn(reader->loader->warnings, (struct location){object->at.path, 0},
                   "objects of the kind \"%s\" are ignored under quotas; Jobs, pods and "
                   "Workloads go under workload",
                   SHOWN(kind.text));
    return true;
}

bool quotas_read_files(struct loader *loader, GError **error)
{
    const struct value *quotas = value_get(loader->scenario, "quotas");
    const struct value *files = value_get(quotas, "file");
    struct reader reader = {.loader = loader};

    if (!quotas || quotas_are_off(loader) || quotas_are_short(loader))
        return true;
    if (!files)
        return FIELD_FAIL(value_field(quotas), error,
                          "{file: PATH}, a quota for each team such as {research: {gpus: 16}}, "
                          "or false");
    FOR_EACH_CHILD(key, quotas)
        if (key != files)
            return INPUT_FAIL(error, key->at,
                              "unknown key \"%s\" in quotas, which takes files or a quota for each "
                              "team, but not both. Expected one of: file",
                              SHOWN(key->name));
    FOR_EACH_ITEM(path, files) {
        g_autoptr(Stream) stream = loader_open(loader, path, error);

        if (!stream ||
            !loader_read_objects(loader, stream, &(struct object_sink){take, &reader}, error))
            return false;
    }
    return reader.kept ||
           INPUT_FAIL(error, files->at, "no quota is in these files; expected " EXPECTED_OBJECTS);
}

static bool shows_kueue(const struct shape *shape)
{
    return shape->queue || shape->recorded_workload;
}

bool quotas_are_needed(const struct loader *loader)
{
    if (quotas_are_off(loader) || (!loader->nodes->len && !loader->is_snapshot))
        return false;
    for (uint32_t i = 0; i < shapes_count(loader->shapes); i++)
        if (shows_kueue(shapes_get(loader->shapes, i)))
            return true;
    return quotas_exist(loader);
}

static void warn_if_idle(const struct quota_draft *draft, const bool *used)
{
    const struct loader *loader = draft->loader;

    if (loader->is_snapshot)
        return;
    if (draft->quotas->nodes->len && !draft->quotas->is_short_form)
        input_warn(loader->warnings, quota_node_at(draft->quotas, 0)->at,
                   "no pod goes through a ClusterQueue; a pod names its LocalQueue with \"queue\", "
                   "and a Job with the label " KUEUE_KEY("queue-name"));
    for (uint32_t i = 0; !draft->quotas->nodes->len && i < shapes_count(loader->shapes); i++) {
        if (used[i] && shapes_get(loader->shapes, i)->queue) {
            input_warn(loader->warnings, (struct location){0},
                       "some pods name a queue, such as %s, but no ClusterQueue is in the files, "
                       "so no quota holds them",
                       SHOWN(shapes_get(loader->shapes, i)->queue));
            return;
        }
    }
}

static bool read_queues(struct quota_draft *draft, GError **error)
{
    struct loader *loader = draft->loader;
    bool read = quotas_are_short(loader)
                    ? short_form_read(draft, value_get(loader->scenario, "quotas"), error)
                    : !quotas_have_queues(loader) || (kueue_configuration_read(draft, error) &&
                                                      kueue_queues_read(draft, error));

    loader->entry = NULL;
    return read;
}

bool quotas_finish(struct loader *loader, const bool *used, GError **error)
{
    struct quota_draft draft = quota_draft_begin(loader);
    bool any_is_managed = false;

    if (!read_queues(&draft, error) || !shape_quotas_fill(&draft, used, &any_is_managed, error))
        return false;

    /* Queues that only came with a dump, and that no pod uses, cost a run nothing. */
    bool has_queues =
        any_is_managed || (draft.quotas->nodes->len &&
                           (loader->is_snapshot || value_get(loader->scenario, "quotas")));

    if (!any_is_managed)
        warn_if_idle(&draft, used);
    if (!has_queues)
        quota_doubts_drop(loader);
    if (!resource_quotas_read(&draft, used, error) || !quota_doubts_settle(loader, error))
        return false;
    if (has_queues || draft.quotas->limits->len)
        loader->quotas = draft.quotas;
    return true;
}
