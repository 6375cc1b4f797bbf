#include "traces/kube/shared_claims.h"

#include <string.h>

#include "traces/kube/objects.h"
#include "traces/pods/pod.h"
#include "traces/pods/shapes.h"

static int64_t end_of(const struct pod *pod)
{
    return pod->duration_ms == RUNS_TO_THE_END ? INT64_MAX : pod->arrival_ms + pod->duration_ms;
}

static int by_arrival(const void *a, const void *b)
{
    const struct pod *first = *(const struct pod *const *)a;
    const struct pod *second = *(const struct pod *const *)b;

    return (first->arrival_ms > second->arrival_ms) - (first->arrival_ms < second->arrival_ms);
}

static bool takes_devices(const struct value *spec)
{
    FOR_EACH_CHILD(request, value_path(spec, "devices requests")) {
        const struct value *exactly = value_get(request, "exactly");
        bool is_admin = false;

        if (!value_get_boolean(exactly ? exactly : request, "adminAccess", &is_admin, NULL) ||
            !is_admin)
            return true;
    }
    return false;
}

/* The shape, with the claim's line replaced. */
static uint32_t without_claim(struct loader *loader, uint32_t number, const char *claim,
                              const char *node)
{
    struct shape shape = *shapes_get(loader->shapes, number);
    g_auto(GStrv) lines = g_strsplit(shape.claims ? shape.claims : "", "\n", -1);

    for (char **line = lines; *line; line++) {
        if (g_str_has_prefix(*line, claim) && strcspn(*line, "\t") == strlen(claim)) {
            g_free(*line);
            *line = g_strdup_printf("%c%s", HELD_BY_ANOTHER, shape.admitted ? "" : node);
        }
    }

    g_autofree char *claims = g_strjoinv("\n", lines);

    shape.claims = claims;
    if (shape.life.successor) /* The holder's own successor may take the claim elsewhere. */
        shape.life.successor = without_claim(loader, shape.life.successor - 1, claim, "") + 1;
    return shapes_add(loader->shapes, &shape);
}

/* Of the pods that could hold the claim, the one that preemption would take last; or NULL. */
static const struct pod *find_holder(const struct loader *loader, const GPtrArray *pods,
                                     int64_t last_end_ms)
{
    const struct pod *first = pods->pdata[0];
    const struct pod *holder = NULL;

    for (guint i = 0; i < pods->len; i++) {
        const struct pod *pod = pods->pdata[i];
        const struct shape *shape = shapes_get(loader->shapes, pod->shape);

        if (shape->admitted && pod->arrival_ms == first->arrival_ms && end_of(pod) == last_end_ms &&
            (!holder || shape->priority > shapes_get(loader->shapes, holder->shape)->priority))
            holder = pod;
    }
    return holder;
}

static bool assign(struct loader *loader, const char *claim, GPtrArray *pods, GError **error)
{
    const struct value *spec = g_hash_table_lookup(loader->kube->specs, claim);
    int64_t last_end_ms = INT64_MIN;
    bool overlap = false;

    g_ptr_array_sort(pods, by_arrival);
    for (guint i = 0; i < pods->len; i++) {
        overlap |= ((const struct pod *)pods->pdata[i])->arrival_ms < last_end_ms;
        last_end_ms = MAX(last_end_ms, end_of(pods->pdata[i]));
    }
    if (!overlap || !takes_devices(spec))
        return true;

    const struct pod *holder = find_holder(loader, pods, last_end_ms);

    if (!holder)
        return loader_refuse_unless_ignored(
            loader, spec->at, "shared-claims",
            phrase_printf(
                "%s share the %s, and migsim can follow that only while one of them holds "
                "it in a dump that is read \"as: state\"",
                COUNTED(pods->len, "pod"), SHOWN(claim))
                .text,
            "each pod of such a claim gets devices of its own", error);

    const char *node = shapes_get(loader->shapes, holder->shape)->node;

    for (guint i = 0; i < pods->len; i++) {
        struct pod *pod = pods->pdata[i];

        if (pod != holder)
            pod->shape = without_claim(loader, pod->shape, claim, node);
    }
    return true;
}

static void note_claims(const struct shape *shape, struct pod *pod, GHashTable *users,
                        GPtrArray *claims)
{
    g_auto(GStrv) lines = g_strsplit(shape->claims, "\n", -1);

    for (char **line = lines; *line; line++) {
        if (!g_str_has_prefix(*line, "ResourceClaim "))
            continue;
        (*line)[strcspn(*line, "\t")] = '\0';

        GPtrArray *pods = g_hash_table_lookup(users, *line);

        if (!pods) {
            g_ptr_array_add(claims, g_strdup(*line));
            g_hash_table_insert(users, claims->pdata[claims->len - 1], pods = g_ptr_array_new());
        }
        if (!pods->len || pods->pdata[pods->len - 1] != pod)
            g_ptr_array_add(pods, pod);
    }
}

bool shared_claims_assign(struct loader *loader, const struct pod_list *lists, size_t count,
                          GError **error)
{
    g_autoptr(GPtrArray) claims = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) users =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);

    for (const struct pod_list *list = lists; list < lists + count; list++) {
        for (guint i = 0; list->pods && i < list->pods->len; i++) {
            const struct shape *shape = shapes_get(loader->shapes, pod_at(list->pods, i)->shape);

            if (shape->claims && !shape->rejection)
                note_claims(shape, pod_at(list->pods, i), users, claims);
        }
    }
    for (guint i = 0; i < claims->len; i++)
        if (!assign(loader, claims->pdata[i], g_hash_table_lookup(users, claims->pdata[i]), error))
            return false;
    return true;
}
