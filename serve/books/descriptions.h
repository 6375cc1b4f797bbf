/* Nodes, ResourceSlices and DeviceClasses in the books, and the models that are built from them. */
#ifndef SERVE_BOOKS_DESCRIPTIONS_H
#define SERVE_BOOKS_DESCRIPTIONS_H

#include "serve/books/books.h"

/* `excerpt` is the object's, and is taken over. NULL if the object is of no use to us. */
struct record *description_take(struct books *books, enum kind kind, const struct value *object,
                                GRefString *excerpt);
void description_remove(struct books *books, enum kind kind, struct description *description);

/* The name and the pool under which a node publishes a device; false if it does not. */
bool device_name_find(const struct books *books, uint32_t node, struct mig_device device,
                      const char **name, const char **pool);

/* Build a model of the descriptions as they are now, and use it. This takes the lock itself, and
 * only briefly. It is for one thread at a time. */
bool books_rebuild(struct books *books, GError **error);

#endif
