#include "sim/status/gpu_map.h"

#include <string.h>

#include "policies/support/bits.h"
#include "sim/status/capacity.h"
#include "traces/model/node.h"

#define MOST_CELLS 16

struct entry {
    const char *drawing;
    uint32_t first_node;
    uint32_t count;
    int64_t free_units; /* Of one node; below 0 if it is out of service. */
};

struct map {
    const struct status *status;
    bool has_counts; /* Some node is drawn by its counts alone. */
    bool has_slices;
};

static void append_cells(GString *text, int64_t held, int64_t all, const char *word)
{
    if (all <= MOST_CELLS) {
        for (int64_t i = 0; i < all; i++)
            g_string_append_c(text, i < held ? '#' : '.');
        g_string_append_c(text, ' ');
    }
    g_string_append_printf(text, "%" G_GINT64_FORMAT " of %" G_GINT64_FORMAT " %s", all - held, all,
                           word);
}

/* A bar for each resource, which says nothing of which device is held. */
static void draw_counts(const struct status *status, uint32_t node, GString *text)
{
    g_autoptr(GArray) rooms = g_array_new(false, false, sizeof(struct room));
    const char *word = node_is_closed(mig_node_spec(status->cluster, node)) ? "idle" : "free";

    capacity_add_room(status, node, rooms);
    for (guint i = 0; i < rooms->len; i++) {
        const struct room *room = &g_array_index(rooms, struct room, i);
        int64_t all = mig_node_stock(status->cluster, node, room->resource).allocatable;

        g_string_append_printf(
            text, "\n%s ",
            SHOWN(strchr(room->resource, '/') ? strchr(room->resource, '/') + 1 : room->resource));
        if (all)
            append_cells(text, all - room->free, all, word);
        else
            g_string_append_printf(text, "%" G_GINT64_FORMAT " %s", room->free, word);
    }
    if (!rooms->len)
        g_string_append_printf(text, "\n%.3g GPUs held",
                               (double)mig_node_status(status->cluster, node)->held_units /
                                   MIG_GPU_UNITS);
}

uint32_t gpu_map_stranded_slices(const struct mig_cluster *cluster, uint32_t node, unsigned gpu)
{
    const struct mig_gpu_status *own = mig_gpu_status(cluster, node, gpu);

    return own->dynamic ? mig_stranded_slices(mig_node_geometry(cluster, node), own->state)
                        : UINT32_MAX;
}

static void draw_slices(const struct mig_cluster *cluster, uint32_t node, unsigned gpu,
                        GString *text)
{
    const struct mig_model *model = mig_node_spec(cluster, node)->model;
    uint32_t stranded = gpu_map_stranded_slices(cluster, node, gpu);
    struct mig_device_status devices[MIG_MAX_SLICES];
    char row[MIG_MAX_SLICES + 1] = "";

    for (unsigned slice = 0; slice < model->memory_slices; slice++)
        row[slice] = stranded & BIT(slice) ? 'x' : '.';
    for (size_t i = mig_gpu_devices(cluster, node, gpu, devices); i-- > 0;) {
        const struct mig_profile *profile = &model->profiles[devices[i].instance.profile];
        char *first = &row[devices[i].instance.start];

        memset(first, devices[i].used_replicas ? '#' : '.', profile->memory_slices);
        if (devices[i].used_replicas)
            *first = (char)('0' + profile->compute_slices);
    }
    g_string_append_printf(text, "[%s]", row);
}

static void draw_gpus(struct map *map, uint32_t node, GString *text)
{
    const struct mig_cluster *cluster = map->status->cluster;
    gsize line_start = 0;

    for (unsigned gpu = 0; gpu < mig_node_status(cluster, node)->gpu_count; gpu++) {
        const struct mig_gpu_status *own = mig_gpu_status(cluster, node, gpu);
        struct mig_device_status devices[MIG_MAX_SLICES];
        size_t count = mig_gpu_devices(cluster, node, gpu, devices);

        if (!gpu || text->len - line_start > 40)
            line_start = g_string_append_c(text, '\n')->len;
        if (count && devices->instance.profile != MIG_WHOLE_GPU) {
            draw_slices(cluster, node, gpu, text);
            map->has_slices = true;
        } else if (own->held_units % MIG_GPU_UNITS) {
            g_string_append_printf(text, "[%.0f%%]",
                                   100.0 * (double)own->held_units / MIG_GPU_UNITS);
        } else {
            g_string_append(text, own->held_units ? "[#]" : own->available ? "[.]" : "[x]");
        }
    }
}

bool gpu_map_shows_counts(const struct status *status, uint32_t node)
{
    /* Where a device plugin's instances sit is not known, even while no pod holds one. */
    return status->nodes[node].holding != HOLDING_KNOWN ||
           (!mig_node_spec(status->cluster, node)->claims_only &&
            !mig_node_status(status->cluster, node)->held_units);
}

