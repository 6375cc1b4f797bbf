#include "serve/books/descriptions.h"

#include <string.h>

#include "serve/model/excerpt.h"
#include "traces/kube/dra/cel.h"
#include "traces/kube/dra/device_sets.h"
#include "traces/kube/objects/store.h"

static void note_change(struct books *books, const struct description *description)
{
    books->change_count++;
    if (description->node)
        g_hash_table_insert(books->node_changes, g_strdup(description->node),
                            GSIZE_TO_POINTER(books->change_count));
    else
        books->class_change = books->change_count;
}

void description_remove(struct books *books, enum kind kind, struct description *description)
{
    note_change(books, description);
    g_hash_table_remove(books->records[kind], description->record.key);
}

static void read_devices(struct description *slice, const struct value *spec)
{
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    const struct value *pool = value_get(spec, "pool");

    FOR_EACH_CHILD(device, value_get(spec, "devices"))
        g_strv_builder_add(names, value_text(device, "name", ""));
    slice->devices = g_strv_builder_end(names);
    slice->pool = g_strdup(value_text(pool, "name", slice->node));
    slice->generation = g_ascii_strtoll(value_text(pool, "generation", "0"), NULL, 10);
}

struct record *description_take(struct books *books, enum kind kind, const struct value *object,
                                GRefString *excerpt)
{
    const struct value *spec = value_get(object, "spec");
    const char *name = kube_name(object);
    const char *node = kind == KIND_NODE ? name : value_text(spec, "nodeName", "");
    struct description *description = g_hash_table_lookup(books->records[kind], name);

    if (!*name || (kind != KIND_CLASS && !*node) ||
        (description && g_str_equal(description->excerpt, excerpt))) {
        g_ref_string_release(excerpt);
        return description ? &description->record : NULL;
    }
    if (description)
        description_remove(books, kind, description);
    description = g_new0(struct description, 1);
    *description = (struct description){.record.key = g_strdup(name),
                                        .excerpt = excerpt,
                                        .node = kind == KIND_CLASS ? NULL : g_strdup(node)};
    if (kind == KIND_SLICE && value_text_is(spec, "driver", NVIDIA_DRIVER))
        read_devices(description, spec);
    g_hash_table_insert(books->records[kind], description->record.key, description);
    note_change(books, description);
    return &description->record;
}

bool device_name_find(const struct books *books, uint32_t node, struct mig_device device,
                      const char **name, const char **pool)
{
    const struct model *model = books->ledger.model;
    const struct mig_node_spec *spec = mig_node_spec(model->cluster, node);
    int64_t newest = -1;
    GHashTableIter iter;
    gpointer value = NULL;

    *name = NULL;
    g_hash_table_iter_init(&iter, books->records[KIND_SLICE]);
    while (g_hash_table_iter_next(&iter, NULL, &value)) {
        const struct description *slice = value;

        if (!slice->devices || slice->generation < newest || !g_str_equal(slice->node, spec->name))
            continue;
        if (slice->generation > newest)
            *name = NULL;
        newest = slice->generation;
        for (char **own = slice->devices; *own && !*name; own++) {
            struct mig_device found;

            if (device_set_locate(model->loader, spec, *own, &found) && found.gpu == device.gpu &&
                found.profile == device.profile && found.start == device.start) {
                *name = *own;
                *pool = slice->pool;
            }
        }
    }
    return *name != NULL;
}

static GPtrArray *create_texts(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)g_ref_string_release);
}

static struct node_excerpts collect_excerpts(const struct books *books)
{
    struct node_excerpts all = {create_texts(),
                                g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref)};
    g_autoptr(GHashTable) by_node = g_hash_table_new(g_str_hash, g_str_equal);
    static const enum kind kinds[] = {KIND_CLASS, KIND_NODE, KIND_SLICE};

    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        GHashTableIter iter;
        gpointer value = NULL;

        g_hash_table_iter_init(&iter, books->records[kinds[i]]);
        while (g_hash_table_iter_next(&iter, NULL, &value)) {
            const struct description *own = value;
            GPtrArray *texts = own->node ? g_hash_table_lookup(by_node, own->node) : all.classes;

            if (kinds[i] == KIND_NODE) {
                g_ptr_array_add(all.nodes, texts = create_texts());
                g_hash_table_insert(by_node, own->node, texts);
            }
            if (texts)
                g_ptr_array_add(texts, g_ref_string_acquire(own->excerpt));
        }
    }
    return all;
}

/* An excerpt of a slice starts with its name, so this is the order in which the API lists them. */
static int by_text(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static int by_node(const void *a, const void *b)
{
    return by_text((*(const GPtrArray *const *)a)->pdata, (*(const GPtrArray *const *)b)->pdata);
}

static void sort_excerpts(struct node_excerpts *all)
{
    g_ptr_array_sort(all->nodes, by_node);
    for (guint i = 0; i < all->nodes->len; i++) {
        GPtrArray *texts = all->nodes->pdata[i];

        qsort(texts->pdata + 1, texts->len - 1, sizeof *texts->pdata, by_text);
    }
}

static gboolean is_modelled(gpointer node G_GNUC_UNUSED, gpointer change, gpointer books)
{
    return GPOINTER_TO_SIZE(change) <= ((struct books *)books)->modelled_count;
}

static void log_new_warnings(const struct books *books, const GPtrArray *warnings,
                             const struct model *old)
{
    for (guint i = 0; i < warnings->len; i++)
        if (!old || !g_ptr_array_find_with_equal_func(old->loader->warnings, warnings->pdata[i],
                                                      g_str_equal, NULL))
            SERVE_LOG(books->settings, "warning: %s", (const char *)warnings->pdata[i]);
}

/* Each round leaves less to be done under the lock. */
static void catch_up(struct books *books, struct model *model)
{
    for (int round = 0; round < 3; round++) {
        g_mutex_lock(&books->lock);

        g_autoptr(GArray) journal = ledger_take_journal(&books->ledger);

        g_mutex_unlock(&books->lock);
        for (guint i = 0; i < journal->len; i++)
            model_apply(model, g_array_index(journal, struct holding_change, i));
    }
}

bool books_rebuild(struct books *books, GError **error)
{
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);

    g_mutex_lock(&books->lock);

    struct node_excerpts excerpts = collect_excerpts(books);
    g_autoptr(GArray) history = ledger_begin_model(&books->ledger);
    uint64_t change_count = books->change_count;

    g_mutex_unlock(&books->lock);
    sort_excerpts(&excerpts);

    struct model *model = model_create(&excerpts, history, books->settings, error);

    if (model) {
        catch_up(books, model);
        texts_append(warnings, model->loader->warnings);
    }
    g_mutex_lock(&books->lock);

    struct model *old = ledger_finish_model(&books->ledger, model);

    books->modelled_count = change_count;
    g_hash_table_foreach_remove(books->node_changes, is_modelled, books);
    g_cond_broadcast(&books->changed);
    g_mutex_unlock(&books->lock);
    log_new_warnings(books, warnings, old);
    model_destroy(old);
    g_ptr_array_unref(excerpts.classes);
    g_ptr_array_unref(excerpts.nodes);
    return model != NULL;
}
