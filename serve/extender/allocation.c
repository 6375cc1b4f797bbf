#include "serve/extender/allocation.h"

#include <string.h>

#include "serve/books/claims.h"
#include "serve/books/descriptions.h"
#include "serve/model/excerpt.h"
#include "traces/kube/dra/cel.h"

/* With it, Kubernetes frees the devices when the pod or the claim goes, whether or not we run. */
#define FINALIZER "resource.kubernetes.io/delete-protection"
#define REVOKE_TIMEOUT_MS 1000
#define REVOKE_AGAIN_US SECONDS(2)
#define WAKE_AGAIN_US SECONDS(3)
#define FORBIDDEN_PAUSE_US SECONDS(60)

struct planner {
    const struct books *books;
    const struct mig_decision *decision;
    struct arena *arena;
    unsigned want; /* That of the next request. */
};

static void add_text(struct arena *arena, struct value *parent, const char *name, const char *text)
{
    value_add(arena, parent, VALUE_TEXT, name)->text = arena_text(arena, text);
}

static bool add_results(struct planner *planner, const struct value *request, struct value *results,
                        GPtrArray *names)
{
    const struct mig_decision *decision = planner->decision;

    for (uint32_t i = 0; i < decision->device_count; i++) {
        const char *name = NULL;
        const char *pool = NULL;

        if (decision->devices[i].want != planner->want)
            continue;
        if (!device_name_find(planner->books, decision->node, decision->devices[i], &name, &pool))
            return false;

        struct value *result = value_add(planner->arena, results, VALUE_MAP, "");

        add_text(planner->arena, result, "request", value_text(request, "name", ""));
        add_text(planner->arena, result, "driver", NVIDIA_DRIVER);
        add_text(planner->arena, result, "pool", pool);
        add_text(planner->arena, result, "device", name);
        g_ptr_array_add(names, arena_text(planner->arena, name));
    }
    planner->want++;
    return true;
}

/* The driver reads its settings from the allocation. Those of a class are for its request alone. */
static void add_config(struct arena *arena, const struct value *entries,
                       const struct value *request, struct value *config)
{
    FOR_EACH_CHILD(entry, entries) {
        struct value *copy = value_copy(arena, entry);

        add_text(arena, copy, "source", request ? "FromClass" : "FromClaim");
        if (request)
            add_text(arena, value_add(arena, copy, VALUE_LIST, "requests"), "",
                     value_text(request, "name", ""));
        value_append(config, copy);
    }
}

static struct allocation *plan_claim(struct planner *planner, const struct claim *claim)
{
    const struct books *books = planner->books;
    struct arena *arena = planner->arena;
    const struct value *asked = value_get(excerpt_read(claim->excerpt, NULL, arena), "devices");
    struct value *devices = value_create(arena, VALUE_MAP, "devices", (struct location){0});
    struct value *results = value_add(arena, devices, VALUE_LIST, "results");
    struct value *config = value_add(arena, devices, VALUE_LIST, "config");
    GPtrArray *names = arena_pointers(arena);
    GString *json = arena_string(arena);

    FOR_EACH_CHILD(request, value_get(asked, "requests")) {
        const struct description *class =
            g_hash_table_lookup(books->records[KIND_CLASS],
                                value_text(value_get(request, "exactly"), "deviceClassName", ""));

        if (!class || !add_results(planner, request, results, names))
            return NULL;
        add_config(arena, value_path(excerpt_read(class->excerpt, NULL, arena), "spec config"),
                   request, config);
    }
    add_config(arena, value_get(asked, "config"), NULL, config);
    g_ptr_array_add(names, NULL);
    json_append(g_string_append(json, "{\"devices\":"), devices);
    g_string_append(json, ",\"nodeSelector\":{\"nodeSelectorTerms\":[{\"matchFields\":[{\"key\":"
                          "\"metadata.name\",\"operator\":\"In\",\"values\":[");
    json_append_text(json,
                     mig_node_spec(books->ledger.model->cluster, planner->decision->node)->name);
    return ARENA_MAKE(arena, struct allocation, arena_text(arena, claim->record.key),
                      arena_text(arena, claim->version), (char **)names->pdata,
                      .json = g_string_append(json, "]}]}]}}")->str);
}

