#include "traces/kube/manifests/pod_sets.h"

#include <string.h>

#include "traces/kube/manifests/completion.h"
#include "traces/kube/manifests/kinds.h"
#include "traces/kube/manifests/validation.h"
#include "traces/kube/objects/store.h"
#include "traces/kube/quotas/marks.h"
#include "traces/requests/shape_draft.h"

#define MAX_NESTING 8
#define MAX_NESTED_OBJECTS 100000

struct search {
    struct loader *loader;
    const struct manifest *manifest;
    struct arena *scratch;
    GArray *sets;
    GHashTable *used; /* See find_device_request(). */
    const struct value *unsupported;
    size_t nested_objects;
    bool suspended;
};

/* The manifest's object, or one within it. */
struct level {
    const struct value *rule;
    const struct value *object;
    const char *kind;
    const char *name;
    const struct value *cron;
    const struct pod_origin *outer;
    unsigned depth;
};

static bool add_object(struct search *search, struct level level, GError **error);

static const struct value *use(struct search *search, const struct value *part)
{
    if (part)
        g_hash_table_add(search->used, part->first);
    return part;
}

static bool refuse_absent(const struct level *level, const struct value *part,
                          const struct value *paths, GError **error)
{
    return INPUT_FAIL(error, part->at, "the %s \"%s\" needs \"%s\"", SHOWN(level->kind),
                      SHOWN(level->name), SHOWN(value_first_text(paths)));
}

/* Replicas of 0 turn an autoscaler off, unless it may scale to 0 itself. */
static bool autoscale(const struct search *search, const struct level *level, int64_t *replicas,
                      GError **error)
{
    const struct value *spec = kube_find(search->loader, AUTOSCALER, search->manifest->space,
                                         FORMATTED("%s/%s", level->kind, level->name));
    bool is_keda = !value_get(spec, "maxReplicas") && !value_get(spec, "minReplicas");
    int64_t least = !is_keda;
    int64_t most = is_keda ? 100 : INT32_MAX;

    if (!spec)
        return true;
    if (!value_get_integer(spec, is_keda ? "minReplicaCount" : "minReplicas", 0, INT32_MAX, &least,
                           error) ||
        !value_get_integer(spec, is_keda ? "maxReplicaCount" : "maxReplicas", least, INT32_MAX,
                           &most, error))
        return false;
    if (*replicas || is_keda)
        *replicas = CLAMP(*replicas, least, most);
    return true;
}

static bool count_pods(const struct search *search, const struct level *level,
                       const struct value *role, struct path_scope scope, struct pod_set *set,
                       GError **error)
{
    int64_t least = 0;
    int64_t most = INT32_MAX;
    int64_t times = 1;
    int64_t less = 0;
    int64_t completed = 0;
    bool scales = !level->depth && value_get(role, "replicas") && !value_get(role, "completions") &&
                  (!value_get(role, "each") || strcmp(scope.part->name, "Worker") == 0);
    bool elastic = false;

    if (!path_count(scope, value_get(role, "replicas"), &set->replicas, error) ||
        !path_count(scope, value_get(role, "least"), &least, error) ||
        !path_count(scope, value_get(role, "most"), &most, error) ||
        !path_count(scope, value_get(role, "times"), &times, error) ||
        !path_count(scope, value_get(role, "less"), &less, error) ||
        !path_count(scope, value_get(role, "completions"), &set->completions, error) ||
        !path_count(scope, value_get(role, "completed"), &completed, error) ||
        !path_test(scope, value_get(role, "needed_when"), &elastic, error) ||
        (scales && !autoscale(search, level, &set->replicas, error)))
        return false;
    set->needed = set->replicas = MIN(MAX(set->replicas, least), most);
    if ((elastic || !value_get(role, "needed_when")) &&
        !path_count(scope, value_get(role, "needed"), &set->needed, error))
        return false;
    set->per_replica = MAX(times - less, 0);
    set->replicas *= set->per_replica;
    if (set->completions >= 0) {
        set->completions = MAX(set->completions - completed, 0);
        set->replicas = MIN(set->replicas, set->completions);
    }
    set->needed = MIN(set->needed * set->per_replica, set->replicas);
    return pods_check_count((size_t)set->replicas, scope.part->at, error);
}

