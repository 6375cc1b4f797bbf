#include "traces/input/arena.h"

#include <string.h>

#define BLOCK_BYTES 65536
#define ALIGNMENT 8

struct arena {
    GPtrArray *blocks;

    char *next;
    size_t left;
    size_t size;
};

struct arena *arena_create(void)
{
    struct arena *arena = g_new0(struct arena, 1);

    arena->blocks = g_ptr_array_new_with_free_func(g_free);

    return arena;
}

void arena_destroy(struct arena *arena)
{
    if (!arena)
        return;
    g_ptr_array_unref(arena->blocks);

    g_free(arena);
}

void arena_empty(struct arena *arena)
{
    g_ptr_array_set_size(arena->blocks, 0);
    arena->left = 0;
    arena->size = 0;
}

size_t arena_size(const struct arena *arena)
{
    return arena->size;
}

/* Aligned memory comes from the front of a block, and text from its back. */
static void make_room(struct arena *arena, size_t size)
{
    if (size < arena->left)
        return;
    arena->left = MAX(size, BLOCK_BYTES);
    arena->size += arena->left;
    arena->next = g_malloc(arena->left);
    g_ptr_array_add(arena->blocks, arena->next);
}

void *arena_alloc(struct arena *arena, size_t size)
{
    size = (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    make_room(arena, size);

    void *memory = memset(arena->next, 0, size);

    arena->next += size;
    arena->left -= size;
    return memory;
}

void *arena_copy(struct arena *arena, const void *data, size_t size)
{
    return size ? memcpy(arena_alloc(arena, size), data, size) : NULL;
}

char *arena_text_of(struct arena *arena, const void *bytes, size_t length)
{
    make_room(arena, length + 1);
    arena->left -= length + 1;
    arena->next[arena->left + length] = '\0';
    return memcpy(arena->next + arena->left, bytes, length);
}

char *arena_text(struct arena *arena, const char *text)
{
    return text ? arena_text_of(arena, text, strlen(text)) : NULL;
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return arena_text(arena, text);
}
