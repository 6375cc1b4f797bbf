#include "bench/plan/scenario_cache.h"

#include "sim/results/json_writer.h"

/* Memory is counted in units of one pod. */
#define MOST_KEPT_PODS 4000000
#define SCENARIO_IN_PODS 5000
#define NODE_IN_PODS 10

struct entry {
    GMutex lock;
    struct scenario *scenario;
};

struct scenario_cache {
    const struct scenario *base;
    GMutex lock; /* Guards the rest. */
    GHashTable *by_settings;
    size_t kept_pods;
};

static void destroy_entry(void *data)
{
    struct entry *entry = data;

    scenario_destroy(entry->scenario);
    g_mutex_clear(&entry->lock);
    g_free(entry);
}

struct scenario_cache *scenario_cache_create(const struct scenario *base, struct arena *owner)
{
    struct scenario_cache *cache = ARENA_MAKE(owner, struct scenario_cache, .base = base);

    cache->by_settings = arena_own_table(
        owner, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, destroy_entry));
    g_mutex_init(&cache->lock);
    arena_own(owner, &cache->lock, (GDestroyNotify)g_mutex_clear);
    return cache;
}

static struct entry *find_entry(struct scenario_cache *cache, const struct value *settings)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&cache->lock);
    yajl_gen json = json_begin();

    json_value(json, NULL, settings);

    g_autofree char *key = json_finish(json);
    struct entry *entry = g_hash_table_lookup(cache->by_settings, key);

    if (!entry) {
        entry = g_new0(struct entry, 1);
        g_mutex_init(&entry->lock);
        g_hash_table_insert(cache->by_settings, g_steal_pointer(&key), entry);
    }
    return entry;
}

static bool make_room(struct scenario_cache *cache, const struct loader *loader)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&cache->lock);

    cache->kept_pods +=
        loader->pod_count + NODE_IN_PODS * (size_t)loader->nodes->len + SCENARIO_IN_PODS;
    return cache->base->policies->len > 1 && cache->kept_pods <= MOST_KEPT_PODS;
}

const struct scenario *scenario_cache_get(struct scenario_cache *cache,
                                          const struct value *settings, struct scenario **owned,
                                          GError **error)
{
    struct entry *entry = find_entry(cache, settings);
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&entry->lock);
    struct scenario *scenario =
        entry->scenario ? entry->scenario : scenario_vary(cache->base, settings, error);

    if (scenario && !entry->scenario)
        *(make_room(cache, scenario->loader) ? &entry->scenario : owned) = scenario;
    return scenario;
}