char *gpu_map_caption(const struct status *status, uint32_t node)
{
    const struct mig_node_spec *spec = mig_node_spec(status->cluster, node);
    GString *text = g_string_new(NULL);
    unsigned idle = 0;

    for (unsigned i = 0; i < spec->gpu_count; i++)
        idle += gpu_offers_nothing(node_gpu(spec, i));
    g_string_printf(text, "%u x %s", spec->gpu_count, SHOWN(spec->model->name));
    if (node_is_closed(spec))
        g_string_append(text, spec->cordoned ? ", cordoned" : ", not Ready");
    if (idle)
        g_string_append_printf(text, ", %u not offered", idle);
    if (status->nodes[node].is_overfull)
        g_string_append(text, ", its pods hold more than it offers");
    return g_string_free(text, false);
}

static char *draw_node(struct map *map, uint32_t node)
{
    g_autofree char *caption = gpu_map_caption(map->status, node);
    GString *text = g_string_new(caption);
    bool by_counts = gpu_map_shows_counts(map->status, node);

    if (by_counts)
        draw_counts(map->status, node, text);
    else
        draw_gpus(map, node, text);
    map->has_counts |= by_counts;
    return g_string_free(text, false);
}

static int most_free_first(const void *a, const void *b)
{
    return THREE_WAY((*(const struct entry *const *)b)->free_units,
                     (*(const struct entry *const *)a)->free_units);
}

static struct phrase label_of(const struct mig_cluster *cluster, const struct entry *entry)
{
    return phrase_printf("%s%s", SHOWN(mig_node_spec(cluster, entry->first_node)->name),
                         entry->count > 1 ? FORMATTED(" +%s", COUNTED(entry->count - 1, "")) : "");
}

/* What the node is goes in the second column, and its drawing in the third. */
static void append_entries(GString *text, const struct mig_cluster *cluster,
                           const GPtrArray *entries, guint shown)
{
    int widths[2] = {0};
    uint32_t hidden = 0;

    for (guint i = 0; i < shown; i++) {
        const struct entry *entry = entries->pdata[i];

        widths[0] = MAX(widths[0], (int)strlen(label_of(cluster, entry).text));
        widths[1] = MAX(widths[1], (int)strcspn(entry->drawing, "\n"));
    }
    for (guint i = 0; i < shown; i++) {
        g_auto(GStrv) lines =
            g_strsplit(((const struct entry *)entries->pdata[i])->drawing, "\n", -1);

        for (char **line = lines + 1; *line; line++)
            g_string_append_printf(text, "%-*s  %-*s  %s\n", widths[0],
                                   line > lines + 1 ? ""
                                                    : label_of(cluster, entries->pdata[i]).text,
                                   widths[1], line > lines + 1 ? "" : *lines, *line);
    }
    for (guint i = shown; i < entries->len; i++)
        hidden += ((const struct entry *)entries->pdata[i])->count;
    if (hidden)
        g_string_append_printf(text, "... and %s, which have no more free or are out of service\n",
                               COUNTED(hidden, "more node"));
}

char *gpu_map_draw(const struct status *status, unsigned most_entries)
{
    g_autoptr(Arena) arena = arena_create();
    GHashTable *by_drawing = arena_table(arena, g_free);
    GPtrArray *entries = arena_pointers(arena);
    GString *text = g_string_new(NULL);
    struct map map = {.status = status};

    for (uint32_t node = 0; node < mig_node_count(status->cluster); node++) {
        const struct mig_node_status *own = mig_node_status(status->cluster, node);
        g_autofree char *drawing = own->gpu_count ? draw_node(&map, node) : NULL;
        struct entry *entry = drawing ? g_hash_table_lookup(by_drawing, drawing) : NULL;

        if (drawing && !entry) {
            entry =
                ARENA_MAKE(arena, struct entry, drawing, node,
                           .free_units = node_is_closed(mig_node_spec(status->cluster, node))
                                             ? -1
                                             : own->gpu_count * MIG_GPU_UNITS - own->held_units);
            g_hash_table_insert(by_drawing, g_steal_pointer(&drawing), entry);
            g_ptr_array_add(entries, entry);
        }
        if (entry)
            entry->count++;
    }
    g_ptr_array_sort(entries, most_free_first);
    append_entries(text, status->cluster, entries, MIN(entries->len, most_entries));
    if (entries->len)
        g_string_append_printf(
            text, "# held, . free, +N more nodes like it.%s\n",
            map.has_slices ? " [ ] is a GPU by slice: 3### is a 3g instance, x is stranded." : "");
    if (map.has_counts)
        g_string_append(text, "A bar with a count is not in the order of the GPUs: the dump does "
                              "not say which GPU a pod holds.\n");
    return g_string_free(text, false);
}