/* For kinds that keep the fields of a pod among their own. NULL if there are none. */
static const struct value *assemble_template(struct search *search, const struct value *role,
                                             struct path_scope scope)
{
    struct arena *scratch = search->scratch;
    const struct value *fields = path_find(scope, value_get(role, "pod_spec"));
    const struct value *container = path_find(scope, value_get(role, "container"));
    struct value *spec = value_create(scratch, VALUE_MAP, "spec", scope.part->at);
    struct value *containers = value_create(scratch, VALUE_LIST, "containers", scope.part->at);

    FOR_EACH_CHILD(field, fields)
        if (is_pod_field(field->name) &&
            (fields != container || strcmp(field->name, "resources") != 0))
            value_share(scratch, spec, use(search, field));
    if (container) {
        value_share(scratch, containers,
                    value_with(scratch, value_create(scratch, VALUE_MAP, "", container->at),
                               "resources", use(search, value_get(container, "resources"))));
    } else if (!value_get(spec, "containers")) {
        return NULL;
    }
    return value_with(scratch, value_with(scratch, NULL, "spec", spec), "spec containers",
                      value_joined(scratch, value_get(spec, "containers"), containers));
}

/* The labels and annotations that an operator passes on. Later ones win, and the template's own. */
static const struct value *with_metadata(struct search *search, const struct value *template,
                                         const struct value *paths, struct path_scope scope)
{
    for (const char *const *key = KEYS("labels", "annotations"); template && paths && *key; key++) {
        struct phrase place = phrase_printf("metadata %s", *key);
        const struct value *passed = NULL;

        FOR_EACH_ITEM(path, paths)
            passed = value_overlay(search->scratch, passed,
                                   use(search, value_get(path_find(scope, path), *key)));
        template =
            value_with(search->scratch, template, place.text,
                       value_overlay(search->scratch, passed, value_path(template, place.text)));
    }
    return template;
}

static bool add_nested(struct search *search, struct level level, const struct value *role,
                       struct path_scope scope, const struct pod_set *set, GError **error)
{
    const struct value *paths =
        value_get(role, value_get(role, "object") ? "object" : "object_spec");
    const struct value *found = path_find(scope, paths);

    if (!found)
        return refuse_absent(&level, scope.part, paths, error);
    level.object =
        value_get(role, "object")
            ? found
            : value_with(search->scratch, value_with(search->scratch, NULL, "spec", found),
                         "metadata", value_get(level.object, "metadata"));
    level.kind = value_text(role, "kind", value_text(found, "kind", ""));
    level.rule = kinds_find(
        search->loader,
        value_text(role, "group", kube_group(value_text(found, "apiVersion", NULL)).text),
        level.kind);
    if (value_get(role, "schedule"))
        level.cron = path_find(scope, value_get(role, "schedule"));
    level.depth++;
    if (!level.rule && !search->unsupported)
        search->unsupported = find_device_mention(found);
    if (!set->replicas)
        use(search, found);
    for (int64_t i = 0; level.rule && i < set->replicas; i++) {
        if (level.depth > MAX_NESTING || ++search->nested_objects > MAX_NESTED_OBJECTS)
            return INPUT_FAIL(error, found->at,
                              "an object may hold at most %s, nested at most %d deep",
                              COUNTED(MAX_NESTED_OBJECTS, "other"), MAX_NESTING);
        level.name = value_get(role, "replicas")
                         ? arena_printf(search->scratch, "%s-%" G_GINT64_FORMAT, set->name, i)
                         : set->name;

        struct pod_origin *outer = arena_copy(search->scratch, set->origin, sizeof *outer);

        outer->copy = (uint32_t)i;
        level.outer = outer;
        if (!add_object(search, level, error))
            return false;
    }
    return true;
}

static bool is_of_kubernetes(const struct value *rule)
{
    return g_strv_contains(KEYS("apps", "batch"), value_first_text(value_get(rule, "group")));
}

