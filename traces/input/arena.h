/* Memory that is freed all at once. */
#ifndef TRACES_INPUT_ARENA_H
#define TRACES_INPUT_ARENA_H

#include <glib.h>

struct arena *arena_create(void);
void arena_destroy(struct arena *arena); /* Accepts NULL. */

void arena_empty(struct arena *arena);        /* Frees all that it has given out. */
size_t arena_size(const struct arena *arena); /* The bytes that it holds. */

void *arena_alloc(struct arena *arena, size_t size); /* Zeroed, and never NULL. */
void *arena_copy(struct arena *arena, const void *data, size_t size);
char *arena_text(struct arena *arena, const char *text); /* NULL stays NULL. */
char *arena_text_of(struct arena *arena, const void *bytes, size_t length);
char *arena_printf(struct arena *arena, const char *format, ...) G_GNUC_PRINTF(2, 3);

#define ARENA_NEW(arena, type, count) ((type *)arena_alloc(arena, sizeof(type) * (count)))

typedef struct arena Arena;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Arena, arena_destroy)

#endif
