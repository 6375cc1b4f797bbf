/* How objects enter the books, from the API server or a dump, and how time passes in them. These
 * functions take the lock themselves. */
#ifndef SERVE_BOOKS_INTAKE_H
#define SERVE_BOOKS_INTAKE_H

#include "serve/books/books.h"
#include "sim/scenario/scenario.h"

void books_take(struct books *books, enum kind kind, const struct value *object, bool is_deleted);

/* What was known before a list and is not in it has been deleted. */
void books_begin_list(struct books *books, enum kind kind);
void books_end_list(struct books *books, enum kind kind);

/* Returns whether that is a change. */
bool books_set_feed(struct books *books, enum kind kind, enum feed feed);

/* Fill the books from the files that `migsim status` takes, and build the model. */
bool books_read_dump(struct books *books, const struct state_files *files, GError **error);

/* Drop the bookings that have come to nothing. Call it several times a second. */
void books_tick(struct books *books);

#endif