struct allocation *allocations_plan(const struct books *books, const struct live_pod *pod,
                                    const struct mig_decision *decision, struct arena *arena)
{
    struct planner planner = {books, decision, arena, 0};
    struct allocation *first = NULL;
    struct allocation **last = &first;

    for (char **key = pod->claims; *key; key++) {
        if (!(*last = plan_claim(&planner, books_claim(books, *key))))
            return NULL;
        last = &(*last)->next;
    }
    return first;
}

/* A patch that only applies to this version of the claim. Its metadata is left open. */
static GString *begin_patch(struct arena *arena, const char *version)
{
    GString *patch = g_string_append(arena_string(arena), "{\"metadata\":{\"resourceVersion\":");

    json_append_text(patch, version);
    return patch;
}

static struct api_reply patch_claim(struct api_client *client, const char *key, const char *part,
                                    const char *patch, int64_t timeout_ms, struct arena *arena)
{
    g_auto(GStrv) names = g_strsplit(key, "/", 2);
    g_autofree char *space = g_uri_escape_string(names[0], NULL, false);
    g_autofree char *name = g_uri_escape_string(names[1], NULL, false);
    /* The time-out keeps a write that we have given up on from landing much later. */
    g_autofree char *path = g_strdup_printf(
        DRA_PATH "/namespaces/%s/resourceclaims/%s%s?timeout=2s", space, name, part);

    return api_send(client, &(struct api_request){path, patch, .timeout_ms = timeout_ms}, arena);
}

static struct api_reply patch_allocation(struct api_client *client, const char *key,
                                         const char *version, const char *json, int64_t timeout_ms,
                                         struct arena *arena)
{
    GString *patch = begin_patch(arena, version);

    g_string_append_printf(patch, "},\"status\":{\"allocation\":%s}}", json);
    return patch_claim(client, key, "/status", patch->str, timeout_ms, arena);
}

static int64_t left_ms(int64_t until_us)
{
    return (until_us - g_get_monotonic_time()) / G_TIME_SPAN_MILLISECOND;
}

static struct api_reply write_claim(struct api_client *client, const struct allocation *allocation,
                                    const char *pod_uid, int64_t until_us, bool *may_be_written,
                                    struct arena *arena)
{
    GString *mark = begin_patch(arena, allocation->version);

    g_string_append(mark,
                    ",\"finalizers\":[\"" FINALIZER "\"],\"annotations\":{\"" CLAIM_MARK "\":");
    json_append_text(mark, pod_uid);

    struct api_reply reply = patch_claim(
        client, allocation->claim, "", g_string_append(mark, "}}}")->str, left_ms(until_us), arena);

    *may_be_written = false;
    if (reply.status != HTTP_OK)
        return reply;
    reply = patch_allocation(
        client, allocation->claim,
        value_text(value_get(reply.body, "metadata"), "resourceVersion", allocation->version),
        allocation->json, left_ms(until_us), arena);
    *may_be_written = reply.status < HTTP_BAD_REQUEST || reply.status >= HTTP_SERVER_ERROR;
    return reply;
}

bool allocations_write(struct books *books, struct api_client *client,
                       const struct allocation *first, const char *pod_uid, int64_t until_us,
                       struct phrase *problem)
{
    g_autoptr(Arena) arena = arena_create();
    struct api_reply reply = {.status = HTTP_OK};
    const struct allocation *rest = first;

    while (rest && reply.status == HTTP_OK) {
        bool may_be_written = false;

        reply = write_claim(client, rest, pod_uid, until_us, &may_be_written, arena);
        rest = may_be_written ? rest->next : rest;
    }
    if (reply.status == HTTP_OK)
        return true;

    LOCK_IN_SCOPE(&books->lock);

    for (; rest; rest = rest->next)
        if (books_claim(books, rest->claim))
            claim_cancel_write(books, books_claim(books, rest->claim));
    if (reply.status == HTTP_FORBIDDEN)
        books->no_writes_us = g_get_monotonic_time() + FORBIDDEN_PAUSE_US;
    *problem = reply.problem;
    return false;
}

