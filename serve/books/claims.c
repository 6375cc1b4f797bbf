#include "serve/books/claims.h"

#include "serve/books/pods.h"
#include "serve/books/shadow.h"
#include "serve/model/excerpt.h"
#include "traces/kube/dra/cel.h"

static void mark_written(struct books *books, struct claim *claim, bool is_written)
{
    if (is_written == (claim->written_us != 0))
        return;
    claim->written_us = is_written ? g_get_monotonic_time() : 0;
    claim->revoke_us = is_written ? claim->written_us + BOOKING_US : 0;
    if (is_written)
        g_hash_table_add(books->written_claims, claim);
    else
        g_hash_table_remove(books->written_claims, claim);
}

static void hold(struct books *books, struct claim *claim, const char *node, char *const *devices)
{
    if (claim->holding && g_str_equal(claim->holding->node, node) &&
        g_strv_equal((const char *const *)claim->holding->names, (const char *const *)devices))
        return;
    books_end_holding(books, &claim->holding);
    if (*devices)
        ledger_record(&books->ledger, claim->holding = holding_create(NULL, node, devices, NULL),
                      HOLDING_TAKEN);
}

void claim_begin_write(struct books *books, struct claim *claim, const char *node,
                       char *const *devices)
{
    hold(books, claim, node, devices);
    mark_written(books, claim, true);
}

void claim_cancel_write(struct books *books, struct claim *claim)
{
    if (claim->is_allocated)
        return;
    books_end_holding(books, &claim->holding);
    mark_written(books, claim, false);
}

void claim_remove(struct books *books, struct claim *claim)
{
    books_end_holding(books, &claim->holding);
    mark_written(books, claim, false);
    g_hash_table_remove(books->records[KIND_CLAIM], claim->record.key);
}

static struct claim *find_or_add(struct books *books, const char *key, const char *uid,
                                 const struct value *spec)
{
    struct claim *claim = books_claim(books, key);

    if (claim && g_str_equal(claim->uid, uid))
        return claim;
    if (claim)
        claim_remove(books, claim);
    claim = g_new0(struct claim, 1);
    *claim = (struct claim){.record.key = g_strdup(key),
                            .uid = g_strdup(uid),
                            .excerpt = excerpt_of(spec, EXCERPT_CLAIM)};
    g_hash_table_insert(books->records[KIND_CLAIM], claim->record.key, claim);
    return claim;
}

void claim_take_template(struct books *books, const struct value *object)
{
    g_autofree char *path = object_path(object);
    g_autofree char *key = g_strconcat(TEMPLATE_PREFIX, path, NULL);

    find_or_add(books, key, "", value_path(object, "spec spec"));
}

/* NVIDIA's driver calls a pool by its node's name, which serves if there is no selector. */
static GStrv read_gpus(const struct value *allocation, const char **node)
{
    const struct value *term =
        value_first(value_path(allocation, "nodeSelector nodeSelectorTerms"));
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();

    *node = value_first_text(value_get(value_first(value_get(term, "matchFields")), "values"));
    FOR_EACH_CHILD(result, value_path(allocation, "devices results")) {
        if (!value_text_is(result, "driver", NVIDIA_DRIVER) ||
            value_text_is(result, "adminAccess", "true"))
            continue;
        g_strv_builder_add(names, value_text(result, "device", ""));
        *node = **node ? *node : value_text(result, "pool", "");
    }
    return g_strv_builder_end(names);
}

static struct live_pod *consumer_of(const struct books *books, const struct value *entry)
{
    return g_hash_table_lookup(books->records[KIND_POD], value_text(entry, "uid", ""));
}

static void take_allocation(struct books *books, struct claim *claim, const struct value *object)
{
    const struct value *consumers = value_path(object, "status reservedFor");
    const char *node = NULL;
    g_auto(GStrv) devices = read_gpus(value_path(object, "status allocation"), &node);

    claim->is_allocated = true;
    /* The pods let go of the devices that were guessed for them before the claim takes its own. */
    FOR_EACH_CHILD(entry, consumers) {
        struct live_pod *pod = consumer_of(books, entry);

        if (pod && *devices)
            shadow_judge(books, pod, node, devices);
        if (pod && pod->holding && live_pod_is_allocated(books, pod))
            ledger_record(&books->ledger, pod->holding, HOLDING_HANDED_OVER);
    }
    hold(books, claim, node, devices);
    mark_written(books, claim, claim->holding && claim->written_for && !value_first(consumers));
    FOR_EACH_CHILD(entry, consumers)
        if (consumer_of(books, entry))
            live_pod_settle(books, consumer_of(books, entry));
}

struct record *claim_take(struct books *books, const struct value *object)
{
    const struct value *metadata = value_get(object, "metadata");
    g_autofree char *key = object_path(object);
    struct claim *claim =
        find_or_add(books, key, value_text(metadata, "uid", ""), value_get(object, "spec"));

    g_free(claim->version);
    claim->version = g_strdup(value_text(metadata, "resourceVersion", ""));
    g_free(claim->written_for);
    claim->written_for = g_strdup(value_text(value_get(metadata, "annotations"), CLAIM_MARK, NULL));
    if (value_path(object, "status allocation")) {
        take_allocation(books, claim, object);
    } else if (claim->is_allocated) { /* Otherwise a write of ours may be still to come. */
        claim->is_allocated = false;
        claim_cancel_write(books, claim);
    }
    return &claim->record;
}
