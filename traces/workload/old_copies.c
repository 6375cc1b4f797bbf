#include "traces/workload/old_copies.h"

#include "traces/history/old_pods.h"
#include "traces/loader/inventory.h"

struct copy {
    unsigned round; /* 1 for the first copy of its original. */
    uint32_t home;  /* The original's node. */
    guint pod;
};

struct layout {
    struct loader *loader;
    guint *originals; /* How many each node has. */
    bool *has_copies;
    uint32_t node; /* That is being filled, */
    guint places;  /* and how many more it takes. */
};

static int by_round_then_home(const void *a, const void *b)
{
    const struct copy *first = a;
    const struct copy *second = b;

    return 2 * THREE_WAY(first->round, second->round) + THREE_WAY(first->home, second->home);
}

static bool take_room(const struct layout *layout, const struct shape *shape, uint32_t node)
{
    struct loader *loader = layout->loader;

    return mig_check_constraints(shapes_request(loader->shapes, shape->request),
                                 inventory_node(loader, node)) == MIG_FITS &&
           old_pods_take_room(loader, shape, node);
}

/* From the end, where a scenario has the nodes that it adds. */
static uint32_t take_last(const struct layout *layout, const struct shape *shape, bool only_empty)
{
    for (uint32_t node = layout->loader->nodes->len; node-- > 0;)
        if (!(only_empty && (layout->originals[node] || layout->has_copies[node])) &&
            take_room(layout, shape, node))
            return node;
    return MIG_NO_NODE;
}

static uint32_t choose_node(struct layout *layout, const struct shape *shape, uint32_t home)
{
    if (layout->places && take_room(layout, shape, layout->node)) {
        layout->places--;
        return layout->node;
    }

    uint32_t empty = take_last(layout, shape, true);

    if (empty == MIG_NO_NODE)
        return take_room(layout, shape, home) ? home : take_last(layout, shape, false);
    layout->has_copies[empty] = true;
    layout->places = layout->originals[home] - 1;
    return layout->node = empty;
}

void old_copies_lay_out(struct loader *loader, const GArray *originals, const unsigned *times,
                        GArray *pods)
{
    g_autofree guint *counts = g_new0(guint, loader->nodes->len + 1);
    g_autofree bool *has_copies = g_new0(bool, loader->nodes->len + 1);
    g_autoptr(GArray) copies = g_array_new(false, false, sizeof(struct copy));
    struct layout layout = {.loader = loader, .originals = counts, .has_copies = has_copies};

    for (guint i = 0, first = 0; i < originals->len; first += times[i++]) {
        const struct shape *shape = shapes_get(loader->shapes, pod_at(originals, i)->shape);

        if (!shape->life.is_old || !shapes_request(loader->shapes, shape->request)->want_count)
            continue;

        uint32_t home = inventory_find(loader, shape->node);

        counts[home]++;
        for (unsigned round = 1; round < times[i]; round++)
            g_array_append_vals(copies, &(struct copy){round, home, first + round}, 1);
    }
    g_array_sort(copies, by_round_then_home);
    for (guint i = 0; i < copies->len; i++) {
        struct copy copy = g_array_index(copies, struct copy, i);
        struct pod *pod = pod_at(pods, copy.pod);
        struct shape shape = *shapes_get(loader->shapes, pod->shape);
        uint32_t node = choose_node(&layout, &shape, copy.home);

        shape.first_choice = node == MIG_NO_NODE ? 0 : node + 1;
        pod->shape = shapes_add(loader->shapes, &shape);
    }
}
