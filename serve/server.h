/* A scheduler extender: the HTTP server, the watches, and the thread that keeps the model current.
 */
#ifndef SERVE_SERVER_H
#define SERVE_SERVER_H

#include "serve/api/client.h"
#include "serve/model/settings.h"
#include "sim/scenario/scenario.h"

struct server_spec {
    struct serve_settings settings;
    const char *address;
    const struct state_files *dump; /* NULL to watch `api`. */
    struct api_server api;
};

/* What the spec points to must outlive the server. */
struct server *server_start(const struct server_spec *given, GError **error);

/* Call it every SERVER_TICK_MS. */
#define SERVER_TICK_MS 100
void server_tick(struct server *server);

void server_stop(struct server *server);

#endif
