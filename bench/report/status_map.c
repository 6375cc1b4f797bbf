#include "bench/report/status_map.h"

#include <string.h>

#include "policies/support/bits.h"
#include "sim/status/capacity.h"
#include "sim/status/gpu_map.h"
#include "traces/model/node.h"

#define MOST_OPEN_CARDS 24 /* The rest are folded away. */
#define MOST_CELLS 32

struct card {
    const char *drawing;
    GString *names;
    uint32_t first_node;
    uint32_t count;
    int64_t free_units; /* Of one node; below 0 if it is out of service. */
};

static void add_cell(GString *html, const char *class, int64_t width, const char *label)
{
    if (width <= 0)
        return;
    g_string_append_printf(html, "<i class=\"%s\" style=\"flex:%" G_GINT64_FORMAT "\">", class,
                           width);
    append_markup_text(html, label);
    g_string_append(html, "</i>");
}

static void begin_row(GString *html, const char *label)
{
    append_markup_text(g_string_append(html, "<span>"), label);
    g_string_append(html, "</span><div>");
}

/* A bar for each resource, which says nothing of which device is held. */
static void draw_counts(const struct status *status, uint32_t node, GString *html)
{
    g_autoptr(GArray) rooms = g_array_new(false, false, sizeof(struct room));
    bool is_closed = node_is_closed(mig_node_spec(status->cluster, node));

    capacity_add_room(status, node, rooms);
    for (guint i = 0; i < rooms->len; i++) {
        const struct room *room = &g_array_index(rooms, struct room, i);
        int64_t all =
            MAX(room->free, mig_node_stock(status->cluster, node, room->resource).allocatable);
        const char *slash = strrchr(room->resource, '/');

        begin_row(html, FORMATTED("%s: %" G_GINT64_FORMAT " of %" G_GINT64_FORMAT " %s",
                                  slash ? slash + 1 : room->resource, room->free, all,
                                  is_closed ? "idle" : "free"));
        for (int64_t cell = 0; all <= MOST_CELLS && cell < all; cell++)
            add_cell(html, cell < all - room->free ? "counted" : "free", 1, "");
        if (all > MOST_CELLS) {
            add_cell(html, "counted", all - room->free, "");
            add_cell(html, "free", room->free, "");
        }
        g_string_append(html, "</div>");
    }
    if (rooms->len)
        return;

    const struct mig_node_status *own = mig_node_status(status->cluster, node);
    int64_t hundredths = 100 * own->held_units / MIG_GPU_UNITS;

    begin_row(html, FORMATTED("%g GPUs held", (double)hundredths / 100));
    add_cell(html, "counted", hundredths, "");
    add_cell(html, "free", INT64_C(100) * own->gpu_count - hundredths, "");
    g_string_append(html, "</div>");
}

static void draw_slices(const struct mig_cluster *cluster, uint32_t node, unsigned gpu,
                        GString *html)
{
    const struct mig_model *model = mig_node_spec(cluster, node)->model;
    uint32_t stranded = gpu_map_stranded_slices(cluster, node, gpu);
    struct mig_device_status devices[MIG_MAX_SLICES];
    size_t count = mig_gpu_devices(cluster, node, gpu, devices);
    const struct mig_device_status *next = devices;

    for (unsigned slice = 0; slice < model->memory_slices;) {
        if (next == devices + count || next->instance.start != slice) {
            add_cell(html, stranded & BIT(slice++) ? "stranded" : "free", 1, "");
            continue;
        }

        const struct mig_profile *profile = &model->profiles[next->instance.profile];

        add_cell(html, next++->used_replicas ? "held" : "free", profile->memory_slices,
                 profile->memory_slices > 1 ? profile->name
                                            : FORMATTED("%ug", profile->compute_slices));
        slice += profile->memory_slices;
    }
}

static void draw_gpus(const struct mig_cluster *cluster, uint32_t node, GString *html)
{
    for (unsigned gpu = 0; gpu < mig_node_status(cluster, node)->gpu_count; gpu++) {
        const struct mig_gpu_status *own = mig_gpu_status(cluster, node, gpu);
        struct mig_device_status devices[MIG_MAX_SLICES];
        size_t count = mig_gpu_devices(cluster, node, gpu, devices);
        int64_t percent = (100 * own->held_units + MIG_GPU_UNITS / 2) / MIG_GPU_UNITS;

        begin_row(html, FORMATTED("GPU %u", gpu));
        if (count && devices->instance.profile != MIG_WHOLE_GPU) {
            draw_slices(cluster, node, gpu, html);
        } else {
            add_cell(html, "held", percent,
                     percent < 100 ? FORMATTED("%d%%", (int)percent) : "whole");
            add_cell(html, percent || own->available ? "free" : "stranded", 100 - percent, "");
        }
        g_string_append(html, "</div>");
    }
}

