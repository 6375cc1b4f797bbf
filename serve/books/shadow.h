/* Shadow mode. The policy is asked when the stock scheduler's choice shows, and not when it calls,
 * since only then do the books have all the pods that it placed before. */
#ifndef SERVE_BOOKS_SHADOW_H
#define SERVE_BOOKS_SHADOW_H

#include "serve/books/books.h"

/* Compare and count, before the choice enters the books. `devices` may be NULL. */
void shadow_judge(struct books *books, struct live_pod *pod, const char *node,
                  char *const *devices);

#endif
