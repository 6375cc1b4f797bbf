#include "traces/kube/prometheus/dcgm.h"

#include <math.h>
#include <string.h>

enum quantity {
    ENGINE,
    UTILISATION, /* Coarser than ENGINE, and absent under MIG. */
    MULTIPROCESSORS,
    MEMORY,
    QUANTITIES
};

/* A value above `most` is one of DCGM's marks for a reading that it could not take. */
static const struct {
    const char *name;
    double most;
} metrics[QUANTITIES] = {
    [ENGINE] = {"DCGM_FI_PROF_GR_ENGINE_ACTIVE", 1.5},
    [UTILISATION] = {"DCGM_FI_DEV_GPU_UTIL", 150},
    [MULTIPROCESSORS] = {"DCGM_FI_PROF_SM_ACTIVE", 1.5},
    [MEMORY] = {"DCGM_FI_DEV_FB_USED", 1e7},
};

struct readings {
    double sum;
    double count;
    double largest;
};

struct measured_pod {
    struct readings of[QUANTITIES];
    struct gpu_activity activity;
};

struct dcgm {
    struct arena *arena;
    GHashTable *pods; /* By NAMESPACE/NAME. */
};

struct dcgm *dcgm_create(struct arena *arena)
{
    return ARENA_MAKE(arena, struct dcgm, arena, arena_table(arena, g_free));
}

/* The export script saves sums and counts of samples as NAME:sum and NAME:count. */
static enum quantity quantity_of(const char *metric, const char **suffix)
{
    enum quantity quantity = 0;

    for (; quantity < QUANTITIES; quantity++) {
        if (!g_str_has_prefix(metric, metrics[quantity].name))
            continue;
        *suffix = metric + strlen(metrics[quantity].name);
        if (g_strv_contains(KEYS("", ":sum", ":count"), *suffix))
            break;
    }
    return quantity;
}

bool dcgm_reads(const char *metric)
{
    const char *suffix = NULL;

    return quantity_of(metric, &suffix) < QUANTITIES;
}

/* With some settings of Prometheus and of the exporter, `pod` is the exporter's own. */
static const char *first_label(const struct value *labels, const char *const *names)
{
    for (; *names; names++)
        if (*value_text(labels, *names, ""))
            return value_text(labels, *names, "");
    return NULL;
}

static struct measured_pod *find_pod(struct dcgm *dcgm, const struct value *labels)
{
    const char *name = first_label(labels, KEYS("exported_pod", "pod_name", "pod"));
    const char *space =
        first_label(labels, KEYS("exported_namespace", "pod_namespace", "namespace"));
    g_autofree char *key = name ? g_strconcat(space ? space : "", "/", name, NULL) : NULL;
    struct measured_pod *pod = key ? g_hash_table_lookup(dcgm->pods, key) : NULL;

    if (key && !pod) {
        pod = ARENA_NEW(dcgm->arena, struct measured_pod, 1);
        pod->activity.model = g_intern_string(first_label(labels, KEYS("modelName")));
        pod->activity.profile = g_intern_string(first_label(labels, KEYS("GPU_I_PROFILE")));
        g_hash_table_insert(dcgm->pods, g_steal_pointer(&key), pod);
    }
    if (pod)
        pod->activity.is_shared |= value_get(labels, "vgpu") != NULL;
    return pod;
}

bool dcgm_add(struct dcgm *dcgm, struct dcgm_series series, bool *has_pod, GError **error)
{
    const char *suffix = "";
    enum quantity quantity = quantity_of(series.metric, &suffix);
    struct measured_pod *pod = find_pod(dcgm, series.labels);

    *has_pod = pod != NULL;
    for (const struct value *sample = series.first; pod && sample;
         sample = series.is_range ? sample->next : NULL) {
        struct readings *readings = &pod->of[quantity];
        double value = 0;

        if (sample->kind != VALUE_LIST || sample->count != 2)
            return FIELD_FAIL(value_field(sample), error, "a sample, as [time, \"value\"]");
        if (g_str_equal(sample->last->text, "NaN"))
            continue;
        if (!field_real((struct field){series.metric, sample->last->text, sample->at}, 0,
                        G_MAXDOUBLE, &value, error))
            return false;
        if (!*suffix && value > metrics[quantity].most)
            continue;
        *(g_str_equal(suffix, ":count") ? &readings->count : &readings->sum) += value;
        readings->count += !*suffix;
        readings->largest = fmax(readings->largest, value);
    }
    return true;
}

static double mean(const struct measured_pod *pod, enum quantity quantity)
{
    const struct readings *readings = &pod->of[quantity];

    return readings->count > 0 && readings->sum <= readings->count * metrics[quantity].most
               ? readings->sum / readings->count
               : NAN;
}

bool dcgm_find(const struct dcgm *dcgm, const char *space, const char *name,
               struct gpu_activity *out)
{
    g_autofree char *key = g_strconcat(space, "/", name, NULL);
    const struct measured_pod *pod = g_hash_table_lookup(dcgm->pods, key);

    if (!pod)
        return false;
    *out = pod->activity;
    out->engine = isnan(mean(pod, ENGINE)) ? mean(pod, UTILISATION) / 100 : mean(pod, ENGINE);
    out->multiprocessors = mean(pod, MULTIPROCESSORS);
    out->memory_mib = pod->of[MEMORY].largest;
    return true;
}