static char *draw_node(const struct status *status, uint32_t node)
{
    g_autofree char *caption = gpu_map_caption(status, node);
    GString *html = g_string_new("<p>");

    append_markup_text(html, caption);
    g_string_append_printf(html, "</p><div class=\"gpus%s\">",
                           node_is_closed(mig_node_spec(status->cluster, node)) ? " closed" : "");
    if (gpu_map_shows_counts(status, node))
        draw_counts(status, node, html);
    else
        draw_gpus(status->cluster, node, html);
    return g_string_free(g_string_append(html, "</div>"), false);
}

static int most_free_first(const void *a, const void *b)
{
    return THREE_WAY((*(const struct card *const *)b)->free_units,
                     (*(const struct card *const *)a)->free_units);
}

static GPtrArray *draw_cards(const struct status *status, struct arena *arena)
{
    GHashTable *by_drawing = arena_table(arena, g_free);
    GPtrArray *cards = arena_pointers(arena);

    for (uint32_t node = 0; node < mig_node_count(status->cluster); node++) {
        const struct mig_node_spec *spec = mig_node_spec(status->cluster, node);
        int64_t held = mig_node_status(status->cluster, node)->held_units;

        if (!spec->gpu_count)
            continue;

        g_autofree char *drawing = draw_node(status, node);
        struct card *card = g_hash_table_lookup(by_drawing, drawing);

        if (!card) {
            card = ARENA_MAKE(arena, struct card, drawing, arena_string(arena), node, 0,
                              node_is_closed(spec) ? -1 : spec->gpu_count * MIG_GPU_UNITS - held);
            g_hash_table_insert(by_drawing, g_steal_pointer(&drawing), card);
            g_ptr_array_add(cards, card);
        }
        if (card->count++)
            append_markup_text(g_string_append(card->names, card->names->len ? ", " : ""),
                               spec->name);
    }
    g_ptr_array_sort(cards, most_free_first);
    return cards;
}

static void append_cards(GString *html, const struct status *status, const GPtrArray *cards,
                         guint first, guint end)
{
    g_string_append(html, "<div class=\"map\">\n");
    for (guint i = first; i < end; i++) {
        const struct card *card = cards->pdata[i];

        append_markup_text(g_string_append(html, "<section><b>"),
                           mig_node_spec(status->cluster, card->first_node)->name);
        g_string_append_printf(html, "</b>%s", card->drawing);
        if (card->count > 1)
            g_string_append_printf(html, "<details><summary>and %s like it</summary>%s</details>",
                                   COUNTED(card->count - 1, "more node"), card->names->str);
        g_string_append(html, "</section>\n");
    }
    g_string_append(html, "</div>\n");
}

void page_gpu_map(struct page *page, const struct status *status)
{
    g_autoptr(Arena) arena = arena_create();
    const GPtrArray *cards = draw_cards(status, arena);
    GString *html = arena_string(arena);
    uint32_t folded = 0;

    if (!cards->len)
        return;
    page_heading(page, "GPUs");
    page_markup(page, "<p class=\"key\"><span><i class=\"held\"></i> held</span> "
                      "<span><i class=\"counted\"></i> held, but the dump does not say which "
                      "device</span> <span><i class=\"free\"></i> free</span> "
                      "<span><i class=\"stranded\"></i> stranded or not offered</span></p>\n");
    append_cards(html, status, cards, 0, MIN(cards->len, MOST_OPEN_CARDS));
    for (guint i = MOST_OPEN_CARDS; i < cards->len; i++)
        folded += ((const struct card *)cards->pdata[i])->count;
    if (folded) {
        g_string_append_printf(
            html, "<details><summary>%s, which have no more free or are out of service</summary>\n",
            COUNTED(folded, "more node"));
        append_cards(html, status, cards, MOST_OPEN_CARDS, cards->len);
        g_string_append(html, "</details>\n");
    }
    page_markup(page, html->str);
}
