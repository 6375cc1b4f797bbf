/* Finds the gangs of a workload, and which of them ask for the same. */
#include "sim/compiled/gangs.h"

#include "migpolicy/supply.h"
#include "sim/compiled/request_text.h"

#define SIZES 8

struct member {
    uint32_t pod;
    uint32_t shape;
    int64_t sizes[SIZES]; /* Members with equal sizes are interchangeable. */
};

static int largest_first(const void *a, const void *b)
{
    const struct member *first = a;
    const struct member *second = b;

    for (size_t i = 0; i < SIZES; i++)
        if (first->sizes[i] != second->sizes[i])
            return first->sizes[i] > second->sizes[i] ? -1 : 1;
    return 0;
}

static struct member member_of(const struct compiled *compiled, uint32_t index, uint32_t shape)
{
    const struct mig_pod *pod = &compiled->shapes[shape].pod;

    return (struct member){index,
                           shape,
                           {0, pod->bound ? pod->node : INT64_C(-1),
                            mig_request_units(compiled->cluster, pod->request), pod->cpu_milli,
                            pod->memory_bytes, pod->priority, mig_request_id(pod->request),
                            compiled->shapes[shape].source->needs_own_node}};
}

static const struct mig_request *request_of(const struct compiled *compiled,
                                            const struct member *member)
{
    return compiled->shapes[member->shape].pod.request;
}

static bool has_peer_among(const struct compiled *compiled, const GArray *members,
                           const struct member *own)
{
    const struct member *all = (const void *)members->data;

    for (const struct member *other = all; other < all + members->len; other++)
        if (*other->sizes > *own->sizes &&
            mig_peer_attracts(request_of(compiled, own), request_of(compiled, other)))
            return true;
    return false;
}

/* Members are placed in order, so one that needs a peer must come after it. The first size says in
 * which round, counting down from 0. Those that find no peer in the gang come last. */
static void order_by_need(const struct compiled *compiled, GArray *members)
{
    struct member *all = (void *)members->data;
    int64_t round = -1;

    for (struct member *own = all; own < all + members->len; own++)
        *own->sizes = mig_request_needs_peer(request_of(compiled, own)) ? INT64_MIN : 0;
    for (bool found = true; found; round--) {
        found = false;
        for (struct member *own = all; own < all + members->len; own++) {
            if (*own->sizes != INT64_MIN)
                continue;
            *own->sizes = round;
            if (has_peer_among(compiled, members, own))
                found = true;
            else
                *own->sizes = INT64_MIN;
        }
    }
}

/* Group the members into parts, and append their bytes to `kind`. */
static GArray *find_parts(const GArray *members, GString *kind)
{
    GArray *parts = g_array_new(false, false, sizeof(struct gang_part));
    const struct member *all = (const void *)members->data;

    for (guint first = 0, end = 0; first < members->len; first = end) {
        while (end < members->len && largest_first(&all[first], &all[end]) == 0)
            end++;
        g_array_append_vals(parts, &(struct gang_part){all[first].shape, end - first}, 1);
        g_string_append_len(kind, (const char *)&(guint){end - first}, sizeof(guint));
        g_string_append_len(kind, (const char *)all[first].sizes, sizeof all->sizes);
    }
    return parts;
}

static void take_out_followers(struct compiled *compiled, GArray *members, struct gang *gang)
{
    struct member *all = (void *)members->data;
    guint kept = 0;

    for (guint i = 0; i < members->len; i++) {
        struct compiled_shape *shape = &compiled->shapes[all[i].shape];

        if (!shape->source->follows_gang) {
            all[kept++] = all[i];
            continue;
        }
        if (!gang->followers)
            gang->followers = ARENA_NEW(compiled->arena, uint32_t, members->len - i);
        gang->followers[gang->follower_count++] = all[i].pod;
        shape->follows = gang;
        for (uint32_t at = 0; at < shape->variant_count; at++)
            compiled->shapes[shape->first_variant + at].follows = gang;
    }
    g_array_set_size(members, kept);
}

