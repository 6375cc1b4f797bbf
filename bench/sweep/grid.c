#include "bench/sweep/grid.h"

#include <math.h>

#define LARGEST_END 1e12

static bool is_range(const struct value *axis)
{
    return value_get(axis, "from") && value_get(axis, "to");
}

static bool expand_range(const struct value *range, struct value *list, struct arena *arena,
                         GError **error)
{
    double from = 0;
    double to = 0;
    double step = 1;

    if (!value_expect_keys(range, KEYS("from", "to", "step"), error) ||
        !value_get_real(range, "from", -LARGEST_END, LARGEST_END, &from, error) ||
        !value_get_real(range, "to", from, LARGEST_END, &to, error) ||
        !value_get_real(range, "step", 1 / LARGEST_END, LARGEST_END, &step, error))
        return false;

    size_t count = (size_t)fmin(floor((to - from) / step + 1e-9), MOST_PARTS) + 1;

    while (list->count < count) {
        struct value *value = value_create(arena, VALUE_TEXT, range->name, range->at);

        value->text = arena_printf(arena, "%.13g", from + step * (double)list->count);
        value_append(list, value);
    }
    return true;
}

/* Refuse axes that would give a misleading table: fills beside replays, or policies that --policy
 * replaces. */
static bool check_meaning(const struct scenario *scenario, const struct value *axis, GError **error)
{
    size_t nulls = 0;

    FOR_EACH_CHILD(value, axis)
        nulls += value->kind == VALUE_NULL;
    if (g_str_equal(axis->name, "fill") && nulls && nulls < axis->count)
        return INPUT_FAIL(error, axis->at,
                          "fills and replays have no figures to compare; sweep them apart");
    return !g_str_equal(axis->name, "policies") || !scenario->chosen_policies ||
           INPUT_FAIL(
               error, axis->at,
               "--policy would replace the policies that are swept; leave one of the two out");
}

bool grid_read(const struct scenario *scenario, struct grid *out, GError **error)
{
    struct arena *arena = scenario->loader->arena;
    const struct value *sweep = value_get(scenario->tree, "sweep");

    if (!value_expect(sweep, VALUE_MAP, error))
        return false;
    if (!value_first(sweep))
        return INPUT_FAIL(error, sweep ? sweep->at : scenario->tree->at,
                          "there is nothing to sweep; add a grid such as \"sweep: "
                          "{cluster.h100.count: [4, 6, 8]}\"");

    struct value *axes = value_create(arena, VALUE_MAP, "sweep", sweep->at);

    *out = (struct grid){axes, 1};
    FOR_EACH_CHILD(axis, sweep) {
        struct value *list = is_range(axis) ? value_create(arena, VALUE_LIST, axis->name, axis->at)
                                            : value_copy(arena, axis);

        if (is_range(axis) && !expand_range(axis, list, arena, error))
            return false;
        if (list->kind != VALUE_LIST || !list->count)
            return FIELD_FAIL(value_field(axis), error,
                              "a list of values, or a range such as {from: 4, to: 12, step: 2}");
        if (!check_meaning(scenario, list, error))
            return false;
        value_append(axes, list);
        out->point_count *= list->count;
        if (out->point_count > MOST_PARTS)
            return INPUT_FAIL(error, axis->at, "the grid passes the limit of %s",
                              COUNTED(MOST_PARTS, "point"));
    }
    return true;
}

const struct value *grid_settings(const struct grid *grid, size_t point, struct arena *arena)
{
    struct value *settings = value_create(arena, VALUE_MAP, "point", grid->axes->at);
    size_t stride = grid->point_count;

    FOR_EACH_CHILD(axis, grid->axes) {
        const struct value *value = axis->first;

        stride /= axis->count;
        for (size_t skipped = point / stride % axis->count; skipped; skipped--)
            value = value->next;
        value_append(settings, value_copy(arena, value));
    }
    return settings;
}

size_t grid_middle(const struct grid *grid)
{
    size_t point = 0;

    FOR_EACH_CHILD(axis, grid->axes)
        point = point * axis->count + axis->count / 2;
    return point;
}

GArray *grid_cross(const struct grid *grid, struct arena *arena)
{
    GArray *points = g_array_set_size(arena_array(arena, sizeof(size_t)), 1);
    size_t stride = grid->point_count;

    FOR_EACH_CHILD(axis, grid->axes) {
        stride /= axis->count;
        for (size_t point = stride; point < stride * axis->count; point += stride)
            g_array_append_val(points, point);
    }
    return points;
}
