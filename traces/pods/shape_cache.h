/* Most rows of a trace repeat an earlier row's request letter for letter. This remembers the shape
 * that such cells gave, so that they are read once. */
#ifndef TRACES_PODS_SHAPE_CACHE_H
#define TRACES_PODS_SHAPE_CACHE_H

#include "traces/input/table.h"

typedef bool shape_reader_f(struct table *table, void *data, uint32_t *shape, GError **error);

/* `read` must look at no other cells than those of the mask `columns`. */
struct shape_cache *shape_cache_create(uint32_t columns, shape_reader_f *read, void *data);
void shape_cache_destroy(struct shape_cache *cache);

/* The shape of the current row. */
bool shape_cache_read(struct shape_cache *cache, struct table *table, uint32_t *shape,
                      GError **error);

typedef struct shape_cache ShapeCache;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ShapeCache, shape_cache_destroy)

#endif
