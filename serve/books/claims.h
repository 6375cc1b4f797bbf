/* ResourceClaims in the books. A claim holds its GPUs for as long as it is allocated, whoever
 * allocated it and whatever becomes of its pods. */
#ifndef SERVE_BOOKS_CLAIMS_H
#define SERVE_BOOKS_CLAIMS_H

#include "serve/books/books.h"

struct record *claim_take(struct books *books, const struct value *object);
void claim_take_template(struct books *books, const struct value *object);
void claim_remove(struct books *books, struct claim *claim);

/* Hold the devices of an allocation that we are about to write. */
void claim_begin_write(struct books *books, struct claim *claim, const char *node,
                       char *const *devices);

/* The write is known not to have been made. */
void claim_cancel_write(struct books *books, struct claim *claim);

#endif