static bool add_role(struct search *search, const struct level *level, const struct value *role,
                     const struct value *part, const char *suffix, GError **error)
{
    struct path_scope scope = {level->object, part};
    g_autofree char *lower = g_ascii_strdown(suffix, -1);
    struct pod_set set = {
        .origin = ARENA_MAKE(search->scratch, struct pod_origin, .kind = level->kind,
                             .name = level->name, .object = level->object, .part = part,
                             .role = arena_text(search->scratch, suffix),
                             .repeats = level->cron != NULL, .outer = level->outer),
        .object_serial = (uint32_t)search->loader->pod_count,
        .name = arena_printf(search->scratch, "%s%s%s", level->name, *lower ? "-" : "", lower),
        .kind = is_of_kubernetes(level->rule) ? level->kind : "",
        .controller = level->object,
        .cron = level->cron,
        .replicas = 1,
        .completions = -1};
    struct lifecycle life = {0};
    bool absent = false;

    if (!path_test(scope, value_get(role, "unless"), &absent, error) ||
        !lifecycle_read(role, &life, error) || !count_pods(search, level, role, scope, &set, error))
        return false;
    if (absent)
        set.replicas = set.needed = 0;
    if (value_get(role, "object") || value_get(role, "object_spec"))
        return add_nested(search, *level, role, scope, &set, error);
    set.recreated_by = life.controller ? life.controller : CONTROLLER_JOB;
    set.spread = set.recreated_by == CONTROLLER_DEPLOYMENT;
    if (!value_get_boolean(role, "spread", &set.spread, error))
        return false;
    set.template = value_get(role, "template")
                       ? use(search, path_find(scope, value_get(role, "template")))
                       : assemble_template(search, role, scope);
    set.template = with_metadata(search, set.template, value_get(role, "metadata"), scope);
    if (set.template)
        g_array_append_val(search->sets, set);
    for (const char *const *key = KEYS("template", "container", "pod_spec");
         !set.template && set.replicas && *key; key++)
        if (value_get(role, *key))
            return refuse_absent(level, part, value_get(role, *key), error);
    return true;
}

static bool add_roles(struct search *search, const struct level *level, GError **error)
{
    const struct value *missed = NULL;
    bool found_any = false;

    FOR_EACH_ITEM(role, value_get(level->rule, "pods")) {
        struct path_scope scope = {level->object, level->object};
        const struct value *each = value_get(role, "each");
        const struct value *paths = each ? each : value_get(role, "in");
        const struct value *part = paths ? path_find(scope, paths) : level->object;
        size_t index = 0;

        found_any |= part != NULL;
        missed = missed ? missed : paths;
        if (part && !each &&
            !add_role(search, level, role, part, value_text(role, "name", ""), error))
            return false;
        if (part && each && part->kind == VALUE_TEXT)
            return value_expect(part, VALUE_LIST, error);
        FOR_EACH_CHILD(item, each ? part : NULL) {
            struct phrase number = phrase_printf("%zu", index++);
            const char *name = value_text(item, "name", value_text(item, "groupName", number.text));

            if (!add_role(search, level, role, item, part->kind == VALUE_MAP ? item->name : name,
                          error))
                return false;
        }
    }
    return found_any || !missed || refuse_absent(level, level->object, missed, error);
}

/* What an object says of all its sets, which begin at `first`. */
static bool apply_to_sets(struct search *search, const struct level *level, guint first,
                          GError **error)
{
    struct path_scope scope = {level->object, level->object};
    const struct value *gang = value_get(level->rule, "gang");
    const struct value *deadline = path_find(scope, value_get(level->rule, "deadline"));
    const struct value *class = path_find(scope, value_get(level->rule, "priority_class"));
    struct pod_set *sets = (struct pod_set *)(void *)search->sets->data;
    int64_t seconds = 0;
    int64_t minimum = 0;
    int64_t needed = 0;
    bool is_gang = gang != NULL;

    if ((value_get(gang, "when") && !path_test(scope, value_get(gang, "when"), &is_gang, error)) ||
        !path_count(scope, value_get(gang, "minimum"), &minimum, error) ||
        (deadline &&
         !field_integer(value_field(deadline), 1, TIME_LIMIT_MS / 1000, &seconds, error)))
        return false;
    for (guint i = first; i < search->sets->len; i++)
        needed += sets[i].needed;
    minimum = minimum ? minimum : needed;
    for (guint i = first; i < search->sets->len; i++) {
        if (!sets[i].deadline_ms)
            sets[i].deadline_ms = 1000 * seconds;
        if (!value_path(sets[i].template, "spec priorityClassName"))
            sets[i].template =
                value_with(search->scratch, sets[i].template, "spec priorityClassName", class);
        if (is_gang && minimum > 1) {
            sets[i].gang = level->name;
            sets[i].gang_minimum = minimum;
        }
    }
    return true;
}

