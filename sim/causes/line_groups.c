#include "sim/causes/line_groups.h"

/* All but their sizes of what the line's parts ask for. */
static GBytes *key_of(const struct compiled_shape *shapes, const struct compiled_shape *line)
{
    uint32_t count = line_part_count(line);
    uint32_t(*key)[4] = g_malloc_n(count, sizeof *key);

    for (uint32_t i = 0; i < count; i++) {
        const struct compiled_shape *part = &shapes[line_part(line, i).shape];

        key[i][0] = mig_request_id(mig_request_base(part->pod.request));
        key[i][1] = part->pod.bound ? part->pod.node : MIG_NO_NODE;
        key[i][2] = line->gang ? line_part(line, i).count : 0;
        key[i][3] = 2U * line->minds_peers + (line->gang && part->source->needs_own_node);
    }
    return g_bytes_new_take(key, count * sizeof *key);
}

static struct family *add_family(const struct all_lines *all)
{
    struct arena *arena = all->engine->arena;

    return ARENA_MAKE(arena, struct family, all, .lines = arena_array(arena, sizeof(uint32_t)));
}

/* The lines move to the family of all that are pinned and ask for the same devices. */
static void merge_pinned(const struct all_lines *all, struct line_group *group,
                         GHashTable *by_supply)
{
    const GArray *lines = group->family->lines;
    struct request_supply *supply = supplies_elsewhere(
        all->engine->supplies, &all->engine->shapes[g_array_index(lines, uint32_t, 0)].pod);
    struct family *common = g_hash_table_lookup(by_supply, supply);

    if (common) {
        g_array_append_vals(common->lines, lines->data, lines->len);
        group->family = common;
    } else {
        g_hash_table_insert(by_supply, supply, group->family);
    }
}

const struct line_group **line_groups_form(const struct all_lines *all, struct pins *pins)
{
    const struct engine *engine = all->engine;
    const struct line_group **of_line =
        ARENA_NEW(engine->arena, const struct line_group *, engine->compiled->shape_count);
    g_autoptr(GHashTable) by_key =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    g_autoptr(GHashTable) by_supply = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) groups = g_ptr_array_new();

    for (uint32_t line = 0; line < engine->compiled->shape_count; line++) {
        if (!engine->shapes[line].can_run || engine->shapes[line].line != line)
            continue;

        g_autoptr(GBytes) key = key_of(engine->shapes, &engine->shapes[line]);
        struct line_group *group = g_hash_table_lookup(by_key, key);

        if (!group) {
            group = ARENA_MAKE(engine->arena, struct line_group, .family = add_family(all));
            g_hash_table_insert(by_key, g_steal_pointer(&key), group);
            g_ptr_array_add(groups, group);
        }
        g_array_append_val(group->family->lines, line);
        of_line[line] = group;
    }
    for (guint i = 0; i < groups->len; i++) {
        struct line_group *group = groups->pdata[i];
        const GArray *lines = group->family->lines;

        group->pin = pins_add(pins, &engine->shapes[g_array_index(lines, uint32_t, 0)], lines->len);
        if (group->pin)
            merge_pinned(all, group, by_supply);
    }
    return of_line;
}
