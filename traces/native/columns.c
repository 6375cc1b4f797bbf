#include "traces/native/columns.h"

#include "traces/requests/shape_draft.h"
#include "traces/speed/traits.h"

#define MIB (INT64_C(1) << 20)

enum cell_kind {
    CELL_TEXT,
    CELL_COUNT,
    CELL_FLAG,
    CELL_OPPOSITE_FLAG,
    CELL_DEADLINE,
    CELL_DEMAND,
    CELL_BUSY,
    CELL_GPU_MEMORY,
};

#define DESCRIBE(name, kind, member) {name, CELL_##kind, offsetof(struct shape, member)},
static const struct {
    const char *name;
    enum cell_kind kind;
    size_t offset;
} members[] = {FOR_EACH_MEMBER_COLUMN(DESCRIBE)};

static bool read_cell(struct table *table, unsigned column, enum cell_kind kind, void *member,
                      GError **error)
{
    int64_t count = 0;
    bool flag = false;
    struct field number;

    switch (kind) {
    case CELL_TEXT:
        *(const char **)member = table_text(table, column);
        break;
    case CELL_COUNT:
        if (!table_integer(table, column, 0, MAX_PODS, &count, error))
            return false;
        *(uint32_t *)member = (uint32_t)count;
        break;
    case CELL_FLAG:
    case CELL_OPPOSITE_FLAG:
        if (!field_boolean(table_cell(table, column), &flag, error))
            return false;
        *(bool *)member = flag == (kind == CELL_FLAG);
        break;
    case CELL_DEADLINE:
        return table_time_ms(table, column, member, error) &&
               deadline_check(table_cell(table, column), *(int64_t *)member, error);
    case CELL_DEMAND:
        return table_number(table, column, &number, error) && demand_read(number, member, error);
    case CELL_BUSY:
        return table_number(table, column, &number, error) && busy_read(number, member, error);
    case CELL_GPU_MEMORY:
        return table_number(table, column, &number, error) &&
               gpu_memory_read(number, member, error);
    }
    return true;
}

bool member_columns_read(struct table *table, unsigned first, struct shape *shape, GError **error)
{
    for (unsigned i = 0; i < G_N_ELEMENTS(members); i++)
        if (*table_text(table, first + i) &&
            !read_cell(table, first + i, members[i].kind, (char *)shape + members[i].offset, error))
            return false;
    return true;
}

/* With enough digits that seven sevenths still make one. */
static void append_share(GString *row, double share)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];

    g_string_append(row, g_ascii_formatd(text, sizeof text, "%.10g", share));
}

static void append_bytes(GString *row, int64_t bytes)
{
    g_string_append_printf(row, "%" G_GINT64_FORMAT "%s", bytes % MIB ? bytes : bytes / MIB,
                           bytes % MIB ? "" : "Mi");
}

/* The default is an empty cell. */
static void append_cell(GString *row, unsigned column, const struct shape *shape)
{
    const void *member = (const char *)shape + members[column].offset;

    switch (members[column].kind) {
    case CELL_TEXT:
        if (*(const char *const *)member)
            csv_append_text(row, *(const char *const *)member);
        break;
    case CELL_COUNT:
        if (*(const uint32_t *)member)
            g_string_append_printf(row, "%u", *(const uint32_t *)member);
        break;
    case CELL_FLAG:
    case CELL_OPPOSITE_FLAG:
        if (*(const bool *)member)
            g_string_append(row, members[column].kind == CELL_FLAG ? "true" : "false");
        break;
    case CELL_DEADLINE:
        if (*(const int64_t *)member)
            append_seconds(row, *(const int64_t *)member);
        break;
    case CELL_DEMAND:
        if (*(const double *)member > 0)
            append_share(row, *(const double *)member);
        break;
    case CELL_BUSY:
        if (shape->speed.idle > 0)
            append_share(row, 1 - shape->speed.idle);
        break;
    case CELL_GPU_MEMORY:
        if (*(const int64_t *)member)
            append_bytes(row, *(const int64_t *)member);
        break;
    }
}

static struct shape without_stated_defaults(const struct shape *original)
{
    struct shape shape = *original;

    if (g_strcmp0(shape.team, shape_namespace(&shape)) == 0)
        shape.team = NULL;
    if (g_strcmp0(shape.space, DEFAULT_NAMESPACE) == 0)
        shape.space = NULL;
    if (g_strcmp0(shape.scheduler, DEFAULT_SCHEDULER) == 0)
        shape.scheduler = NULL;
    return shape;
}

uint32_t member_columns_needed(const struct shape *shape)
{
    g_autoptr(GString) cell = g_string_new(NULL);
    struct shape plain = without_stated_defaults(shape);
    uint32_t columns = 0;

    for (unsigned i = 0; i < G_N_ELEMENTS(members); i++) {
        append_cell(g_string_truncate(cell, 0), i, &plain);
        columns |= (uint32_t)(cell->len != 0) << i;
    }
    return columns;
}

void member_columns_append_names(GString *row, uint32_t columns)
{
    for (unsigned i = 0; i < G_N_ELEMENTS(members); i++)
        if (columns >> i & 1)
            g_string_append_printf(row, ",%s", members[i].name);
}

void member_columns_append_cells(GString *row, uint32_t columns, const struct shape *shape)
{
    for (unsigned i = 0; i < G_N_ELEMENTS(members); i++)
        if (columns >> i & 1)
            append_cell(g_string_append_c(row, ','), i, shape);
}
