#include "bench/plan/variants.h"

#include "sim/results/json_writer.h"

/* Memory is counted in pods. */
#define MOST_KEPT_PODS 4000000
#define SCENARIO_IN_PODS 5000
#define NODE_IN_PODS 10

struct variant {
    GMutex lock;
    struct scenario *scenario;
};

struct variants {
    const struct scenario *base;
    GMutex lock; /* Guards the rest. */
    GHashTable *by_settings;
    size_t kept_pods;
};

static void destroy_variant(void *data)
{
    struct variant *variant = data;

    scenario_destroy(variant->scenario);
    g_mutex_clear(&variant->lock);
    g_free(variant);
}

struct variants *variants_create(const struct scenario *base)
{
    struct variants *variants = g_new0(struct variants, 1);

    variants->base = base;
    variants->by_settings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, destroy_variant);
    g_mutex_init(&variants->lock);
    return variants;
}

void variants_destroy(struct variants *variants)
{
    if (!variants)
        return;
    g_hash_table_unref(variants->by_settings);
    g_mutex_clear(&variants->lock);
    g_free(variants);
}

static struct variant *find_variant(struct variants *variants, const struct value *settings)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&variants->lock);
    yajl_gen json = json_begin();

    json_value(json, NULL, settings);

    g_autofree char *key = json_finish(json);
    struct variant *variant = g_hash_table_lookup(variants->by_settings, key);

    if (!variant) {
        variant = g_new0(struct variant, 1);
        g_mutex_init(&variant->lock);
        g_hash_table_insert(variants->by_settings, g_steal_pointer(&key), variant);
    }
    return variant;
}

static bool make_room(struct variants *variants, const struct loader *loader)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&variants->lock);

    variants->kept_pods +=
        loader->pod_count + NODE_IN_PODS * (size_t)loader->nodes->len + SCENARIO_IN_PODS;
    return variants->base->policies->len > 1 && variants->kept_pods <= MOST_KEPT_PODS;
}

const struct scenario *variants_get(struct variants *variants, const struct value *settings,
                                    struct scenario **owned, GError **error)
{
    struct variant *variant = find_variant(variants, settings);
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&variant->lock);
    struct scenario *scenario =
        variant->scenario ? variant->scenario : scenario_vary(variants->base, settings, error);

    if (scenario && !variant->scenario)
        *(make_room(variants, scenario->loader) ? &variant->scenario : owned) = scenario;
    return scenario;
}
