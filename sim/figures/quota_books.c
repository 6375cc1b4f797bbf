#include "sim/figures/quota_books.h"

#include <math.h>
#include <string.h>

#include "sim/figures/gpu_weight.h"

#define NO_GPU (-1)

static struct quota *add_quota(struct quota_books *books, double weight)
{
    struct quota *quota = ARENA_MAKE(books->arena, struct quota, .weight = weight);

    g_ptr_array_add(books->every_quota, quota);
    return quota;
}

/* A cohort passes loans on even in pairs that it does not list. */
static struct quota *quota_at(struct quota_books *books, size_t pair, uint32_t node)
{
    const struct quota_node *spec = quota_node_at(books->quotas, node);

    if (!books->by_pair[pair])
        books->by_pair[pair] = ARENA_NEW(books->arena, struct quota *, books->quotas->nodes->len);

    struct quota **quota = &books->by_pair[pair][node];

    if (!*quota) {
        *quota = add_quota(books, books->weights[pair]);
        (*quota)->account = (struct account){
            .parent = spec->parent == NO_QUOTA_NODE ? NULL
                                                    : &quota_at(books, pair, spec->parent)->account,
            .lending_limit = INFINITY,
            .is_cohort = spec->is_cohort};
    }
    return *quota;
}

static void open_group(struct quota_books *books, struct engine *engine, uint32_t node,
                       const struct resource_group *group)
{
    for (uint32_t i = 0; i < group->flavor_count * group->resource_count; i++) {
        uint32_t flavor = group->flavors[i / group->resource_count];
        uint32_t resource = group->resources[i % group->resource_count];
        size_t pair = pair_of(books, flavor, resource);

        if (!books->by_pair[pair] && books->weights[pair] != NO_GPU)
            books->weights[pair] = gpu_weight(engine->scenario->loader, engine->compiled,
                                              flavor_at(books->quotas, flavor),
                                              books->quotas->resources->pdata[resource]);
        if (books->weights[pair] <= 0) {
            books->weights[pair] = NO_GPU;
            continue;
        }

        struct quota *quota = quota_at(books, pair, node);

        quota->nominal = (double)group->quotas[i].nominal;
        quota->account.lending_limit = (double)group->quotas[i].lending_limit;
    }
}

static void open_queues(struct quota_books *books, struct engine *engine)
{
    size_t pairs = pair_of(books, books->quotas->flavors->len, 0);

    books->weights = ARENA_NEW(books->arena, double, pairs);
    books->by_pair = ARENA_NEW(books->arena, struct quota **, pairs);
    for (uint32_t node = 0; node < books->quotas->nodes->len; node++)
        for (uint32_t i = 0; i < quota_node_at(books->quotas, node)->group_count; i++)
            open_group(books, engine, node, &quota_node_at(books->quotas, node)->groups[i]);
    for (guint i = 0; i < books->every_quota->len; i++) {
        struct quota *quota = books->every_quota->pdata[i];

        account_add(&quota->account, quota->nominal, 0, 0);
    }
}

static struct holder *team_named(struct quota_books *books, const char *name)
{
    struct holder *team = g_hash_table_lookup(books->teams, name);

    if (!team) {
        team = ARENA_MAKE(books->arena, struct holder, .name = name);
        g_hash_table_insert(books->teams, (gpointer)name, team);
        g_ptr_array_add(books->team_list, team);
    }
    return team;
}

static void give_stake(struct quota_books *books, struct quota *quota, struct holder *team)
{
    if (!quota->stakes)
        quota->stakes = arena_own_table(books->arena, g_hash_table_new(NULL, NULL));
    if (g_hash_table_contains(quota->stakes, team))
        return;
    g_ptr_array_add(books->stakes,
                    ARENA_MAKE(books->arena, struct stake, .quota = quota, .team = team));
    g_hash_table_insert(quota->stakes, team, books->stakes->pdata[books->stakes->len - 1]);
}

static void join_queue(struct quota_books *books, uint32_t queue, const char *team)
{
    const struct quota_node *node = quota_node_at(books->quotas, queue);

    for (const struct resource_group *group = node->groups;
         group < node->groups + node->group_count; group++) {
        for (uint32_t i = 0; i < group->flavor_count * group->resource_count; i++) {
            struct quota **quotas =
                books->by_pair[pair_of(books, group->flavors[i / group->resource_count],
                                       group->resources[i % group->resource_count])];

            if (quotas)
                give_stake(books, quotas[queue], team_named(books, team));
        }
    }
}