/* When the reply to a binding is lost, the scheduler drops the reservation of a pod that runs. */
static bool is_in_use(const struct books *books, const struct claim *claim)
{
    const struct live_pod *pod =
        claim->written_for ? g_hash_table_lookup(books->records[KIND_POD], claim->written_for)
                           : NULL;

    return claim->is_allocated && pod && pod->node;
}

/* Adds the key and the version of each claim to take back. */
static void find_due(struct books *books, GPtrArray *due)
{
    LOCK_IN_SCOPE(&books->lock);
    g_autoptr(GList) claims = g_hash_table_get_keys(books->written_claims);
    int64_t now_us = g_get_monotonic_time();

    for (const GList *link = books_doubt(books) ? NULL : claims; link; link = link->next) {
        struct claim *claim = link->data;
        bool clashes = claim->is_allocated && claim->revoke_us > now_us + REVOKE_AGAIN_US &&
                       model_has_clash(books->ledger.model, claim->holding->node);

        if ((claim->revoke_us > now_us && !clashes) || is_in_use(books, claim))
            continue;
        claim->revoke_us = now_us + REVOKE_AGAIN_US;
        if (claim->is_allocated) {
            g_ptr_array_add(due, g_strdup(claim->record.key));
            g_ptr_array_add(due, g_strdup(claim->version));
        } else {
            claim_cancel_write(books, claim);
        }
    }
}

/* If the scheduler has reserved the claim meanwhile, its version has changed and the patch fails.
 */
void allocations_revoke(struct books *books, struct api_client *client)
{
    g_autoptr(GPtrArray) due = g_ptr_array_new_with_free_func(g_free);

    find_due(books, due);
    for (guint i = 0; i < due->len; i += 2) {
        g_autoptr(Arena) arena = arena_create();
        struct api_reply reply = patch_allocation(client, due->pdata[i], due->pdata[i + 1], "null",
                                                  REVOKE_TIMEOUT_MS, arena);

        if (reply.status == HTTP_OK)
            SERVE_LOG(books->settings, "claim %s: took back its allocation, which no pod had used",
                      SHOWN(due->pdata[i]));
        else
            SERVE_LOG(books->settings, "claim %s: cannot take back its allocation: %s",
                      SHOWN(due->pdata[i]), reply.problem.text);
    }
}

/* Adds the key of each pod that is due, and that of one of its claims. */
static void find_sleepers(struct books *books, GPtrArray *due)
{
    LOCK_IN_SCOPE(&books->lock);
    int64_t now_us = g_get_monotonic_time();
    GHashTableIter iter;
    gpointer key = NULL;

    g_hash_table_iter_init(&iter, books->deferred_pods);
    while (g_hash_table_iter_next(&iter, &key, NULL)) {
        const struct live_pod *pod = key;

        if (pod->wake_us > now_us)
            continue;
        if (pod->wake_us && !pod->node && *pod->claims && **pod->claims) {
            g_ptr_array_add(due, g_strdup(pod->record.key));
            g_ptr_array_add(due, g_strdup(*pod->claims));
        }
        g_hash_table_iter_remove(&iter);
    }
}

static void wake_later(struct books *books, const char *key)
{
    LOCK_IN_SCOPE(&books->lock);
    struct live_pod *pod = g_hash_table_lookup(books->records[KIND_POD], key);

    if (!pod || !pod->wake_us)
        return;
    pod->wake_us = g_get_monotonic_time() + WAKE_AGAIN_US;
    g_hash_table_add(books->deferred_pods, pod);
}

void allocations_wake_pods(struct books *books, struct api_client *client)
{
    g_autoptr(GPtrArray) due = g_ptr_array_new_with_free_func(g_free);

    find_sleepers(books, due);
    for (guint i = 0; i < due->len; i += 2) {
        g_autoptr(Arena) arena = arena_create();
        struct api_reply reply = patch_claim(
            client, due->pdata[i + 1], "",
            FORMATTED("{\"metadata\":{\"annotations\":{\"migsim/woken\":\"%" G_GINT64_FORMAT
                      "\"}}}",
                      g_get_real_time() / G_USEC_PER_SEC),
            REVOKE_TIMEOUT_MS, arena);

        if (reply.status != HTTP_OK && reply.status != HTTP_NOT_FOUND)
            wake_later(books, due->pdata[i]);
    }
}
