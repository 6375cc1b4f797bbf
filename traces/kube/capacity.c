#include "traces/kube/capacity.h"

#include <string.h>

#include "traces/kube/cel.h"
#include "traces/kube/objects.h"

#define NOT_ALLOWED INT64_MAX

/* In thousandths. `*amount` stays as it is if `value` is NULL. */
static bool read_amount(const struct value *value, int64_t *amount, GError **error)
{
    return !value || field_cpu_milli(value_field(value), amount, error);
}

static bool round_up(const struct value *policy, int64_t *amount, GError **error)
{
    const struct value *range = value_get(policy, "validRange");
    const struct value *values = value_get(policy, "validValues");
    int64_t least = 0;
    int64_t most = NOT_ALLOWED;
    int64_t step = 0;
    int64_t next = value_first(values) ? NOT_ALLOWED : *amount;

    FOR_EACH_CHILD(value, values) {
        int64_t valid = 0;

        if (!read_amount(value, &valid, error))
            return false;
        next = valid >= *amount ? MIN(next, valid) : next;
    }
    if (!read_amount(value_get(range, "min"), &least, error) ||
        !read_amount(value_get(range, "max"), &most, error) ||
        !read_amount(value_get(range, "step"), &step, error))
        return false;
    next = MAX(next, least);
    if (step && next != NOT_ALLOWED)
        next = least + (next - least + step - 1) / step * step;
    *amount = next > most ? NOT_ALLOWED : next;
    return true;
}

static bool asks_for_memory(const struct value *value)
{
    const struct value *amounts = value_path(value, "capacity requests");

    if (amounts && amounts->kind == VALUE_MAP && device_entry(NULL, amounts, "memory"))
        return true;
    FOR_EACH_CHILD(child, value)
        if (asks_for_memory(child))
            return true;
    return false;
}

static gboolean is_claim_for_memory(gpointer key, gpointer spec, gpointer unused)
{
    (void)unused;
    return g_str_has_prefix(key, "ResourceClaim") && asks_for_memory(spec);
}

/* A part weighs its share of the memory. But NVIDIA's driver can also hand out `shares`, which take
 * no memory unless a claim asks for it. */
static const struct value *weighed_capacity(const struct loader *loader, const struct value *device)
{
    const struct value *capacities = value_get(device, "capacity");
    const struct value *memory = device_entry(device, capacities, "memory");
    const struct value *shares = device_entry(device, capacities, "shares");

    if (shares && strcmp(value_text(value_get(memory, "requestPolicy"), "default", ""), "0") == 0 &&
        !g_hash_table_find(loader->kube->specs, is_claim_for_memory, NULL))
        return shares;
    return memory ? memory : value_first(capacities);
}

/* The part of one capacity that is taken; more than all of it if the device does not fit. */
static bool take(const struct value *capacity, const struct value *asked, bool shareable,
                 uint32_t *part, GError **error)
{
    const struct value *policy = shareable ? value_get(capacity, "requestPolicy") : NULL;
    const struct value *value = value_get(capacity, "value");
    int64_t all = 0;

    if (!read_amount(value ? value : capacity, &all, error))
        return false;

    int64_t amount = all;

    if (!read_amount(asked ? asked : value_get(policy, "default"), &amount, error) ||
        (asked && !round_up(policy, &amount, error)))
        return false;
    *part = amount > all ? MIG_FULL_CAPACITY + 1 : amount ? mig_capacity_part(amount, all) : 0;
    return true;
}

bool capacity_consume(struct loader *loader, const struct value *amounts,
                      const struct value *device, bool *fits, uint32_t consumes[MIG_MAX_CAPACITIES],
                      GError **error)
{
    const struct value *capacities = value_get(device, "capacity");
    bool shareable = device_is_shareable(device);
    const struct value *weighed = shareable ? weighed_capacity(loader, device) : NULL;
    size_t others = 0;

    *fits = true;
    FOR_EACH_CHILD(asked, amounts)
        *fits &= device_entry(device, capacities, asked->name) != NULL;
    FOR_EACH_CHILD(capacity, *fits && (shareable || amounts) ? capacities : NULL) {
        const struct value *asked = device_entry(device, amounts, capacity->name);
        size_t slot = capacity == weighed ? 0 : ++others;
        uint32_t part = 0;

        if (!take(capacity, asked, shareable, &part, error))
            return false;
        *fits &= part <= MIG_FULL_CAPACITY;
        if (!shareable)
            continue;
        /* Those that are taken whole or not at all can share the last place. */
        if (slot >= MIG_MAX_CAPACITIES && part % MIG_FULL_CAPACITY && *fits)
            return INPUT_FAIL(error, capacity->at,
                              "a claim takes a part of the capacity \"%s\"; migsim can divide only "
                              "a device's memory and the first %d of its other capacities",
                              SHOWN(capacity->name), MIG_MAX_CAPACITIES - 1);
        slot = MIN(slot, MIG_MAX_CAPACITIES - 1);
        consumes[slot] = MAX(consumes[slot], part);
    }
    return true;
}

uint32_t capacity_claims_served(const uint32_t consumes[MIG_MAX_CAPACITIES])
{
    uint32_t largest = 1;

    for (size_t i = 0; i < MIG_MAX_CAPACITIES; i++)
        largest = MAX(largest, consumes[i]);
    return MIG_FULL_CAPACITY / largest;
}
