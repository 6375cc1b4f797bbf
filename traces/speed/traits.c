#include "traces/speed/traits.h"

#include <string.h>

#include "traces/loader/gpu_models.h"
#include "traces/loader/inventory.h"
#include "traces/speed/models.h"
#include "traces/speed/table.h"

#define LEAST_GPU_MEMORY (INT64_C(1) << 20)

static bool parse_share(const char *text, double *share)
{
    g_autofree char *top = g_strdup(text);
    char *bottom = text_cut(top, "/");
    double divisor = 1;

    if (!bottom && g_str_has_suffix(top, "%")) {
        top[strlen(top) - 1] = '\0';
        divisor = 100;
    }
    if (!field_real((struct field){.text = g_strstrip(top)}, 0, G_MAXINT, share, NULL) ||
        (bottom &&
         !field_real((struct field){.text = g_strstrip(bottom)}, 1, G_MAXINT, &divisor, NULL)))
        return false;
    *share /= divisor;
    return *share <= 1;
}

bool demand_read(struct field field, double *demand, GError **error)
{
    return (parse_share(field.text, demand) && *demand > 0) ||
           FIELD_FAIL(field, error,
                      "a share of one GPU above 0 and up to 1, such as 0.3, 30% or 3/7");
}

bool busy_read(struct field field, struct speed_traits *traits, GError **error)
{
    double busy = 0;

    if (!parse_share(field.text, &busy))
        return FIELD_FAIL(field, error, "a share of the time from 0 to 1, such as 0.5 or 50%");
    traits->idle = 1 - busy;
    return traits->states_busy = true;
}

bool gpu_memory_read(struct field field, int64_t *bytes, GError **error)
{
    return field_quantity(field, bytes, error) &&
           (*bytes >= LEAST_GPU_MEMORY ||
            FIELD_FAIL(field, error, "at least 1Mi, with its unit, as in 8Gi"));
}

bool speed_traits_read(struct loader *loader, const struct value *map, struct speed_traits *traits,
                       GError **error)
{
    const struct value *demand = value_get(map, "demand");
    const struct value *busy = value_get(map, "busy");
    const struct value *model = value_get(map, "measured_on");
    const struct value *table = value_get(map, "speeds");
    const struct value *memory = value_get(map, "gpu_memory");

    return (!demand || demand_read(value_field(demand), &traits->demand, error)) &&
           (!busy || busy_read(value_field(busy), traits, error)) &&
           value_get_text(map, "measured_on", &traits->measured_on, error) &&
           (!model || models_find(loader, value_field(model), error)) &&
           (!table || speed_table_read(loader, table, &traits->table, error)) &&
           (!memory || gpu_memory_read(value_field(memory), &traits->gpu_memory_bytes, error));
}

bool speed_traits_state_anything(const struct speed_traits *traits)
{
    return traits->demand > 0 || traits->states_busy || traits->measured_on || traits->table ||
           traits->gpu_memory_bytes;
}

void speed_traits_fill(struct speed_traits *traits, const struct speed_traits *defaults)
{
    if (traits->demand <= 0)
        traits->demand = defaults->demand;
    if (!traits->states_busy) {
        traits->idle = defaults->idle;
        traits->states_busy = defaults->states_busy;
    }
    if (!traits->measured_on) {
        traits->measured_on = defaults->measured_on;
        traits->reference_speed = defaults->reference_speed;
    }
    if (!traits->table)
        traits->table = defaults->table;
    if (!traits->gpu_memory_bytes)
        traits->gpu_memory_bytes = defaults->gpu_memory_bytes;
}

const struct node_group *reference_group(const struct loader *loader)
{
    for (guint i = 0; i < loader->groups->len; i++) {
        const struct node_group *group = &g_array_index(loader->groups, struct node_group, i);

        if (group->pattern && group->pattern->gpu_count)
            return group;
        for (guint j = 0; !group->pattern && j < group->count; j++)
            if (inventory_node(loader, group->first + j)->gpu_count)
                return NULL;
    }
    return NULL;
}

void reference_speeds_settle(struct loader *loader)
{
    const struct node_group *group = reference_group(loader);
    double usual = group ? group_speed(group, group->pattern) : 0;
    g_autoptr(GHashTable) by_name = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);

    for (uint32_t i = 0; i < shapes_count(loader->shapes); i++) {
        struct shape shape = *shapes_get(loader->shapes, i);
        const char *name = shape.speed.measured_on;
        double *speed = name ? g_hash_table_lookup(by_name, name) : &usual;

        if (shape.speed.reference_speed > 0)
            continue;
        if (!speed) {
            speed = g_memdup2(&(double){model_speed(loader, name)}, sizeof *speed);
            g_hash_table_insert(by_name, (gpointer)name, speed);
        }
        shape.speed.reference_speed = *speed;
        shapes_amend(loader->shapes, i, &shape);
    }
}
