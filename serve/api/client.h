/* Requests to the API server. They go straight to it, through no proxy and after no redirect. */
#ifndef SERVE_API_CLIENT_H
#define SERVE_API_CLIENT_H

#include "traces/input/value.h"

enum {
    HTTP_OK = 200,
    HTTP_BAD_REQUEST = 400,
    HTTP_FORBIDDEN = 403,
    HTTP_NOT_FOUND = 404,
    HTTP_GONE = 410,
    HTTP_SERVER_ERROR = 500,
    HTTP_GATEWAY_TIMEOUT = 504,
};

#define DRA_PATH "/apis/resource.k8s.io/v1"

struct api_server {
    const char *url;
    const char *token_file; /* It is read for each request, since tokens rotate. May be NULL. */
    const char *ca_file;    /* NULL for the system's authorities. */
    gint is_stopping;       /* Set it atomically to end all requests. */
};

/* Take what is missing from the pod's environment if there is no URL, check it all, and load
 * libcurl. Nothing is contacted. */
bool api_server_settle(struct api_server *server, struct arena *arena, GError **error);

struct api_request {
    const char *path;
    const char *patch; /* A strategic merge patch, or NULL for a GET. */
    int64_t timeout_ms;
    /* For a watch: called once the server has accepted it, and then with each line until it returns
     * false. */
    void (*on_accepted)(void *data);
    bool (*on_line)(void *data, const char *line, size_t size);
    void *data;
};

struct api_reply {
    long status;              /* Of HTTP; 0 if no whole reply came. */
    const struct value *body; /* In the arena. It may be NULL, unless `status` is 200. */
    struct phrase problem;    /* Unless `status` is 200. It never has the token. */
};

/* A client keeps its connection, and is for one thread at a time. */
struct api_client *api_client_create(struct api_server *server);
void api_client_destroy(struct api_client *client); /* Accepts NULL. */

/* A watch that ends in good order has the status 200, and no body. */
struct api_reply api_send(struct api_client *client, const struct api_request *request,
                          struct arena *arena);

#endif
