#include "traces/kube/dra/slices.h"

#include <string.h>

#include "traces/kube/dra/cel.h"
#include "traces/kube/objects/store.h"

struct slice_store {
    GPtrArray *slices;
    GHashTable *known; /* Descriptions, pools and the names of slices, so that each is kept once. */
};

DEFINE_LOADER_STATE(slice_store, arena_pointers(arena), arena_table(arena, g_free))

void device_append_key(GString *text, const struct value *value)
{
    if (value)
        g_string_append_printf(text, "%s=%zu:%s", value->name, strlen(value->text), value->text);
    FOR_EACH_CHILD(child, value)
        if (strcmp(value->name, "attributes") != 0 || !cel_is_identity(child->name))
            device_append_key(text, child);
    g_string_append_c(text, ';');
}

/* Thousands of nodes list the same few devices, so each description is kept once. */
static const struct value *describe(struct loader *loader, const struct value *device,
                                    const struct value *driver)
{
    g_autoptr(GString) key = g_string_new("device ");

    device_append_key(key, driver);
    for (const char *const *part =
             KEYS("attributes", "capacity", "taints", "allowMultipleAllocations");
         *part; part++)
        device_append_key(key, value_get(device, *part));

    struct value *description = g_hash_table_lookup(slice_store_of(loader)->known, key->str);

    if (!description) {
        description = value_copy(loader->arena, device);
        value_append(description, value_copy(loader->arena, driver));
        g_hash_table_insert(slice_store_of(loader)->known, g_strdup(key->str), description);
    }
    return description;
}

static bool read_number(const char *text, guint64 most, guint64 *number)
{
    return g_ascii_string_to_unsigned(text, 10, 0, most, number, NULL);
}

bool gpu_name_read(const char *text, struct gpu_name *name)
{
    g_auto(GStrv) parts = g_strsplit(text, "-", -1);
    guint count = g_strv_length(parts);
    guint64 minor = 0;
    guint64 id = 0;
    guint64 start = 0;

    if (count < 2 || strcmp(parts[0], "gpu") != 0 || !read_number(parts[1], UINT16_MAX, &minor))
        return false;
    *name = (struct gpu_name){(unsigned)minor, -1, 0};
    if (count < 5 || strcmp(parts[2], "mig") != 0)
        return count == 2;

    /* Older drivers end the name with the start and the size, and have no profile in it. */
    guint start_at = strchr(parts[3], 'g') ? count - 1 : count - 2;

    if (!read_number(parts[start_at], MIG_MAX_SLICES - 1, &start))
        return false;
    name->profile_id = read_number(parts[start_at - 1], UINT16_MAX, &id) ? (int)id : INT_MAX;
    name->start = (uint8_t)start;
    return true;
}

static bool list_device(struct loader *loader, const struct value *entry,
                        const struct value *driver, struct resource_slice *slice, GError **error)
{
    const struct value *device = value_get_or(entry, "basic", entry); /* v1beta1 */
    const char *name = value_text(entry, "name", "");
    struct listed_device *listed = &slice->devices[slice->count++];

    if (!value_expect(device, VALUE_MAP, error) ||
        !value_expect(value_get(device, "attributes"), VALUE_MAP, error) ||
        !value_expect(value_get(device, "capacity"), VALUE_MAP, error) ||
        !value_expect(value_get(device, "taints"), VALUE_LIST, error) ||
        !value_get_boolean(device, "allowMultipleAllocations", &(bool){false}, error))
        return false;
    listed->partitionable = value_get(device, "consumesCounters") != NULL;
    listed->description = describe(loader, device, driver);
    /* A VFIO device is a GPU of the node once more, for passing through to a virtual machine. */
    if (strcmp(driver->text, NVIDIA_DRIVER) != 0 || g_str_has_prefix(name, "gpu-vfio-")) {
        listed->name = arena_text(loader->arena, name);
        return true;
    }
    slice->gpu_device_count++;
    return gpu_name_read(name, &listed->gpu) ||
           INPUT_FAIL(error, entry->at,
                      "the device is called \"%s\"; expected gpu-N or "
                      "gpu-N-mig-PROFILE-ID-START, as the NVIDIA driver names them",
                      SHOWN(name));
}

static struct resource_pool *find_pool(struct loader *loader, const char *driver, const char *name)
{
    g_autofree char *key = kube_key("pool", driver, name);
    struct resource_pool *pool = g_hash_table_lookup(slice_store_of(loader)->known, key);

    if (!pool) {
        pool = ARENA_NEW(loader->arena, struct resource_pool, 1);
        pool->name = arena_text(loader->arena, name);
        g_hash_table_insert(slice_store_of(loader)->known, g_steal_pointer(&key), pool);
    }
    return pool;
}

bool slices_keep(struct loader *loader, const struct value *object, GError **error)
{
    const struct value *spec = NULL;
    const struct value *driver = NULL;
    int64_t generation = 0;
    int64_t stated = 0;

    if (!value_require(object, "spec", &spec, error) ||
        !value_require(spec, "driver", &driver, error))
        return false;

    const struct value *devices = value_get(spec, "devices");
    const struct value *in_pool = value_get(spec, "pool");
    const char *node = value_text(spec, "nodeName", "");

    if (!value_expect(devices, VALUE_LIST, error) ||
        !value_get_integer(in_pool, "generation", 0, INT64_MAX, &generation, error) ||
        !value_get_integer(in_pool, "resourceSliceCount", 0, INT64_MAX, &stated, error))
        return false;

    struct resource_pool *pool = find_pool(loader, driver->text, value_text(in_pool, "name", node));
    const char *name = value_text(value_get(object, "metadata"), "name", NULL);

    /* One dump may be listed under both cluster and workload. */
    if (generation < pool->generation ||
        (name && !g_hash_table_insert(slice_store_of(loader)->known,
                                      g_strdup_printf("slice %p %" G_GINT64_FORMAT " %s %s",
                                                      (void *)pool, generation, node, name),
                                      NULL)))
        return true;
    *pool = (struct resource_pool){pool->name, generation, stated,
                                   generation > pool->generation ? 1 : pool->slices_read + 1};

    struct resource_slice *slice = ARENA_NEW(loader->arena, struct resource_slice, 1);

    *slice = (struct resource_slice){
        .at = object->at,
        .driver = g_intern_string(driver->text),
        .node = arena_text(loader->arena, unless_empty(node)),
        .pool = pool,
        .generation = generation,
        .devices = ARENA_NEW(loader->arena, struct listed_device, value_count(devices))};
    g_ptr_array_add(slice_store_of(loader)->slices, slice);
    FOR_EACH_CHILD(device, devices)
        if (!list_device(loader, device, driver, slice, error))
            return false;
    return true;
}

const GPtrArray *slices_kept(const struct loader *loader)
{
    return slice_store_of(loader)->slices;
}

void slices_warn_of_other_drivers(struct loader *loader)
{
    for (guint i = 0; i < slices_kept(loader)->len; i++) {
        const struct resource_slice *slice = slices_kept(loader)->pdata[i];

        if (slice->count && !g_strv_contains(KEYS(NVIDIA_DRIVER, DOMAIN_DRIVER), slice->driver) &&
            loader_first_mention(loader, slice->driver))
            input_warn(loader->warnings, (struct location){slice->at.path, 0},
                       "the devices of the DRA driver %s serve claims, but are no part of the GPU "
                       "figures",
                       SHOWN(slice->driver));
    }
}
