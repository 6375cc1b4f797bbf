#include "traces/kube/quotas/kept.h"

#include <string.h>

#include "traces/input/document.h"
#include "traces/input/nearest.h"
#include "traces/kube/objects/store.h"

#define CONFIG_GROUP "config." KUEUE_GROUP

const char *const quota_kind_names[] = {
    "ClusterQueue",          "LocalQueue",    "ResourceFlavor", "Cohort",
    "WorkloadPriorityClass", "Configuration", "ResourceQuota",  NULL};

struct doubt {
    struct location at;
    const struct value *entry;
    const char *name;
    const char *problem;
    const char *effect;
};

struct kept_quotas {
    GPtrArray *by_kind[QUOTA_KINDS];
    GHashTable *by_key;
    GArray *doubts;
};

static struct kept_quotas *create(struct arena *arena)
{
    struct kept_quotas *kept =
        ARENA_MAKE(arena, struct kept_quotas, .by_key = arena_table(arena, g_free),
                   .doubts = arena_array(arena, sizeof(struct doubt)));

    for (size_t kind = 0; kind < QUOTA_KINDS; kind++)
        kept->by_kind[kind] = arena_pointers(arena);
    return kept;
}

DEFINE_LOADER_OBJECT(struct kept_quotas, kept_quotas, create(arena))

const GPtrArray *quota_objects(const struct loader *loader, enum quota_kind kind)
{
    return kept_quotas_of(loader)->by_kind[kind];
}

const struct quota_object *quota_object_find(const struct loader *loader, enum quota_kind kind,
                                             const char *space, const char *name)
{
    g_autofree char *key = kube_key(quota_kind_names[kind], space, name);

    return g_hash_table_lookup(kept_quotas_of(loader)->by_key, key);
}

static bool check_version(const struct value *version, enum quota_kind kind, GError **error)
{
    const char *number = version ? strchr(version->text, '/') : NULL;

    return !number || g_strv_contains(KEYS("/v1beta1", "/v1beta2"), number) ||
           (kind == KIND_COHORT && strcmp(number, "/v1alpha1") == 0) ||
           FIELD_FAIL(value_field(version), error, "Kueue's version v1beta1 or v1beta2");
}

static bool keep(struct loader *loader, enum quota_kind kind, const struct value *object,
                 const struct value *version, GError **error)
{
    bool has_namespace = kind == KIND_LOCAL_QUEUE || kind == KIND_RESOURCE_QUOTA;
    const char *space = has_namespace ? kube_namespace_in(loader, object) : "";
    const char *name = kind == KIND_CONFIGURATION ? "" : kube_name(object);
    struct quota_object *kept = (struct quota_object *)quota_object_find(loader, kind, space, name);

    if (!check_version(version, kind, error))
        return false;
    if (!*name && kind != KIND_CONFIGURATION)
        return INPUT_FAIL(error, object->at, "this %s needs metadata.name", quota_kind_names[kind]);
    if (kept && !kept->entry && loader->entry)
        return true;
    if (!kept) {
        kept = ARENA_NEW(loader->arena, struct quota_object, 1);
        g_ptr_array_add(kept_quotas_of(loader)->by_kind[kind], kept);
        g_hash_table_insert(kept_quotas_of(loader)->by_key,
                            kube_key(quota_kind_names[kind], space, name), kept);
    }

    struct value *copy = value_copy(loader->arena, object);

    copy->name = quota_kind_names[kind];
    *kept = (struct quota_object){.object = copy,
                                  .spec = value_get(copy, "spec"),
                                  .name = arena_text(loader->arena, name),
                                  .space = arena_text(loader->arena, space),
                                  .is_v1beta1 = version && g_str_has_suffix(version->text, "1"),
                                  .entry = loader->entry};
    return value_expect(kept->spec, VALUE_MAP, error);
}

static bool keep_from_config_map(struct loader *loader, const struct value *object, bool *kept,
                                 GError **error)
{
    FOR_EACH_CHILD(entry, value_get(object, "data")) {
        if (!strstr(entry->text, CONFIG_GROUP "/") ||
            !g_regex_match_simple("^(apiVersion|[ {]*\"apiVersion\"): *[\"']?" CONFIG_GROUP,
                                  entry->text, G_REGEX_MULTILINE | G_REGEX_RAW, 0))
            continue;

        const struct value *config =
            document_from_block(entry->text, "Configuration", entry->at, loader->arena, error);

        *kept = true;
        return config &&
               keep(loader, KIND_CONFIGURATION, config, value_get(config, "apiVersion"), error);
    }
    return true;
}

/* Other projects have kinds of the same names. */
static bool is_of_kind(enum quota_kind kind, const char *name, const char *version)
{
    if (strcmp(name, quota_kind_names[kind]) != 0)
        return false;
    if (kind == KIND_CONFIGURATION)
        return g_str_has_prefix(version, CONFIG_GROUP "/");
    return !strchr(version, '/') ||
           (kind != KIND_RESOURCE_QUOTA && g_str_has_prefix(version, KUEUE_GROUP "/"));
}

