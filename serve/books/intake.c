#include "serve/books/intake.h"

#include <string.h>

#include "serve/books/claims.h"
#include "serve/books/descriptions.h"
#include "serve/books/pods.h"
#include "serve/books/rivals.h"
#include "serve/model/excerpt.h"
#include "traces/input/objects.h"
#include "traces/kube/nodes/description.h"
#include "traces/kube/objects/store.h"

static void remove_record(struct books *books, enum kind kind, void *record)
{
    if (kind == KIND_POD)
        live_pod_remove(books, record);
    else if (kind == KIND_CLAIM)
        claim_remove(books, record);
    else
        description_remove(books, kind, record);
}

static void remove_object(struct books *books, enum kind kind, const struct value *object)
{
    g_autofree char *key = kind == KIND_POD     ? live_pod_key(object)
                           : kind == KIND_CLAIM ? object_path(object)
                                                : g_strdup(kube_name(object));
    void *record = g_hash_table_lookup(books->records[kind], key);

    if (record)
        remove_record(books, kind, record);
}

void books_take(struct books *books, enum kind kind, const struct value *object, bool is_deleted)
{
    GRefString *excerpt = is_deleted || kind == KIND_POD || kind == KIND_CLAIM
                              ? NULL
                              : excerpt_of(object, kind == KIND_NODE    ? EXCERPT_NODE
                                                   : kind == KIND_SLICE ? EXCERPT_SLICE
                                                                        : EXCERPT_CLASS);
    LOCK_IN_SCOPE(&books->lock);
    struct record *record = NULL;

    if (is_deleted)
        remove_object(books, kind, object);
    else if (excerpt)
        record = description_take(books, kind, object, excerpt);
    else
        record = (kind == KIND_POD ? live_pod_take : claim_take)(books, object);
    if (record)
        record->listing = books->listings[kind];
    g_cond_broadcast(&books->changed);
}

void books_begin_list(struct books *books, enum kind kind)
{
    LOCK_IN_SCOPE(&books->lock);

    books->listings[kind]++;
}

void books_end_list(struct books *books, enum kind kind)
{
    LOCK_IN_SCOPE(&books->lock);
    g_autoptr(GList) records = g_hash_table_get_values(books->records[kind]);

    for (const GList *link = records; link; link = link->next) {
        const struct record *record = link->data;

        if (record->listing && record->listing != books->listings[kind])
            remove_record(books, kind, link->data);
    }
}

static int by_age(const void *a, const void *b)
{
    const struct live_pod *first = a;
    const struct live_pod *second = b;
    int order = strcmp(first->created, second->created);

    return order ? order : THREE_WAY(first->number, second->number);
}

/* The policy sees the pods that are there already in the order of their creation, as in a replay.
 */
static void settle_listed_pods(struct books *books)
{
    g_autoptr(GList) pods = g_list_sort(g_hash_table_get_values(books->records[KIND_POD]), by_age);

    books->is_listed = true;
    for (const GList *link = pods; link; link = link->next)
        live_pod_settle(books, link->data);
    rivals_suspect_all(books);
}

bool books_set_feed(struct books *books, enum kind kind, enum feed feed)
{
    LOCK_IN_SCOPE(&books->lock);
    bool is_listed = true;

    if (books->feeds[kind] == feed || (feed == FEED_BROKEN && books->feeds[kind] != FEED_CURRENT))
        return false;
    if (books->feeds[kind] == FEED_BROKEN) /* The changes since the break are still to come. */
        books->no_writes_us = MAX(books->no_writes_us, g_get_monotonic_time() + SECONDS(1));
    books->feeds[kind] = feed;
    books->feeds_us = g_get_monotonic_time();
    rivals_suspect_lost_replies(books);
    g_cond_broadcast(&books->changed);
    for (enum kind other = 0; other < KINDS; other++)
        is_listed &= books->feeds[other] != FEED_UNLISTED;
    if (is_listed && !books->is_listed)
        settle_listed_pods(books);
    return true;
}

struct dump_reader {
    struct books *books;
    bool reads_pods;
};

