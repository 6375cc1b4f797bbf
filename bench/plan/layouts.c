#include "bench/plan/layouts.h"

#include <math.h>
#include <string.h>

#include "traces/loader/gpu_models.h"

#define NEVER_FITTING_S 1e9
#define MOST_CHOICES 400
#define MOST_NEIGHBOURS 50000

struct change {
    int64_t at_ms; /* First, for compare_int64(). */
    double devices;
};

struct demand {
    GArray *changes;
    GArray *sizes; /* Of guint: the devices that each pod needs on its node. */
};

/* The smallest profile that serves `want`, or -1. */
static int profile_of(const struct mig_want *want, const struct mig_node_spec *node,
                      unsigned *replicas)
{
    g_autofree char *resource = g_strndup(
        want->resource,
        strlen(want->resource) -
            (g_str_has_suffix(want->resource, MIG_SHARED_SUFFIX) ? strlen(MIG_SHARED_SUFFIX) : 0));

    *replicas = 1;
    for (size_t i = 0; node->plugin && i < node->plugin->shared_count; i++)
        if (g_str_equal(node->plugin->shared[i].resource, resource))
            *replicas = node->plugin->shared[i].replicas;
    if (g_str_equal(resource, MIG_GPU_RESOURCE))
        return MIG_WHOLE_GPU;
    if (g_str_has_prefix(resource, MIG_PROFILE_RESOURCE_PREFIX))
        return mig_model_find_profile(node->model, resource + strlen(MIG_PROFILE_RESOURCE_PREFIX));
    for (size_t i = 0; i < want->match_count; i++)
        if (want->matches[i].slices == node->slices)
            return g_bit_nth_lsf(want->matches[i].profiles, -1);
    return -1;
}

static void add_pod(const struct pod *pod, const struct mig_request_spec *request,
                    const struct mig_node_spec *node, int64_t end_ms, struct demand *demands)
{
    if (mig_check_constraints(request, node) != MIG_FITS)
        return;
    for (const struct mig_want *want = request->wants; want < request->wants + request->want_count;
         want++) {
        unsigned replicas = 1;
        int profile = profile_of(want, node, &replicas);

        if (profile < 0)
            continue;

        struct demand *demand = &demands[profile];
        double devices = want->share ? (double)want->count * want->share / MIG_FULL_SHARE
                                     : (double)want->count / replicas;
        guint size = (guint)ceil(devices);

        if (!demand->changes)
            *demand = (struct demand){g_array_new(false, false, sizeof(struct change)),
                                      g_array_new(false, false, sizeof(guint))};
        g_array_append_vals(
            demand->changes,
            (struct change[]){{pod->arrival_ms, devices},
                              {pod->duration_ms == RUNS_TO_THE_END
                                   ? end_ms
                                   : MIN(pod->arrival_ms + pod->duration_ms, end_ms),
                               -devices}},
            2);
        g_array_append_val(demand->sizes, size);
    }
}

static const double *tabulate(const struct demand *demand, guint most, guint node_count,
                              struct arena *arena)
{
    double *shortfalls = ARENA_NEW(arena, double, most + 1);
    const struct change *changes = (const void *)demand->changes->data;
    double held = 0;
    double peak = 0;

    g_array_sort(demand->changes, compare_int64);
    for (guint i = 0; i + 1 < demand->changes->len; i++) {
        held += changes[i].devices;
        peak = fmax(peak, held);
        for (guint devices = 0; devices <= most && (double)devices * node_count < held; devices++)
            shortfalls[devices] += (held - (double)devices * node_count) *
                                   (double)(changes[i + 1].at_ms - changes[i].at_ms) / 1000;
    }
    for (guint i = 0; i < demand->sizes->len; i++)
        for (guint devices = 0; devices <= most && devices < g_array_index(demand->sizes, guint, i);
             devices++)
            shortfalls[devices] += NEVER_FITTING_S;
    /* Between layouts that lack nothing, prefer the one with more headroom. */
    for (guint devices = 0; devices <= most; devices++)
        shortfalls[devices] += pow(peak / ((double)devices * node_count + 1), 2) / 1000;
    return shortfalls;
}

/* For each profile that the pods before `before_ms` want, find the device seconds that they would
 * lack. The shortfall is very large where some pod could never fit, and falls with every device. */
static void find_shortfalls(struct layouts *layouts, struct loader *loader, const GArray *pods,
                            int64_t before_ms)
{
    const struct shapes *shapes = loader->shapes;
    const struct mig_node_spec *node = layouts->node;
    struct demand demands[MIG_WHOLE_GPU + 1] = {0};

    for (guint i = 0; i < pods->len && pod_at(pods, i)->arrival_ms < before_ms; i++)
        add_pod(pod_at(pods, i),
                shapes_request(shapes, shapes_get(shapes, pod_at(pods, i)->shape)->request), node,
                before_ms, demands);
    for (size_t profile = 0; profile <= MIG_WHOLE_GPU; profile++) {
        if (!demands[profile].changes)
            continue;
        layouts->shortfalls[profile] = tabulate(&demands[profile], node->gpu_count * MIG_MAX_SLICES,
                                                layouts->node_count, loader->arena);
        g_array_unref(demands[profile].changes);
        g_array_unref(demands[profile].sizes);
    }
}

