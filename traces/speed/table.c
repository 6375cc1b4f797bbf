#include "traces/speed/table.h"

#include "traces/input/nearest.h"
#include "traces/loader/gpu_models.h"
#include "traces/speed/models.h"

#define MOST_ROWS 4096

enum {
    MODEL,
    PROFILE,
    SPEED
};

static const struct column_alias aliases[] = {
    {PROFILE, "^mig|profile|instance|slice", NULL},
    {0},
};

static const struct table_layout layout = {.name = "a table of speeds",
                                           .columns = KEYS("model", "profile", "speed"),
                                           .required = 1U << MODEL | 1U << SPEED,
                                           .aliases = aliases};

struct reader {
    struct loader *loader;
    GArray *rows; /* Of struct measured_speed. */
};

static bool read_profile(const struct mig_model *model, struct field name, unsigned *profile,
                         GError **error)
{
    struct nearest nearest = {.typed = name.text};
    unsigned unused = 0;
    int found = mig_model_find_profile(model, name.text);

    *profile = found < 0 ? MIG_WHOLE_GPU : (unsigned)found;
    if (found >= 0 || field_choice(name, KEYS("", "gpu", "whole"), &unused, NULL))
        return true;
    for (size_t i = 0; i < model->profile_count; i++)
        nearest_offer(&nearest, model->profiles[i].name);
    return INPUT_FAIL(error, name.at,
                      "%s has no profile \"%s\".%s Expected one that \"migsim gpus\" lists, or "
                      "\"gpu\" for the whole GPU",
                      SHOWN(model->name), SHOWN(name.text), nearest_hint(&nearest).text);
}

static bool add_row(struct reader *reader, struct field model, struct field profile,
                    struct field speed, GError **error)
{
    struct measured_speed row = {.model = models_find(reader->loader, model, error)};

    if (!row.model || !read_profile(row.model, profile, &row.profile, error))
        return false;
    if (!field_real(speed, LEAST_SPEED, MOST_SPEED, &row.speed, NULL))
        return FIELD_FAIL(speed, error,
                          "a speed from 0.001 to 100, where 1 is that of the pod's duration and "
                          "0.5 takes twice as long");
    for (guint i = 0; i < reader->rows->len; i++) {
        const struct measured_speed *old = &g_array_index(reader->rows, struct measured_speed, i);

        if (old->model == row.model && old->profile == row.profile)
            return old->speed == row.speed ||
                   INPUT_FAIL(error, speed.at, "%s of %s has the speed %g already; keep one",
                              row.profile == MIG_WHOLE_GPU ? "the whole GPU" : SHOWN(profile.text),
                              SHOWN(row.model->name), old->speed);
    }
    g_array_append_val(reader->rows, row);
    return reader->rows->len <= MOST_ROWS ||
           INPUT_FAIL(error, speed.at, "the table passes the limit of %d speeds", MOST_ROWS);
}

static bool read_row(struct table *table, void *reader, GError **error)
{
    struct field speed;

    return table_number(table, SPEED, &speed, error) &&
           add_row(reader, table_cell(table, MODEL), table_cell(table, PROFILE), speed, error);
}

static bool read_file(struct reader *reader, const struct value *path, GError **error)
{
    const struct table_layout *layouts[] = {&layout};
    size_t which = 0;
    g_autoptr(Stream) stream = loader_open(reader->loader, path, error);
    g_autoptr(Table) table =
        stream ? loader_open_table(reader->loader, stream, layouts, 1, &which, error) : NULL;

    return table && table_read(table, read_row, reader, error);
}

static bool read_map(struct reader *reader, const struct value *map, GError **error)
{
    if (!value_expect(map, VALUE_MAP, error))
        return false;
    FOR_EACH_CHILD(model, map) {
        struct field name = {"speeds", model->name, model->at};

        if (model->kind != VALUE_MAP &&
            !add_row(reader, name, (struct field){.text = ""}, value_field(model), error))
            return false;
        FOR_EACH_CHILD(row, model)
            if (!add_row(reader, name, (struct field){"speeds", row->name, row->at},
                         value_field(row), error))
                return false;
    }
    return true;
}

bool speed_table_read(struct loader *loader, const struct value *value,
                      const struct speed_table **out, GError **error)
{
    const struct value *path = value->kind == VALUE_TEXT ? value : value_get(value, "file");
    g_autoptr(GString) key = g_string_new("speeds ");

    value_append_key(key, value);
    *out = memo_find(loader, key->str);
    if (*out)
        return true;

    struct reader reader = {loader, arena_array(loader->arena, sizeof(struct measured_speed))};

    if ((path && path != value && !value_expect_keys(value, KEYS("file"), error)) ||
        !(path ? read_file(&reader, path, error) : read_map(&reader, value, error)))
        return false;

    struct speed_table table = {(const void *)reader.rows->data, reader.rows->len};

    *out = memo_keep(loader, key->str, &table, sizeof table);
    return table.row_count ||
           INPUT_FAIL(error, value->at, "speeds has no speed; expected one for a model at least");
}