static bool take_from_dump(void *data, const struct value *object, const struct value *list,
                           GError **error G_GNUC_UNUSED)
{
    const struct dump_reader *reader = data;
    bool is_deleted = value_text_is(object, "type", "DELETED");

    object = value_get_or(object, "object", object); /* Of a watch's event. */

    struct phrase name = kube_kind(object, list);

    for (enum kind kind = 0; kind < KINDS; kind++)
        if (g_str_equal(name.text, kind_names[kind]) && (kind == KIND_POD) == reader->reads_pods)
            books_take(reader->books, kind, object, is_deleted);
    if (g_str_equal(name.text, "ResourceClaimTemplate"))
        claim_take_template(reader->books, object);
    return true;
}

static bool read_files(struct dump_reader reader, char **paths, GHashTable *copies, GError **error)
{
    for (char **path = paths; *path; path++) {
        const char *copy = copies ? g_hash_table_lookup(copies, *path) : NULL;
        g_autoptr(Stream) stream =
            stream_open_as(*path, copy ? copy : *path, (struct location){0}, error);

        if (!stream || !(stream_describes_nodes(stream) ? node_descriptions_read : objects_read)(
                           stream, &(struct object_sink){take_from_dump, &reader}, error))
            return false;
    }
    return true;
}

bool books_read_dump(struct books *books, const struct state_files *files, GError **error)
{
    /* It says what is wrong with a file, and where, in the words of `migsim status`. */
    g_autoptr(Scenario) checked = scenario_of_state(files, error);

    if (!checked)
        return false;
    if (!checked->loader->nodes->len)
        return INPUT_FAIL(error, (struct location){0},
                          "the state has no Node; add the output of \"kubectl get nodes -o json\"");
    books->is_dump = true;
    /* Pods come last, since their claims may be in any file. */
    if (!read_files((struct dump_reader){books, false}, files->objects, files->copies, error) ||
        !read_files((struct dump_reader){books, true}, files->objects, files->copies, error))
        return false;
    for (enum kind kind = 0; kind < KINDS; kind++)
        books_set_feed(books, kind, FEED_CURRENT);
    return books_rebuild(books, error);
}

static void expire(struct books *books, struct live_pod *pod)
{
    g_clear_pointer(&pod->shadow_offer, g_free);
    pod->sent_us = 0;
    if (pod->node) {
        live_pod_settle(books, pod);
        g_hash_table_remove(books->open_pods, pod);
    } else if (!books->is_dump || !pod->holding) {
        books_end_holding(books, &pod->holding);
        live_pod_end_elsewhere(books, pod);
        if (!pod->record.listing)
            live_pod_remove(books, pod);
    }
}

static void log_doubts(struct books *books)
{
    const struct model *model = books->ledger.model;
    const char *name = NULL;
    guint count = 0;

    for (uint32_t node = 0; model && node < model->node_count; node++)
        if (model->misfits[node] && !count++)
            name = mig_node_spec(model->cluster, node)->name;
    if (count && count != books->doubt_count)
        SERVE_LOG(books->settings, "warning: node %s%s %s", SHOWN(name),
                  count > 1 ? FORMATTED(", and %u more,", count - 1) : "",
                  model_has_clash(model, name)
                      ? "has claims whose devices overlap or are not published"
                      : "has pods that do not fit there or cannot be read, and is not chosen");
    books->doubt_count = count;
}

void books_tick(struct books *books)
{
    LOCK_IN_SCOPE(&books->lock);
    g_autoptr(GList) pods = g_hash_table_get_keys(books->open_pods);
    int64_t now_us = g_get_monotonic_time();

    rivals_note_stall(books);
    books->awake_us = now_us;
    if (now_us > books->doubts_us + SECONDS(10)) {
        books->doubts_us = now_us;
        log_doubts(books);
        unsettled_prune(books->unsettled);
    }
    for (const GList *link = pods; link; link = link->next) {
        struct live_pod *pod = link->data;

        /* Only a watch that has caught up can show that a binding has not landed. */
        if ((pod->holding || pod->elsewhere) && !books_are_steady(books, SECONDS(10)))
            continue;
        if (now_us > pod->elsewhere_us + BOOKING_US)
            live_pod_end_elsewhere(books, pod);
        if (now_us > MAX(pod->asked_us, pod->sent_us) + BOOKING_US)
            expire(books, pod);
    }
}