bool quota_objects_keep(struct loader *loader, const struct value *object, const struct value *list,
                        bool *kept, GError **error)
{
    struct phrase name = kube_kind(object, list);
    const struct value *version = value_get_or(object, "apiVersion", value_get(list, "apiVersion"));
    struct nearest nearest = {.typed = name.text};

    *kept = false;
    if (strcmp(name.text, "ConfigMap") == 0)
        return quotas_are_off(loader) || keep_from_config_map(loader, object, kept, error);
    for (enum quota_kind kind = 0; kind < QUOTA_KINDS; kind++) {
        *kept = is_of_kind(kind, name.text, value_first_text(version));
        if (*kept)
            return quotas_are_off(loader) || keep(loader, kind, object, version, error);
    }
    if (!g_str_has_prefix(value_first_text(version), KUEUE_GROUP "/") ||
        strcmp(name.text, "Workload") == 0)
        return true;
    /* Kueue's other kinds matter only where a queue or a flavor refers to them. */
    *kept = true;
    for (const char *const *known = quota_kind_names; *known; known++)
        nearest_offer(&nearest, *known);
    return !nearest.name || edit_distance(name.text, nearest.name) > 2 ||
           INPUT_FAIL(error, object->at, "unknown kind \"%s\" of " KUEUE_GROUP ".%s",
                      SHOWN(name.text), nearest_hint(&nearest).text);
}

bool quotas_are_off(const struct loader *loader)
{
    const struct value *quotas = value_get(loader->scenario, "quotas");
    bool is_on = true;

    return (quotas && field_boolean(value_field(quotas), &is_on, NULL) && !is_on) ||
           value_get(loader->scenario, "fill");
}

bool quotas_are_short(const struct loader *loader)
{
    const struct value *quotas = value_get(loader->scenario, "quotas");
    const struct value *file = value_get(quotas, "file");

    return value_count(quotas) && quotas->kind == VALUE_MAP && (!file || file->kind == VALUE_MAP);
}

bool quotas_have_queues(const struct loader *loader)
{
    const struct quota_object *config = quota_object_find(loader, KIND_CONFIGURATION, "", "");
    const GPtrArray *local = quota_objects(loader, KIND_LOCAL_QUEUE);

    /* What a dump has of Kueue may be only a part. What is under `quotas` is meant as the whole. */
    return quotas_are_short(loader) || quota_objects(loader, KIND_CLUSTER_QUEUE)->len ||
           (config && !config->entry) ||
           (local->len && !((const struct quota_object *)local->pdata[0])->entry);
}

bool quotas_exist(const struct loader *loader)
{
    return quotas_have_queues(loader) || quota_objects(loader, KIND_RESOURCE_QUOTA)->len;
}

void quota_doubt(struct loader *loader, struct location at, const char *name, const char *problem,
                 const char *effect)
{
    if (!loader_first_mention(loader, FORMATTED("quota doubt %p %s", (void *)loader->entry, name)))
        return;

    struct doubt doubt = {at, loader->entry, arena_text(loader->arena, name),
                          arena_text(loader->arena, problem), arena_text(loader->arena, effect)};

    g_array_append_val(kept_quotas_of(loader)->doubts, doubt);
}

void quota_doubt_field(struct loader *loader, const struct value *field, const char *feature)
{
    if (field)
        quota_doubt(loader, field->at, field->name,
                    FORMATTED("%s asks for %s, which changes admission and is not modelled",
                              SHOWN(field->name), feature),
                    "workloads are admitted as if it were not there");
}

bool quota_doubt_unknown_keys(struct loader *loader, const struct value *map,
                              const char *const *keys, GError **error)
{
    if (!value_expect(map, VALUE_MAP, error))
        return false;
    FOR_EACH_CHILD(child, map) {
        struct nearest nearest = {.typed = child->name};

        if (g_strv_contains(keys, child->name))
            continue;
        for (const char *const *key = keys; *key; key++)
            nearest_offer(&nearest, *key);
        quota_doubt(
            loader, child->at, child->name,
            FORMATTED("unknown key \"%s\" in %s, which may change admission%s", SHOWN(child->name),
                      SHOWN(map->name),
                      nearest.name ? FORMATTED(" (did you mean \"%s\"?)", nearest.name) : ""),
            "workloads are admitted as if it were not there");
    }
    return true;
}

bool quota_doubts_settle(struct loader *loader, GError **error)
{
    const GArray *doubts = kept_quotas_of(loader)->doubts;
    bool settled = true;

    for (guint i = 0; settled && i < doubts->len; i++) {
        const struct doubt *doubt = &g_array_index(doubts, struct doubt, i);

        loader->entry = doubt->entry;
        if (loader->is_snapshot)
            input_warn(loader->warnings, doubt->at, "%s. As it is, %s", doubt->problem,
                       doubt->effect);
        else
            settled = loader_refuse_unless_ignored(loader, doubt->at, doubt->name, doubt->problem,
                                                   doubt->effect, error);
    }
    loader->entry = NULL;
    return settled;
}

void quota_doubts_drop(struct loader *loader)
{
    g_array_set_size(kept_quotas_of(loader)->doubts, 0);
}
