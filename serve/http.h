/* An HTTP server with limits on the number, size and time of requests. */
#ifndef SERVE_HTTP_H
#define SERVE_HTTP_H

#include "traces/input/message.h"

struct http_request {
    const char *method;
    const char *path;
    const GString *body; /* NULL if it was too large. */
};

struct http_reply {
    unsigned status;
    const char *type;
    GString *body; /* It starts empty. */
};

/* Each connection calls it on a thread of its own. */
typedef void http_handler_f(void *data, const struct http_request *request,
                            struct http_reply *reply);

/* `address` is HOST:PORT, or :PORT or PORT for loopback. The host is an IP address or localhost. */
struct http_server *http_start(const char *address, http_handler_f *handle, void *data,
                               GError **error);
void http_stop(struct http_server *server); /* Accepts NULL. */

const char *http_address(const struct http_server *server); /* With the port that it got. */

/* Call it now and then, to close the connections that have taken too long. */
void http_close_overdue(struct http_server *server);

#endif