static bool fits(const struct mig_geometry *geometry, const struct gpu_layout *layout)
{
    struct mig_instance instances[MIG_MAX_SLICES + 1];
    size_t count = 0;

    for (unsigned profile = 0; profile < mig_profile_count(geometry); profile++)
        for (unsigned i = 0; i < layout->devices[profile]; i++)
            instances[count++] = (struct mig_instance){(uint8_t)profile, 0};
    return count <= MIG_MAX_SLICES && mig_arrange(geometry, instances, count);
}

static void list_choices(struct layouts *layouts, const struct mig_geometry *geometry,
                         struct gpu_layout layout, unsigned first)
{
    bool is_full = true;

    for (unsigned profile = 0;
         profile < mig_profile_count(geometry) && layouts->choices->len < MOST_CHOICES; profile++) {
        struct gpu_layout larger = layout;

        larger.devices[profile]++;
        if (!layouts->shortfalls[profile] || !fits(geometry, &larger))
            continue;
        is_full = false;
        if (profile >= first)
            list_choices(layouts, geometry, larger, profile);
    }
    if (is_full && layout.devices[first])
        g_array_append_val(layouts->choices, layout);
}

static bool find_node(struct loader *loader, const struct node_group *group, struct location at,
                      struct layouts *layouts, GError **error)
{
    struct mig_node_spec *node = NULL;

    for (guint i = group->first; i < group->first + group->count; i++) {
        const struct mig_node_spec *own = &g_array_index(loader->nodes, struct mig_node_spec, i);
        const struct mig_model *model =
            own->gpu_count ? models_find_or_add(loader, own->model->name) : NULL;

        if (!model || !model->profile_count)
            continue;
        if (node && (node->model != model || node->gpu_count != own->gpu_count))
            return INPUT_FAIL(error, at,
                              "%s and %s differ in their GPUs, and cannot share a layout; put them "
                              "in separate files",
                              SHOWN(node->name), SHOWN(own->name));
        if (!node)
            node = arena_copy(loader->arena, own, sizeof *own);
        node->model = model;
        layouts->node_count++;
    }
    layouts->node = node;
    if (node && node->plugin && node->plugin->strategy != MIG_STRATEGY_MIXED)
        return INPUT_FAIL(error, at,
                          "pods choose their profile only under the MIG strategy mixed, and this "
                          "group has another; give it \"plugin_config: {mig: {strategy: mixed}}\"");
    return node || INPUT_FAIL(error, at, "the group %s has no node with a GPU that has MIG",
                              SHOWN(group->name));
}

struct layouts *layouts_create(struct loader *loader, const struct node_group *group,
                               const GArray *pods, int64_t before_ms, struct location at,
                               GError **error)
{
    struct layouts *layouts = ARENA_NEW(loader->arena, struct layouts, 1);
    struct mig_geometry *geometry = NULL;

    layouts->choices = arena_array(loader->arena, sizeof(struct gpu_layout));
    if (!find_node(loader, group, at, layouts, error))
        return NULL;
    if (mig_geometry_create(layouts->node->model, &geometry) == MIG_OK) {
        find_shortfalls(layouts, loader, pods, before_ms);
        list_choices(layouts, geometry, (struct gpu_layout){0}, 0);
        mig_geometry_destroy(geometry);
    }
    if (layouts->shortfalls[MIG_WHOLE_GPU])
        g_array_append_vals(layouts->choices, &(struct gpu_layout){.devices[MIG_WHOLE_GPU] = 1}, 1);
    if (layouts->choices->len)
        return layouts;
    input_set_error(
        error, at,
        "no pod asks for a GPU, or a MIG profile of %s, so one layout is as good as another",
        SHOWN(layouts->node->model->name));
    return NULL;
}

static const struct gpu_layout *choice_at(const struct layouts *layouts, guint index)
{
    return &g_array_index(layouts->choices, struct gpu_layout, index);
}

double layout_guess(const struct layouts *layouts, GBytes *layout)
{
    const guint *gpus = g_bytes_get_data(layout, NULL);
    guint devices[MIG_WHOLE_GPU + 1] = {0};
    double shortfall = 0;

    for (guint choice = 0; choice < layouts->choices->len; choice++)
        for (unsigned profile = 0; gpus[choice] && profile <= MIG_WHOLE_GPU; profile++)
            devices[profile] += gpus[choice] * choice_at(layouts, choice)->devices[profile];
    for (unsigned profile = 0; profile <= MIG_WHOLE_GPU; profile++)
        if (layouts->shortfalls[profile])
            shortfall += layouts->shortfalls[profile][devices[profile]];
    return shortfall;
}

