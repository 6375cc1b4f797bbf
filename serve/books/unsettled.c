#include "serve/books/unsettled.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "traces/input/value.h"

#define RENOTE_US (5 * G_TIME_SPAN_SECOND)

/* Until when each holds. */
struct times {
    int64_t unsettled_us;
    int64_t inherited_us;
    int64_t noted_us;
};

struct unsettled {
    const struct serve_settings *settings;
    GHashTable *times; /* By the node's name. */
    char *folder;      /* NULL if no notes are kept. */
    bool has_warned;
};

struct unsettled *unsettled_create(const struct serve_settings *settings)
{
    struct unsettled *nodes = g_new0(struct unsettled, 1);

    nodes->settings = settings;
    nodes->times = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    return nodes;
}

void unsettled_destroy(struct unsettled *nodes)
{
    g_hash_table_unref(nodes->times);
    g_free(nodes->folder);
    g_free(nodes);
}

static struct times *times_of(struct unsettled *nodes, const char *node)
{
    struct times *times = g_hash_table_lookup(nodes->times, node);

    if (!times)
        g_hash_table_insert(nodes->times, g_strdup(node), times = g_new0(struct times, 1));
    return times;
}

static char *path_of(const struct unsettled *nodes, const char *node)
{
    g_autofree char *name = g_uri_escape_string(node, NULL, false);

    return g_build_filename(nodes->folder, name, NULL);
}

/* How much longer the note holds; 0 or less if there is none. */
static int64_t time_left_us(const char *path)
{
    struct stat status;

    if (stat(path, &status) != 0)
        return 0;
    return UNSETTLED_US - MAX(0, g_get_real_time() - status.st_mtime * G_TIME_SPAN_SECOND);
}

void unsettled_open_notes(struct unsettled *nodes, const char *api_url)
{
    g_autofree char *cluster = g_uri_escape_string(api_url, NULL, false);

    nodes->folder = g_build_filename(g_get_user_runtime_dir(), "migsim", cluster, NULL);

    g_autoptr(GDir) folder = g_dir_open(nodes->folder, 0, NULL);

    for (const char *name = NULL; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *path = g_build_filename(nodes->folder, name, NULL);
        g_autofree char *node = g_uri_unescape_string(name, NULL);
        int64_t until_us = g_get_monotonic_time() + time_left_us(path);

        if (node)
            *times_of(nodes, node) = (struct times){until_us, until_us, 0};
    }
}

void unsettled_add(struct unsettled *nodes, const char *node)
{
    times_of(nodes, node)->unsettled_us = g_get_monotonic_time() + UNSETTLED_US;
}

static bool touch(const char *path)
{
    int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, S_IRUSR | S_IWUSR);

    return file >= 0 && close(file) == 0 && utimensat(AT_FDCWD, path, NULL, 0) == 0;
}

void unsettled_note(struct unsettled *nodes, const char *node)
{
    struct times *times = times_of(nodes, node);
    int64_t now_us = g_get_monotonic_time();

    unsettled_add(nodes, node);
    if (!nodes->folder || now_us < times->noted_us)
        return;
    times->noted_us = now_us + RENOTE_US;

    g_autofree char *path = path_of(nodes, node);

    if (touch(path) || (g_mkdir_with_parents(nodes->folder, S_IRWXU) == 0 && touch(path)) ||
        nodes->has_warned)
        return;

    const char *cause = g_strerror(errno);

    SERVE_LOG(nodes->settings,
              "warning: cannot write %s: %s. After a restart, the nodes that have just got pods "
              "would not be known; set XDG_RUNTIME_DIR to a folder that outlasts the process",
              SHOWN(path), cause);
    nodes->has_warned = true;
}

bool unsettled_has(const struct unsettled *nodes, const char *node)
{
    const struct times *times = g_hash_table_lookup(nodes->times, node);

    return times && g_get_monotonic_time() < times->unsettled_us;
}

bool unsettled_has_inherited(const struct unsettled *nodes, const char *node)
{
    const struct times *times = g_hash_table_lookup(nodes->times, node);

    return times && g_get_monotonic_time() < times->inherited_us;
}

void unsettled_prune(struct unsettled *nodes)
{
    GHashTableIter iter;
    gpointer node = NULL;

    g_hash_table_iter_init(&iter, nodes->times);
    while (g_hash_table_iter_next(&iter, &node, NULL)) {
        if (unsettled_has(nodes, node))
            continue;

        g_autofree char *path = nodes->folder ? path_of(nodes, node) : NULL;

        if (path && time_left_us(path) <= 0) /* Another server may have renewed it. */
            unlink(path);
        g_hash_table_iter_remove(&iter);
    }
}