static void add_gang(struct compiled *compiled, struct gang *gang, GArray *members,
                     GHashTable *kinds)
{
    g_autoptr(GString) kind = g_string_new(NULL);

    order_by_need(compiled, members);
    g_array_sort(members, largest_first);

    g_autoptr(GArray) parts = find_parts(members, kind);
    const struct member *member = (const void *)members->data;

    /* Whether one that has variants can run depends on them, so it is a kind of its own. */
    bool is_unique = compiled->shapes[member->shape].variant_count;

    gang->parts = is_unique ? NULL : g_hash_table_lookup(kinds, kind);
    if (!gang->parts) {
        gang->parts = arena_copy(compiled->arena, parts->data, parts->len * sizeof *gang->parts);
        if (!is_unique)
            g_hash_table_insert(
                kinds,
                g_string_append_len(arena_string(compiled->arena), kind->str, (gssize)kind->len),
                (gpointer)gang->parts);
    }

    const struct shape *source = compiled->shapes[member->shape].source;

    gang->name = source->gang;
    gang->members = ARENA_NEW(compiled->arena, uint32_t, members->len);
    gang->lacking = MAX(source->gang_minimum, members->len) - members->len;
    gang->part_count = parts->len;

    bool minds_peers = false;

    for (guint i = 0; i < members->len; i++)
        minds_peers |= compiled->shapes[member[i].shape].minds_peers;
    for (const struct gang_part *part = gang->parts; part < gang->parts + gang->part_count;
         part++) {
        for (uint32_t i = 0; i < part->count; i++, member++) {
            struct compiled_shape *shape = &compiled->shapes[member->shape];

            gang->members[gang->member_count++] = member->pod;
            shape->gang = gang;
            shape->minds_peers = minds_peers;
            shape->line = gang->parts->shape;
            shape->first_alike = part->shape;
        }
    }
    g_ptr_array_add(compiled->gangs, gang);
}

/* Each variant is a gang of its own, with the same number and followers. */
static void add_with_variants(struct compiled *compiled, GArray *members, GHashTable *kinds)
{
    struct gang *gang = ARENA_MAKE(compiled->arena, struct gang, .number = compiled->gangs->len);

    take_out_followers(compiled, members, gang);

    struct gang common = *gang;

    add_gang(compiled, gang, members, kinds);

    const struct member *all = (const void *)members->data;

    for (uint32_t variant = 0; variant < compiled->shapes[all->shape].variant_count; variant++) {
        g_autoptr(GArray) changed = g_array_new(false, false, sizeof *all);

        for (guint i = 0; i < members->len; i++) {
            struct member member = member_of(
                compiled, all[i].pod, compiled->shapes[all[i].shape].first_variant + variant);

            g_array_append_val(changed, member);
        }
        add_gang(compiled, arena_copy(compiled->arena, &common, sizeof common), changed, kinds);
    }
}

static bool has_gangs(const struct compiled *compiled)
{
    for (uint32_t i = 0; i < compiled->shape_count; i++)
        if (compiled->shapes[i].source->gang)
            return true;
    return false;
}

static bool is_gang(const struct compiled *compiled, const GArray *members)
{
    for (guint i = 0; i < members->len; i++) {
        const struct shape *source =
            compiled->shapes[g_array_index(members, struct member, i).shape].source;

        if (!source->follows_gang)
            return members->len > 1 || source->gang_minimum > 1;
    }
    return false;
}

void gangs_form(struct compiled *compiled, const GArray *pods)
{
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) kinds =
        g_hash_table_new((GHashFunc)g_string_hash, (GEqualFunc)g_string_equal);
    g_autoptr(GPtrArray) lists = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    guint pod_count = has_gangs(compiled) ? pods->len : 0;

    for (uint32_t i = 0; i < pod_count; i++) {
        const struct shape *source = compiled->shapes[pod_at(pods, i)->shape].source;

        if (!source->gang || (source->rejection && !source->life.name_is_taken))
            continue;

        GArray *members = g_hash_table_lookup(by_name, source->gang);
        struct member member = member_of(compiled, i, pod_at(pods, i)->shape);

        if (!members) {
            g_ptr_array_add(lists, members = g_array_new(false, false, sizeof member));
            g_hash_table_insert(by_name, (gpointer)source->gang, members);
        }
        g_array_append_val(members, member);
    }
    for (guint i = 0; i < lists->len; i++)
        if (is_gang(compiled, lists->pdata[i]))
            add_with_variants(compiled, lists->pdata[i], kinds);
}

char *gang_describe(const struct compiled *compiled, const struct gang *gang)
{
    GString *text = g_string_new(NULL);

    for (uint32_t i = 0; i < gang->part_count; i++) {
        g_string_append_printf(text, "%s%s with ", i ? " and " : "",
                               COUNTED(gang->parts[i].count, "pod"));
        append_requests(text, &compiled->shapes[gang->parts[i].shape].pod);
        g_string_append(text, gang->parts[i].count > 1 ? " each" : "");
        if (compiled->shapes[gang->parts[i].shape].source->needs_own_node)
            g_string_append(text, ", on different nodes");
    }
    return g_string_free(text, false);
}
