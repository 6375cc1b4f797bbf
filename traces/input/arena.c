#include "traces/input/arena.h"

#include <string.h>

#define BLOCK_BYTES 65536
#define ALIGNMENT 8

struct arena {
    GPtrArray *blocks;
    GStringChunk *texts;
    char *next;
    size_t left;
};

struct arena *arena_create(void)
{
    struct arena *arena = g_new0(struct arena, 1);

    arena->blocks = g_ptr_array_new_with_free_func(g_free);
    arena->texts = g_string_chunk_new(BLOCK_BYTES);
    return arena;
}

void arena_destroy(struct arena *arena)
{
    if (!arena)
        return;
    g_ptr_array_unref(arena->blocks);
    g_string_chunk_free(arena->texts);
    g_free(arena);
}

void *arena_alloc(struct arena *arena, size_t size)
{
    size = (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    if (size >= arena->left) {
        arena->left = MAX(size, BLOCK_BYTES);
        arena->next = g_malloc(arena->left);
        g_ptr_array_add(arena->blocks, arena->next);
    }

    void *memory = memset(arena->next, 0, size);

    arena->next += size;
    arena->left -= size;
    return memory;
}

void *arena_copy(struct arena *arena, const void *data, size_t size)
{
    return size ? memcpy(arena_alloc(arena, size), data, size) : NULL;
}

char *arena_text(struct arena *arena, const char *text)
{
    return text ? g_string_chunk_insert(arena->texts, text) : NULL;
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return arena_text(arena, text);
}
