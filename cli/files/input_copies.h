/* Temporary copies of input that can be read only once: standard input, a pipe, or what another
 * program prints. They have no name in any folder, so none can be left behind. */
#ifndef CLI_FILES_INPUT_COPIES_H
#define CLI_FILES_INPUT_COPIES_H

#include <glib.h>
#include <stdbool.h>

#include "traces/input/arena.h"

struct input_copies {
    struct arena *arena;
    GHashTable *paths; /* From a name to the path of its copy. */
};

struct input_copies input_copies_create(struct arena *arena);

/* An empty copy under this name. Returns its descriptor, which the arena closes, or -1. */
int input_copies_add(struct input_copies *copies, const char *name, GError **error);

/* Copy those of the files that need it. "-" is standard input, and is renamed to say so. `names`
 * may be NULL. */
bool input_copies_take(struct input_copies *copies, char **names, GError **error);

#endif