struct neighbour {
    GBytes *layout;
    double guess;
};

static int by_guess(const void *a, const void *b)
{
    const struct neighbour *first = a;
    const struct neighbour *second = b;

    return first->guess != second->guess ? (first->guess > second->guess) * 2 - 1
                                         : g_bytes_compare(first->layout, second->layout);
}

static void add_changes(const struct layouts *layouts, GBytes *layout, GHashTable *seen,
                        GArray *found)
{
    gsize size = 0;
    const guint *gpus = g_bytes_get_data(layout, &size);

    for (guint from = 0; from < layouts->choices->len; from++) {
        for (guint to = 0; gpus[from] && to < layouts->choices->len; to++) {
            guint *changed = g_memdup2(gpus, size);

            changed[from]--;
            changed[to]++;

            g_autoptr(GBytes) other = g_bytes_new_take(changed, size);

            if (g_hash_table_contains(seen, other))
                continue;
            g_hash_table_add(seen, g_bytes_ref(other));
            g_array_append_vals(found, &(struct neighbour){other, layout_guess(layouts, other)}, 1);
        }
    }
}

GPtrArray *layout_neighbours(const struct layouts *layouts, GBytes *layout)
{
    g_autoptr(GHashTable) seen =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    g_autoptr(GArray) found = g_array_new(false, false, sizeof(struct neighbour));
    GPtrArray *neighbours = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);

    g_hash_table_add(seen, g_bytes_ref(layout));
    add_changes(layouts, layout, seen, found);
    g_array_sort(found, by_guess);
    for (guint i = 0, nearest = found->len; i < nearest && found->len < MOST_NEIGHBOURS; i++)
        add_changes(layouts, g_array_index(found, struct neighbour, i).layout, seen, found);
    g_array_sort(found, by_guess);
    for (guint i = 0; i < found->len; i++)
        g_ptr_array_add(neighbours, g_bytes_ref(g_array_index(found, struct neighbour, i).layout));
    return neighbours;
}

GBytes *layout_best_guess(const struct layouts *layouts)
{
    guint count = layouts->choices->len;
    guint *gpus = g_new0(guint, count);

    for (guint gpu = 0; gpu < layouts->node->gpu_count; gpu++)
        gpus[(size_t)gpu * count / layouts->node->gpu_count]++;

    GBytes *best = g_bytes_new_take(gpus, count * sizeof *gpus);

    for (;;) {
        g_autoptr(GPtrArray) neighbours = layout_neighbours(layouts, best);

        if (!neighbours->len ||
            layout_guess(layouts, neighbours->pdata[0]) >= layout_guess(layouts, best))
            return best;
        g_bytes_unref(best);
        best = g_bytes_ref(neighbours->pdata[0]);
    }
}

/* A profile's name needs no quotes in YAML. */
static void append_devices(GString *text, const struct layouts *layouts,
                           const struct gpu_layout *layout)
{
    const char *before = "{";

    for (size_t profile = 0; profile < layouts->node->model->profile_count; profile++) {
        if (!layout->devices[profile])
            continue;
        g_string_append_printf(text, "%s%s: %u", before,
                               layouts->node->model->profiles[profile].name,
                               layout->devices[profile]);
        before = ", ";
    }
    g_string_append(text, layout->devices[MIG_WHOLE_GPU] ? "off" : "}");
}

char *layout_yaml(const struct layouts *layouts, GBytes *layout)
{
    const guint *gpus = g_bytes_get_data(layout, NULL);
    GString *text = g_string_new("[");

    for (guint choice = 0; choice < layouts->choices->len; choice++) {
        for (guint i = 0; i < gpus[choice]; i++) {
            g_string_append(text, text->len > 1 ? ", " : "");
            append_devices(text, layouts, choice_at(layouts, choice));
        }
    }
    return g_string_free(g_string_append_c(text, ']'), false);
}

char *layout_mig_parted(const struct layouts *layouts, GBytes *layout)
{
    const guint *gpus = g_bytes_get_data(layout, NULL);
    GString *text = g_string_new("version: v1\nmig-configs:\n  migsim-plan:\n");

    for (guint choice = 0, gpu = 0; choice < layouts->choices->len; choice++) {
        if (!gpus[choice])
            continue;
        for (guint i = 0; i < gpus[choice]; i++)
            g_string_append_printf(text, "%s%u", i ? ", " : "    - devices: [", gpu++);
        if (choice_at(layouts, choice)->devices[MIG_WHOLE_GPU]) {
            g_string_append(text, "]\n      mig-enabled: false\n");
            continue;
        }
        g_string_append(text, "]\n      mig-enabled: true\n      mig-devices: ");
        append_devices(text, layouts, choice_at(layouts, choice));
        g_string_append_c(text, '\n');
    }
    return g_string_free(text, false);
}
