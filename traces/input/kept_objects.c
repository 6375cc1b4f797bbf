#include "traces/input/kept_objects.h"

#include "traces/input/objects.h"

#define COUNT_BITS 29 /* The limit on one tree's size allows far fewer children. */
#define TABLE_BYTES_PER_TEXT 24

/* Its children follow it. */
struct packed_value {
    const char *name;
    const char *text;
    uint32_t line;
    unsigned count : COUNT_BITS;
    unsigned kind : 2;
    unsigned is_literal : 1;
};

struct packed_file {
    struct arena *arena;
    GArray *values; /* For each object its list, which is a null if it has none, and then itself. */
};

struct kept_objects {
    GHashTable *files; /* By path. */
    size_t bytes_left;
};

static void destroy_file(void *file)
{
    arena_destroy(((struct packed_file *)file)->arena);
}

struct kept_objects *kept_objects_create(struct arena *arena, size_t most_bytes)
{
    return ARENA_MAKE(
        arena, struct kept_objects,
        arena_own_table(arena, g_hash_table_new_full(g_str_hash, g_str_equal, NULL, destroy_file)),
        most_bytes);
}

struct packer {
    const struct object_sink *sink;
    struct packed_file *file; /* NULL once it has grown too large. */
    GHashTable *texts;        /* Most keys and values recur in every object. */
    size_t most_bytes;
};

static const char *pack_text(const struct packer *packer, const char *text)
{
    char *known = *text ? g_hash_table_lookup(packer->texts, text) : "";

    if (!known)
        g_hash_table_add(packer->texts, known = arena_text(packer->file->arena, text));
    return known;
}

static void pack(const struct packer *packer, const struct value *value, bool only_scalars)
{
    GArray *values = packer->file->values;
    guint at = values->len;
    struct packed_value packed = {pack_text(packer, value->name), pack_text(packer, value->text),
                                  (uint32_t)value->at.line, .kind = value->kind & 3U,
                                  .is_literal = value->is_literal};

    g_array_append_val(values, packed);
    FOR_EACH_CHILD(child, only_scalars && value->kind != VALUE_MAP ? NULL : value) {
        if (only_scalars && child->kind != VALUE_TEXT)
            continue;
        pack(packer, child, false);
        g_array_index(values, struct packed_value, at).count++;
    }
}

static size_t bytes_of(const struct packed_file *file)
{
    return arena_size(file->arena) + file->values->len * sizeof(struct packed_value);
}

static bool pack_and_take(void *data, const struct value *object, const struct value *list,
                          GError **error)
{
    struct packer *packer = data;

    if (packer->file) {
        pack(packer, list ? list : &(struct value){.name = "", .text = ""}, true);
        pack(packer, object, false);
        if (bytes_of(packer->file) +
                (size_t)g_hash_table_size(packer->texts) * TABLE_BYTES_PER_TEXT >
            packer->most_bytes)
            g_clear_pointer(&packer->file, destroy_file);
    }
    return packer->sink->take(packer->sink->data, object, list, error);
}

static bool read_and_keep(struct kept_objects *kept, struct stream *stream,
                          const struct object_sink *sink, GError **error)
{
    struct arena *arena = arena_create();
    g_autoptr(GHashTable) texts = g_hash_table_new(g_str_hash, g_str_equal);
    struct packer packer = {sink,
                            ARENA_MAKE(arena, struct packed_file, arena,
                                       arena_array(arena, sizeof(struct packed_value))),
                            texts, kept->bytes_left};
    bool read = objects_read(stream, &(struct object_sink){pack_and_take, &packer}, error);

    if (read && packer.file) {
        kept->bytes_left -= MIN(bytes_of(packer.file), kept->bytes_left);
        g_hash_table_insert(kept->files, arena_text(arena, stream->path), packer.file);
    } else {
        g_clear_pointer(&packer.file, destroy_file);
    }
    return read;
}

/* `*next` moves past the value and its children. */
static struct value *unpack(struct arena *arena, const struct packed_value **next, const char *path)
{
    const struct packed_value *packed = (*next)++;
    struct value *value =
        value_create(arena, packed->kind, packed->name, (struct location){path, packed->line});

    value->text = packed->text;
    value->is_literal = packed->is_literal;
    while (value->count < packed->count)
        value_append(value, unpack(arena, next, path));
    return value;
}

static bool read_again(const GArray *values, const char *path, const struct object_sink *sink,
                       GError **error)
{
    g_autoptr(Arena) scratch = arena_create();
    const struct packed_value *first = (const void *)values->data;

    for (const struct packed_value *next = first; values->len && next < first + values->len;) {
        const struct value *list = unpack(scratch, &next, path);
        const struct value *object = unpack(scratch, &next, path);

        if (!sink->take(sink->data, object, list->kind == VALUE_NULL ? NULL : list, error))
            return false;
        arena_empty(scratch);
    }
    return true;
}

bool kept_objects_read(struct kept_objects *kept, bool may_keep, struct stream *stream,
                       const struct object_sink *sink, GError **error)
{
    const struct packed_file *file = g_hash_table_lookup(kept->files, stream->path);

    if (file)
        return read_again(file->values, stream->path, sink, error);
    return may_keep ? read_and_keep(kept, stream, sink, error) : objects_read(stream, sink, error);
}
