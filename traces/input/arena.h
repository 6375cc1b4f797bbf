/* Memory that is freed all at once. */
#ifndef TRACES_INPUT_ARENA_H
#define TRACES_INPUT_ARENA_H

#include <glib.h>

struct arena *arena_create(void);
void arena_destroy(struct arena *arena); /* Accepts NULL. */

void arena_empty(struct arena *arena);        /* Frees all that it has given out. */
size_t arena_size(const struct arena *arena); /* The bytes that it holds. */

void *arena_alloc(struct arena *arena, size_t size);       /* Zeroed, and never NULL. */
void *arena_alloc_lines(struct arena *arena, size_t size); /* The same, at a cache line's start. */
void *arena_copy(struct arena *arena, const void *data, size_t size);
char *arena_text(struct arena *arena, const char *text); /* NULL stays NULL. */
char *arena_text_of(struct arena *arena, const void *bytes, size_t length);
char *arena_printf(struct arena *arena, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* A copy of an array of `count` items, with one more at its end. */
void *arena_append(struct arena *arena, const void *array, size_t count, const void *item,
                   size_t size);

#define ARENA_NEW(arena, type, count) ((type *)arena_alloc(arena, sizeof(type) * (count)))

/* A structure with these initialisers: ARENA_MAKE(arena, struct pod, .name = name). */
#define ARENA_MAKE(arena, type, ...) ((type *)arena_copy(arena, &(type){__VA_ARGS__}, sizeof(type)))

/* Have an object destroyed when the arena is emptied, the last one first. Both return it. */
void *arena_own(struct arena *arena, void *object, GDestroyNotify destroy);
GHashTable *arena_own_table(struct arena *arena, GHashTable *table);

/* Empty containers that the arena owns. The table's keys are texts, and `free_key` may be NULL. */
GHashTable *arena_table(struct arena *arena, GDestroyNotify free_key);
GPtrArray *arena_pointers(struct arena *arena);
GArray *arena_array(struct arena *arena, guint element_size); /* New elements are zeroed. */
GString *arena_string(struct arena *arena);

typedef struct arena Arena;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Arena, arena_destroy)

#endif
