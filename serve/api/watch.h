/* Keeps one kind of object in the books current: it lists, watches from there, resumes a watch that
 * breaks, and lists again when the API server no longer has the changes since. */
#ifndef SERVE_API_WATCH_H
#define SERVE_API_WATCH_H

#include "serve/api/client.h"
#include "serve/books/books.h"

/* The thread ends once the server `is_stopping`. */
GThread *watch_start(struct api_server *server, struct books *books, enum kind kind);

#endif
