#include "serve/books/rivals.h"

#include "serve/books/pods.h"

#define STALL_US SECONDS(1)
#define AFTER_STALL_US SECONDS(15)

static bool awaits_gpus(struct books *books, struct live_pod *pod)
{
    if (pod->is_gated || pod->no_dra_model == books->ledger.model_count ||
        live_pod_is_allocated(books, pod))
        return false;

    g_autoptr(GRefString) key = live_pod_demand(books, pod, NULL);
    bool uses_dra = demands_find(books->ledger.model->demands, key)->uses_dra;

    pod->no_dra_model = uses_dra ? 0 : books->ledger.model_count;
    return uses_dra;
}

/* A claim that is made after our write reaches its scheduler after that write. */
static bool has_all_claims(const struct books *books, const struct live_pod *pod)
{
    for (char **key = pod->claims; *key; key++)
        if (!books_claim(books, *key))
            return false;
    return true;
}

const struct live_pod *rival_of_other_scheduler(struct books *books)
{
    GHashTableIter iter;
    gpointer key = NULL;

    g_hash_table_iter_init(&iter, books->open_pods);
    while (g_hash_table_iter_next(&iter, &key, NULL)) {
        struct live_pod *pod = key;

        if (!pod->node && !g_hash_table_contains(books->schedulers, pod->scheduler) &&
            has_all_claims(books, pod) && awaits_gpus(books, pod))
            return pod;
    }
    return NULL;
}

const struct live_pod *rival_on_node(struct books *books, const struct live_pod *own,
                                     const char *node)
{
    GHashTableIter iter;
    gpointer key = NULL;

    g_hash_table_iter_init(&iter, books->open_pods);
    while (g_hash_table_iter_next(&iter, &key, NULL)) {
        struct live_pod *pod = key;

        if (pod != own && pod->sent_us && (!pod->sent_node || g_str_equal(pod->sent_node, node)) &&
            awaits_gpus(books, pod))
            return pod;
    }
    return NULL;
}

/* Only a binding proves that the scheduler knows of the pod's allocation. */
static void add_lost_allocations(const struct books *books, const struct live_pod *pod,
                                 const struct live_pod *own, GHashTable *nodes)
{
    for (char **key = pod->claims; *key; key++) {
        const struct claim *claim = books_claim(books, *key);

        if (g_strv_contains((const char *const *)own->claims, *key))
            continue;
        if (claim && claim->holding)
            g_hash_table_add(nodes, claim->holding->node);
        else if (pod->lost_node && !books_are_steady(books, SECONDS(1)))
            g_hash_table_add(nodes, pod->lost_node);
    }
}

GHashTable *nodes_with_unseen_allocations(const struct books *books, const struct live_pod *own)
{
    GHashTable *nodes = g_hash_table_new(g_str_hash, g_str_equal);
    int64_t since_us = MAX(0, g_get_monotonic_time() - UNSETTLED_US);
    GHashTableIter iter;
    gpointer key = NULL;

    g_hash_table_iter_init(&iter, books->written_claims);
    while (g_hash_table_iter_next(&iter, &key, NULL)) {
        const struct claim *claim = key;

        if (claim->written_us > since_us &&
            !g_strv_contains((const char *const *)own->claims, claim->record.key))
            g_hash_table_add(nodes, claim->holding->node);
    }
    g_hash_table_iter_init(&iter, books->open_pods);
    while (!books->is_dump && g_hash_table_iter_next(&iter, &key, NULL)) {
        const struct live_pod *pod = key;

        if (!pod->node && MAX(pod->lost_us, pod->sent_us) > since_us)
            add_lost_allocations(books, pod, own, nodes);
    }
    return nodes;
}

void rivals_suspect_lost_reply(struct live_pod *pod)
{
    pod->lost_us = g_get_monotonic_time();
    if (!pod->lost_node)
        pod->lost_node = g_strdup(pod->sent_node);
}

void rivals_suspect_lost_replies(struct books *books)
{
    GHashTableIter iter;
    gpointer pod = NULL;

    g_hash_table_iter_init(&iter, books->open_pods);
    while (g_hash_table_iter_next(&iter, &pod, NULL))
        rivals_suspect_lost_reply(pod);
}

void rivals_suspect_all(struct books *books)
{
    GHashTableIter iter;
    gpointer key = NULL;

    g_hash_table_iter_init(&iter, books->open_pods);
    while (g_hash_table_iter_next(&iter, &key, NULL)) {
        struct live_pod *pod = key;

        if (has_all_claims(books, pod))
            live_pod_send(pod, pod->node);
    }
}

void rivals_note_stall(struct books *books)
{
    int64_t now_us = g_get_monotonic_time();

    if (books->is_dump || !books->awake_us || now_us < books->awake_us + STALL_US)
        return;
    SERVE_LOG(books->settings,
              "the server did not run for %.1f s, so it leaves the choice of devices "
              "to the scheduler for %d s",
              (double)(now_us - books->awake_us) / G_USEC_PER_SEC,
              (int)(AFTER_STALL_US / G_USEC_PER_SEC));
    books->awake_us = now_us;
    books->no_writes_us = MAX(books->no_writes_us, now_us + AFTER_STALL_US);
    rivals_suspect_all(books);
}
