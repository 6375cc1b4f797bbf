#include "bench/plan/scenario_cache.h"

#include "bench/study/study.h"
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
    GHashTable *by_kinds; /* The first variant that was kept for each. */
    GPtrArray *kept;
    size_t kept_pods;
};

static void destroy_entry(void *data)
{
    struct entry *entry = data;

    g_mutex_clear(&entry->lock);
    g_free(entry);
}

struct scenario_cache *scenario_cache_create(const struct scenario *base, struct arena *owner)
{
    struct scenario_cache *cache = ARENA_MAKE(owner, struct scenario_cache, .base = base);

    cache->by_settings = arena_own_table(
        owner, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, destroy_entry));
    cache->by_kinds = arena_own_table(owner, g_hash_table_new(NULL, NULL));
    cache->kept = arena_list(owner, (GDestroyNotify)scenario_destroy);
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

/* One that has parsed the traces for these kinds of node, if there is one yet. */
static const struct scenario *find_base(struct scenario_cache *cache, unsigned kinds)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&cache->lock);
    const struct scenario *alike = g_hash_table_lookup(cache->by_kinds, GUINT_TO_POINTER(kinds));

    return alike ? alike : cache->base;
}

/* A variant is worth keeping if another policy will want it, or other variants its traces. */
static bool keep(struct scenario_cache *cache, struct scenario *scenario, unsigned kinds)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&cache->lock);
    const struct loader *loader = scenario->loader;
    size_t pods = loader->pod_count + NODE_IN_PODS * (size_t)loader->nodes->len + SCENARIO_IN_PODS;
    bool is_first = kinds != ANY_KINDS && loader->kept_files != cache->base->loader->kept_files &&
                    !g_hash_table_contains(cache->by_kinds, GUINT_TO_POINTER(kinds));

    if ((!is_first && cache->base->policies->len == 1) || cache->kept_pods + pods > MOST_KEPT_PODS)
        return false;
    cache->kept_pods += pods;
    g_ptr_array_add(cache->kept, scenario);
    if (is_first)
        g_hash_table_insert(cache->by_kinds, GUINT_TO_POINTER(kinds), scenario);
    return true;
}

const struct scenario *scenario_cache_get(struct scenario_cache *cache,
                                          const struct value *settings, unsigned kinds,
                                          struct scenario **owned, GError **error)
{
    struct entry *entry = find_entry(cache, settings);
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&entry->lock);
    struct scenario *scenario =
        entry->scenario ? entry->scenario : scenario_vary(find_base(cache, kinds), settings, error);

    if (scenario && !entry->scenario)
        *(keep(cache, scenario, kinds) ? &entry->scenario : owned) = scenario;
    return scenario;
}