static bool has_ended(const struct value *object)
{
    FOR_EACH_CHILD(condition, value_path(object, "status conditions"))
        if (g_strv_contains(KEYS("Complete", "Completed", "Succeeded", "Failed"),
                            value_text(condition, "type", "")) &&
            value_text_is(condition, "status", "True"))
            return true;
    return false;
}

static bool has_had_pods(const struct search *search, const struct value *object)
{
    return search->manifest->owns_controllers ||
           strcmp(value_text(value_get(object, "status"), "replicas", "0"), "0") != 0 ||
           value_path(object, "metadata annotations deployment.kubernetes.io/revision");
}

/* Kueue lifts the suspension of an object that it manages when it admits it. */
static const struct value *as_resumed(const struct search *search, const struct level *level)
{
    static const struct value no = {.kind = VALUE_TEXT, .text = "false"};
    const struct value *object = level->object;
    bool is_queued =
        search->manifest->is_queued || kueue_label(object, QUEUE_LABEL) ||
        (strcmp(level->kind, "Job") == 0 &&
         quota_object_find(search->loader, KIND_LOCAL_QUEUE, search->manifest->space, "default"));

    for (const char *const *path = KEYS("spec suspend", "spec runPolicy suspend"); *path; path++)
        if (is_queued && integration_of(level->kind) && value_path(object, *path))
            object = value_with(search->scratch, object, *path, &no);
    return object;
}

static bool add_object(struct search *search, struct level level, GError **error)
{
    const struct value *resumed = as_resumed(search, &level);
    struct path_scope scope = {resumed, resumed};
    guint first = search->sets->len;
    bool suspended = false;
    bool paused = false;

    if (!path_test(scope, value_get(level.rule, "suspend"), &suspended, error) ||
        !path_test(scope, value_get(level.rule, "paused"), &paused, error))
        return false;
    suspended |= has_ended(level.object) || (paused && !has_had_pods(search, level.object));
    search->suspended |= suspended;
    if (suspended || !value_first(value_get(level.rule, "pods"))) {
        use(search, value_get(use(search, level.object), "spec"));
        return true;
    }

    const struct value *original = level.object;

    if (!object_complete(search->loader, level.kind, search->manifest->space, search->scratch,
                         &level.object, error))
        return false;
    /* The filled-in copy is not searched for unread requests, so the original is not either. */
    if (level.object != original)
        use(search, original);
    if (!search->unsupported)
        search->unsupported = path_find(scope, value_get(level.rule, "unsupported"));
    return add_roles(search, &level, error) && apply_to_sets(search, &level, first, error);
}

bool pod_sets_find(struct loader *loader, const struct manifest *manifest, struct arena *scratch,
                   GArray *sets, bool *suspended, GError **error)
{
    g_autoptr(GHashTable) used = g_hash_table_new(NULL, NULL);
    struct search search = {
        .loader = loader, .manifest = manifest, .scratch = scratch, .sets = sets, .used = used};
    struct level level = {.rule = manifest->rule,
                          .object = manifest->object,
                          .kind = manifest->kind,
                          .name = kube_name(manifest->object)};

    if (!add_object(&search, level, error))
        return false;
    *suspended = search.suspended;

    const struct value *unread =
        search.unsupported ? search.unsupported : find_device_request(manifest->object, used);

    return !unread ||
           loader_refuse_unless_ignored(
               loader, unread->at, manifest->kind,
               FORMATTED("the %s \"%s\" has \"%s\" in a place where migsim finds no pods; check "
                         "the keys above it, or describe the kind under \"kinds\"",
                         SHOWN(manifest->kind), SHOWN(level.name), SHOWN(unread->name)),
               "such objects make no pods", error);
}
