/* What has been worked out for one node, kept for all that are like it. */
#ifndef TRACES_NODES_MEMO_H
#define TRACES_NODES_MEMO_H

#include "traces/loader.h"

const void *memo_find(const struct loader *loader, const char *key); /* NULL if it is new. */

/* Keep a copy of `size` bytes under the key, and return it. */
const void *memo_keep(struct loader *loader, const char *key, const void *data, size_t size);

/* Append to a key all that a value says. */
void memo_spell(GString *key, const struct value *value);

#endif
