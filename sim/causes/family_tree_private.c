#include "sim/causes/family_tree_private.h"

void family_measure(const struct family *family, struct range range, uint32_t part,
                    struct pod_size *least, struct pod_size *most)
{
    *least = *most = size_of_part(family, line_at(family, range.first), part);
    for (uint32_t leaf = range.first + 1; leaf < range.end; leaf++) {
        *least = pod_size_least(*least, size_of_part(family, line_at(family, leaf), part));
        *most = pod_size_most(*most, size_of_part(family, line_at(family, leaf), part));
    }
}

struct axis {
    const struct family *family;
    uint32_t part;
    bool is_memory;
};

static gint along_axis(gconstpointer a, gconstpointer b, gpointer data)
{
    const struct axis *axis = data;
    struct pod_size first = size_of_part(axis->family, *(const uint32_t *)a, axis->part);
    struct pod_size second = size_of_part(axis->family, *(const uint32_t *)b, axis->part);

    return axis->is_memory ? THREE_WAY(first.memory_bytes, second.memory_bytes)
                           : THREE_WAY(first.cpu_milli, second.cpu_milli);
}

/* Each range is halved by the amount that varies most in it, as a share of a node. */
static void arrange(const struct family *family, struct range range, double bytes_per_milli)
{
    struct axis axis = {.family = family};
    double widest = 0;

    for (uint32_t part = 0; part < family->part_count; part++) {
        struct pod_size least;
        struct pod_size most;

        family_measure(family, range, part, &least, &most);

        double cpu = (double)(most.cpu_milli - least.cpu_milli) * bytes_per_milli;
        double memory = (double)(most.memory_bytes - least.memory_bytes);

        if (MAX(cpu, memory) > widest)
            axis = (struct axis){family, part, memory > cpu};
        widest = MAX(widest, MAX(cpu, memory));
    }
    if (widest == 0)
        return;
    g_qsort_with_data(&g_array_index(family->lines, uint32_t, range.first),
                      (gint)(range.end - range.first), sizeof(uint32_t), along_axis, &axis);
    arrange(family, half_of(range, false), bytes_per_milli);
    arrange(family, half_of(range, true), bytes_per_milli);
}

static double bytes_per_milli_of(const struct mig_cluster *cluster)
{
    double cpu = 1;
    double memory = 1;

    for (uint32_t node = 0; node < mig_node_count(cluster); node++) {
        cpu += (double)mig_node_spec(cluster, node)->cpu_milli;
        memory += (double)mig_node_spec(cluster, node)->memory_bytes;
    }
    return memory / cpu;
}

/* Returns whether it moved. */
static bool move_corner(struct pod_demand *corner, const struct pod_demand *like,
                        struct pod_size size)
{
    if (corner->supply)
        return demand_resize(corner, size);
    *corner = demand_resized(like, size);
    return true;
}

/* Returns whether its parent would see a change. */
static bool fit_box(const struct family *family, struct range range)
{
    struct view lower = view_of(family, half_of(range, false));
    struct view upper = view_of(family, half_of(range, true));
    struct box *box = &family->boxes[middle_of(range)];
    struct pod_demand *corners = corners_of(family, range);
    bool is_busy = lower.least || upper.least;
    bool has_partial_line = lower.has_partial_line || upper.has_partial_line;
    bool has_changed = is_busy != box->is_busy || has_partial_line != box->has_partial_line;

    box->is_busy = is_busy;
    box->has_partial_line = has_partial_line;
    lower = lower.least ? lower : upper;
    upper = upper.least ? upper : lower;
    for (uint32_t part = 0; lower.least && part < family->part_count; part++) {
        has_changed |= move_corner(&corners[part], &lower.least[part],
                                   pod_size_least(lower.least[part].size, upper.least[part].size));
        has_changed |= move_corner(&corners[family->part_count + part], &lower.least[part],
                                   pod_size_most(lower.most[part].size, upper.most[part].size));
    }
    return has_changed;
}

static bool fit_boxes_above(const struct family *family, struct range range, uint32_t leaf)
{
    return is_leaf(range) ||
           (fit_boxes_above(family, half_of(range, leaf >= middle_of(range)), leaf) &&
            fit_box(family, range));
}

static void fit_all_boxes(const struct family *family, struct range range)
{
    if (is_leaf(range))
        return;
    fit_all_boxes(family, half_of(range, false));
    fit_all_boxes(family, half_of(range, true));
    fit_box(family, range);
}

static void build_tree(struct family *family)
{
    const struct engine *engine = family->all->engine;
    struct range all = whole_of(family);

    arrange(family, all, bytes_per_milli_of(engine->cluster));
    for (uint32_t leaf = 0; leaf < all.end; leaf++)
        family->all->leaves[line_at(family, leaf)] = leaf;
    family->boxes = ARENA_NEW(engine->arena, struct box, all.end);
    family->corners =
        ARENA_NEW(engine->arena, struct pod_demand, 2 * (size_t)all.end * family->part_count);
    family->stale = arena_pointers(engine->arena);
    fit_all_boxes(family, all);
}

void family_refit_boxes(struct family *family)
{
    if (!family->boxes)
        build_tree(family);
    for (guint i = 0; i < family->stale->len; i++) {
        struct line_waits *own = family->stale->pdata[i];

        own->is_stale = false;
        fit_boxes_above(family, whole_of(family), family->all->leaves[own->line]);
    }
    g_ptr_array_set_size(family->stale, 0);
}