static void join_queues(struct quota_books *books, const struct engine *engine)
{
    g_autofree const char **last_team = g_new0(const char *, books->quotas->nodes->len + 1);

    for (uint32_t i = 0; i < books->quotas->shapes->len; i++) {
        const struct shape_quota *shape = quota_of_shape(books->quotas, i);
        const struct category *category = engine->shapes[i].category;

        if (!category || !shape->is_managed || shape->queue == NO_QUOTA_NODE ||
            last_team[shape->queue] == category->team)
            continue;
        team_named(books, last_team[shape->queue] = category->team);
        join_queue(books, shape->queue, category->team);
    }
    /* A queue without pods still lends. */
    for (uint32_t i = 0; i < books->quotas->nodes->len; i++)
        if (!last_team[i] && !quota_node_at(books->quotas, i)->is_cohort)
            join_queue(books, i, g_intern_string(quota_node_at(books->quotas, i)->name));
}

static const struct namespace_limit *limit_at(const struct quota_books *books, uint32_t index)
{
    return &g_array_index(books->quotas->limits, struct namespace_limit, index);
}

static const char *resource_of(const struct namespace_limit *limit)
{
    return g_str_has_prefix(limit->resource, "requests.") ? limit->resource + strlen("requests.")
                                                          : limit->resource;
}

static bool is_tightest(const struct quota_books *books, const struct shape_quota *shape,
                        uint32_t charge)
{
    const struct namespace_limit *own = limit_at(books, shape->charges[charge].index);

    for (uint32_t i = 0; i < shape->charge_count; i++) {
        const struct namespace_limit *other = limit_at(books, shape->charges[i].index);

        if (g_str_equal(resource_of(other), resource_of(own)) &&
            (other->hard < own->hard || (other->hard == own->hard && i < charge)))
            return false;
    }
    return true;
}

static struct quota *open_limit(struct quota_books *books, struct engine *engine,
                                GHashTable *weights, uint32_t index)
{
    const char *resource = resource_of(limit_at(books, index));
    double *weight = g_hash_table_lookup(weights, resource);

    if (!weight) {
        weight = ARENA_NEW(books->arena, double, 1);
        *weight = gpu_weight(engine->scenario->loader, engine->compiled, NULL, resource);
        g_hash_table_insert(weights, (gpointer)resource, weight);
    }
    if (*weight > 0 && !books->by_limit[index]) {
        books->by_limit[index] = add_quota(books, *weight);
        books->by_limit[index]->nominal = (double)limit_at(books, index)->hard;
    }
    return books->by_limit[index];
}

/* A ResourceQuota stands for the quota of a team that has no ClusterQueue. */
static void open_limits(struct quota_books *books, struct engine *engine)
{
    g_autoptr(GHashTable) weights = g_hash_table_new(g_str_hash, g_str_equal);

    books->by_limit = ARENA_NEW(books->arena, struct quota *, books->quotas->limits->len);
    for (uint32_t i = 0; i < books->quotas->shapes->len; i++) {
        const struct shape_quota *shape = quota_of_shape(books->quotas, i);
        const struct category *category = engine->shapes[i].category;

        for (uint32_t at = 0; category && at < shape->charge_count; at++) {
            struct holder *team = g_hash_table_lookup(books->teams, category->team);
            struct quota *quota = (!team || team->is_limited) && is_tightest(books, shape, at)
                                      ? open_limit(books, engine, weights, shape->charges[at].index)
                                      : NULL;

            if (!quota)
                continue;
            team = team_named(books, category->team);
            team->is_limited = true;
            give_stake(books, quota, team);
            if (!books->charged)
                books->charged =
                    ARENA_NEW(books->arena, const struct shape_quota *, engine->pods->len);
        }
    }
}

struct quota_books *quota_books_open(struct engine *engine)
{
    const GPtrArray *categories = engine->compiled->categories;
    struct arena *arena = engine->arena;
    struct quota_books *books =
        ARENA_MAKE(arena, struct quota_books, .quotas = engine->scenario->loader->quotas,
                   .arena = arena, .team_list = arena_pointers(arena),
                   .teams = arena_own_table(arena, g_hash_table_new(NULL, NULL)),
                   .by_category = ARENA_NEW(arena, struct holder *, categories->len),
                   .every_quota = arena_pointers(arena), .stakes = arena_pointers(arena));

    open_queues(books, engine);
    join_queues(books, engine);
    open_limits(books, engine);
    for (guint i = 0; i < categories->len; i++)
        books->by_category[i] = g_hash_table_lookup(
            books->teams, ((const struct category *)categories->pdata[i])->team);
    return books;
}
