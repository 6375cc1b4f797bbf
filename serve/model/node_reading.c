#include "serve/model/node_reading.h"

#include <errno.h>
#include <sys/mman.h>

#include "serve/model/excerpt.h"
#include "traces/cluster/cluster.h"
#include "traces/input/document.h"
#include "traces/kube/objects/store.h"

#define FILE_NAME UNSEEN_INPUT("the cluster")

static struct loader *create_loader(const struct serve_settings *settings)
{
    static const char *const tolerated[] = {"gpu-labels", NULL};
    struct loader *loader = loader_create(".");
    struct value *tree =
        document_from_text("{cluster: [{file: " FILE_NAME "}], ignore: []}", "the scenario",
                           (struct location){0}, loader->arena, NULL);

    for (char **name = settings->ignored; name && *name; name++)
        value_add(loader->arena, tree->last, VALUE_TEXT, "ignore")->text = *name;
    loader->scenario = tree;
    loader->is_snapshot = true;
    loader->tolerated = tolerated;
    loader->copies = arena_table(loader->arena, NULL);
    return loader;
}

/* An excerpt has no kind, and at least one key. */
static void write_object(FILE *file, const char *kind, const char *excerpt)
{
    (void)fprintf(file, "{\"kind\":\"%s\",%s\n", kind, excerpt + 1);
}

static void write_objects(FILE *file, const GPtrArray *classes, GPtrArray *const *nodes,
                          guint count)
{
    (void)fputs("{\"kind\":\"List\",\"items\":[]}\n", file);
    for (guint i = 0; classes && i < classes->len; i++)
        write_object(file, "DeviceClass", classes->pdata[i]);
    for (guint i = 0; i < count; i++)
        for (guint at = 0; at < nodes[i]->len; at++)
            write_object(file, at ? "ResourceSlice" : "Node", nodes[i]->pdata[at]);
}

static bool check_cluster(const struct loader *loader, GError **error)
{
    struct mig_cluster *cluster = NULL;
    enum mig_status status =
        mig_cluster_create((const void *)loader->nodes->data, loader->nodes->len, &cluster);

    if (status == MIG_OK)
        mig_cluster_destroy(cluster);
    return status == MIG_OK ||
           INPUT_FAIL(error, (struct location){0}, "%s", mig_status_text(status));
}

/* The file is in memory, so the server needs no folder to write in. */
static struct loader *try_reading(const GPtrArray *classes, GPtrArray *const *nodes, guint count,
                                  const struct serve_settings *settings, GError **error)
{
    g_autoptr(Loader) loader = create_loader(settings);
    int descriptor = memfd_create("migsim", MFD_CLOEXEC);
    FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, "w");
    bool is_read = false;

    if (file)
        write_objects(file, classes, nodes, count);
    if (!file || fflush(file) != 0 || ferror(file)) {
        input_set_error(error, (struct location){0}, "cannot make a file in memory: %s",
                        g_strerror(errno));
    } else {
        g_hash_table_insert(loader->copies, FILE_NAME,
                            arena_printf(loader->arena, "/proc/self/fd/%d", descriptor));
        is_read = cluster_read(loader, value_get(loader->scenario, "cluster"), error) &&
                  check_cluster(loader, error);
    }
    if (file)
        (void)fclose(file);
    return is_read ? g_steal_pointer(&loader) : NULL;
}

/* By halving, since most often only one node is to blame. */
static void find_readable(GPtrArray *const *nodes, guint count,
                          const struct serve_settings *settings, GPtrArray *readable,
                          GPtrArray *warnings)
{
    g_autoptr(GError) error = NULL;

    loader_destroy(try_reading(NULL, nodes, count, settings, &error));
    if (!error) {
        for (guint i = 0; i < count; i++)
            g_ptr_array_add(readable, nodes[i]);
    } else if (count > 1) {
        find_readable(nodes, count / 2, settings, readable, warnings);
        find_readable(nodes + count / 2, count - count / 2, settings, readable, warnings);
    } else if (count) {
        g_autoptr(Arena) arena = arena_create();

        input_warn(warnings, (struct location){0}, "node %s is left to the stock scheduler: %s",
                   SHOWN(kube_name(excerpt_read((*nodes)->pdata[0], "a Node", arena))),
                   error->message);
    }
}

struct loader *nodes_read(const struct node_excerpts *excerpts,
                          const struct serve_settings *settings)
{
    struct loader *loader = try_reading(excerpts->classes, (void *)excerpts->nodes->pdata,
                                        excerpts->nodes->len, settings, NULL);

    if (loader)
        return loader;

    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) readable = g_ptr_array_new();
    g_autoptr(GError) error = NULL;

    find_readable((void *)excerpts->nodes->pdata, excerpts->nodes->len, settings, readable,
                  warnings);
    loader =
        try_reading(excerpts->classes, (void *)readable->pdata, readable->len, settings, &error);
    if (!loader) {
        loader = create_loader(settings);
        input_warn(warnings, (struct location){0}, "all nodes are left to the stock scheduler: %s",
                   error->message);
    }
    texts_append(loader->warnings, warnings);
    return loader;
}
