#include "serve/books/books.h"

#include "serve/model/excerpt.h"

const char *const kind_names[KINDS] = {"Node", "Pod", "ResourceSlice", "DeviceClass",
                                       "ResourceClaim"};

static void free_description(gpointer data)
{
    struct description *description = data;

    g_free(description->record.key);
    text_replace(&description->excerpt, NULL);
    g_free(description->node);
    g_free(description->pool);
    g_strfreev(description->devices);
    g_free(description);
}

static void free_claim(gpointer data)
{
    struct claim *claim = data;

    g_free(claim->record.key);
    g_free(claim->uid);
    g_free(claim->version);
    g_free(claim->written_for);
    text_replace(&claim->excerpt, NULL);
    g_free(claim);
}

static void free_pod(gpointer data)
{
    struct live_pod *pod = data;

    g_free(pod->record.key);
    g_free(pod->name);
    g_free(pod->scheduler);
    g_free(pod->node);
    g_free(pod->created);
    text_replace(&pod->needs, NULL);
    g_strfreev(pod->claims);
    text_replace(&pod->asked, NULL);
    g_free(pod->shadow_offer);
    g_free(pod->sent_node);
    g_free(pod->lost_node);
    g_slist_free(pod->elsewhere);
    g_free(pod);
}

struct books *books_create(const struct serve_settings *settings)
{
    struct books *books = g_new0(struct books, 1);

    g_mutex_init(&books->lock);
    g_cond_init(&books->changed);
    books->settings = settings;
    for (enum kind kind = 0; kind < KINDS; kind++) {
        books->listings[kind] = 1;
        books->records[kind] = g_hash_table_new_full(g_str_hash, g_str_equal, NULL,
                                                     kind == KIND_POD     ? free_pod
                                                     : kind == KIND_CLAIM ? free_claim
                                                                          : free_description);
    }
    ledger_init(&books->ledger);
    books->unsettled = unsettled_create(settings);
    books->open_pods = g_hash_table_new(NULL, NULL);
    books->written_claims = g_hash_table_new(NULL, NULL);
    books->deferred_pods = g_hash_table_new(NULL, NULL);
    books->schedulers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    books->node_changes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return books;
}

void books_destroy(struct books *books)
{
    for (enum kind kind = 0; kind < KINDS; kind++)
        g_hash_table_unref(books->records[kind]);
    ledger_clear(&books->ledger);
    unsettled_destroy(books->unsettled);
    g_hash_table_unref(books->open_pods);
    g_hash_table_unref(books->written_claims);
    g_hash_table_unref(books->deferred_pods);
    g_hash_table_unref(books->schedulers);
    g_hash_table_unref(books->node_changes);
    g_cond_clear(&books->changed);
    g_mutex_clear(&books->lock);
    g_free(books);
}

const char *books_doubt(const struct books *books)
{
    if (!books->ledger.model)
        return "the cluster has not been read yet";
    if (books->feeds[KIND_NODE] != FEED_CURRENT || books->feeds[KIND_POD] != FEED_CURRENT)
        return "the watch of nodes or pods is broken";
    for (enum kind kind = KIND_SLICE; kind < KINDS; kind++)
        if (books->feeds[kind] == FEED_BROKEN)
            return "the watch of DRA's objects is broken";
    return NULL;
}

bool books_are_steady(const struct books *books, int64_t duration_us)
{
    return !books_doubt(books) && g_get_monotonic_time() > books->feeds_us + duration_us;
}

bool books_know_dra(const struct books *books)
{
    for (enum kind kind = KIND_SLICE; kind < KINDS; kind++)
        if (books->feeds[kind] != FEED_CURRENT)
            return false;
    return books->class_change <= books->modelled_count;
}

struct claim *books_claim(const struct books *books, const char *key)
{
    return g_hash_table_lookup(books->records[KIND_CLAIM], key);
}

bool books_node_is_stale(const struct books *books, const char *node)
{
    return g_hash_table_contains(books->node_changes, node);
}

void books_end_holding(struct books *books, struct holding **holding)
{
    if (*holding)
        ledger_record(&books->ledger, g_steal_pointer(holding), HOLDING_ENDED);
}
