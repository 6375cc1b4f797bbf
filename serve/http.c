#include "serve/http.h"

#include <errno.h>
#include <netdb.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "serve/api/libraries.h"
#include "serve/model/locking.h"

#define MOST_CONNECTIONS 64U
#define MOST_BODY_BYTES (32 << 20)
#define MOST_BYTES_IN_ALL (64 << 20)
#define SMALL_BODY_BYTES (256 << 10) /* One of this size is taken however much the others have. */
#define REQUEST_US (10 * G_TIME_SPAN_SECOND)
#define IDLE_US (120 * G_TIME_SPAN_SECOND) /* Longer than Go's client keeps a connection. */

struct http_server {
    struct MHD_Daemon *daemon;
    http_handler_f *handle;
    void *data;
    struct phrase address;
    GMutex lock;
    GHashTable *connections;
    size_t body_bytes;
};

struct connection {
    int socket;
    int64_t until_us;
    bool has_begun;
    GString *body; /* NULL between requests, and once it is too large. */
};

static void set_deadline(struct http_server *server, struct connection *own, int64_t within_us)
{
    LOCK_IN_SCOPE(&server->lock);

    own->until_us = g_get_monotonic_time() + within_us;
}

static void drop_body(struct http_server *server, struct connection *own)
{
    LOCK_IN_SCOPE(&server->lock);

    if (!own->body)
        return;
    server->body_bytes -= own->body->len;
    g_string_free(g_steal_pointer(&own->body), true);
}

static bool add_to_body(struct http_server *server, struct connection *own, const char *bytes,
                        size_t size)
{
    LOCK_IN_SCOPE(&server->lock);
    size_t length = own->body->len + size;

    if (length > MOST_BODY_BYTES ||
        (length > SMALL_BODY_BYTES && server->body_bytes + size > MOST_BYTES_IN_ALL))
        return false;
    server->body_bytes += size;
    g_string_append_len(own->body, bytes, (gssize)size);
    return true;
}

static void on_connection(void *data, struct MHD_Connection *connection, void **context,
                          enum MHD_ConnectionNotificationCode code)
{
    struct http_server *server = data;

    if (code == MHD_CONNECTION_NOTIFY_CLOSED)
        drop_body(server, *context);

    LOCK_IN_SCOPE(&server->lock);

    if (code == MHD_CONNECTION_NOTIFY_CLOSED) {
        g_hash_table_remove(server->connections, *context);
        return;
    }

    struct connection own = {
        libmhd.get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd,
        .until_us = g_get_monotonic_time() + REQUEST_US};

    g_hash_table_add(server->connections, *context = g_memdup2(&own, sizeof own));
}

/* It is called after a request's first line, and gives the context of the request. */
static void *on_first_line(void *server, const char *path G_GNUC_UNUSED,
                           struct MHD_Connection *connection)
{
    struct connection *own =
        libmhd.get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;

    set_deadline(server, own, REQUEST_US);
    own->has_begun = false;
    return own;
}

static void on_completed(void *server, struct MHD_Connection *connection G_GNUC_UNUSED,
                         void **context, enum MHD_RequestTerminationCode code G_GNUC_UNUSED)
{
    if (!*context)
        return;
    drop_body(server, *context);
    set_deadline(server, *context, IDLE_US);
}

static enum MHD_Result respond(const struct http_server *server, struct MHD_Connection *connection,
                               const struct http_request *request)
{
    g_autoptr(GString) body = g_string_new(NULL);
    struct http_reply reply = {MHD_HTTP_OK, "text/plain; charset=utf-8", body};

    server->handle(server->data, request, &reply);

    struct MHD_Response *response =
        libmhd.create_response_from_buffer(body->len, body->str, MHD_RESPMEM_MUST_COPY);

    if (!response)
        return MHD_NO;
    libmhd.add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, reply.type);

    enum MHD_Result result = libmhd.queue_response(connection, reply.status, response);

    libmhd.destroy_response(response);
    return result;
}

/* It is called for the headers, for each piece of the body, and at the end. */
static enum MHD_Result on_request(void *server, struct MHD_Connection *connection, const char *path,
                                  const char *method, const char *version G_GNUC_UNUSED,
                                  const char *bytes, size_t *size, void **context)
{
    struct connection *own = *context;

    if (!own->has_begun) {
        const char *length = libmhd.lookup_connection_value(connection, MHD_HEADER_KIND,
                                                            MHD_HTTP_HEADER_CONTENT_LENGTH);

        own->has_begun = true;
        if (!length || g_ascii_strtoull(length, NULL, 10) <= MOST_BODY_BYTES) {
            own->body = g_string_new(NULL);
            return MHD_YES;
        }
    } else if (*size) {
        if (own->body && !add_to_body(server, own, bytes, *size))
            drop_body(server, own);
        *size = 0;
        return MHD_YES;
    }
    return respond(server, connection, &(struct http_request){method, path, own->body});
}

static struct addrinfo *read_address(const char *address, GError **error)
{
    g_auto(GStrv) parts =
        g_regex_split_simple("^(?|\\[(.*)\\]:|([^:]*):|())(\\d{1,5})\\z", address, G_REGEX_RAW, 0);
    struct addrinfo hints = {.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV,
                             .ai_socktype = SOCK_STREAM};
    struct addrinfo *found = NULL;

    if (g_strv_length(parts) > 2 && g_ascii_strtoull(parts[2], NULL, 10) <= UINT16_MAX &&
        getaddrinfo(*parts[1] && !g_str_equal(parts[1], "localhost") ? parts[1] : "127.0.0.1",
                    parts[2], &hints, &found) == 0)
        return found;
    input_set_error(error, (struct location){0},
                    "--listen is \"%s\"; expected an IP address and a port, such as 127.0.0.1:8888",
                    SHOWN(address));
    return NULL;
}

static int listen_on(const char *address, struct phrase *bound, GError **error)
{
    struct addrinfo *own = read_address(address, error);

    if (!own)
        return -1;

    int listener = socket(own->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    char host[NI_MAXHOST];
    char port[NI_MAXSERV];

    if (listener >= 0 &&
        setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
        bind(listener, own->ai_addr, own->ai_addrlen) == 0 && listen(listener, SOMAXCONN) == 0 &&
        getsockname(listener, own->ai_addr, &own->ai_addrlen) == 0 &&
        getnameinfo(own->ai_addr, own->ai_addrlen, host, sizeof host, port, sizeof port,
                    NI_NUMERICHOST | NI_NUMERICSERV) == 0) {
        *bound = phrase_printf(strchr(host, ':') ? "[%s]:%s" : "%s:%s", host, port);
    } else {
        input_set_error(error, (struct location){0}, "cannot listen on %s: %s", SHOWN(address),
                        g_strerror(errno));
        if (listener >= 0)
            close(listener);
        listener = -1;
    }
    freeaddrinfo(own);
    return listener;
}

struct http_server *http_start(const char *address, http_handler_f *handle, void *data,
                               GError **error)
{
    struct phrase bound;
    int listener = libmhd_load(error) ? listen_on(address, &bound, error) : -1;

    if (listener < 0)
        return NULL;

    struct http_server *server = g_new(struct http_server, 1);

    *server = (struct http_server){.handle = handle,
                                   .data = data,
                                   .address = bound,
                                   .connections = g_hash_table_new_full(NULL, NULL, g_free, NULL)};
    g_mutex_init(&server->lock);
    server->daemon = libmhd.start_daemon(
        MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_THREAD_PER_CONNECTION | MHD_USE_ITC, 0, NULL, NULL,
        on_request, server, MHD_OPTION_LISTEN_SOCKET, listener, MHD_OPTION_CONNECTION_LIMIT,
        MOST_CONNECTIONS, MHD_OPTION_NOTIFY_CONNECTION, on_connection, server,
        MHD_OPTION_URI_LOG_CALLBACK, on_first_line, server, MHD_OPTION_NOTIFY_COMPLETED,
        on_completed, server, MHD_OPTION_END);
    if (server->daemon)
        return server;
    input_set_error(error, (struct location){0}, "cannot serve on %s", bound.text);
    http_stop(server);
    return NULL;
}

void http_stop(struct http_server *server)
{
    if (!server)
        return;
    if (server->daemon)
        libmhd.stop_daemon(server->daemon);
    g_hash_table_unref(server->connections);
    g_mutex_clear(&server->lock);
    g_free(server);
}

const char *http_address(const struct http_server *server)
{
    return server->address.text;
}

/* libmicrohttpd's own time-out starts over with each byte. */
void http_close_overdue(struct http_server *server)
{
    LOCK_IN_SCOPE(&server->lock);
    g_autoptr(GList) connections = g_hash_table_get_keys(server->connections);

    for (const GList *link = connections; link; link = link->next) {
        const struct connection *own = link->data;

        if (g_get_monotonic_time() > own->until_us)
            shutdown(own->socket, SHUT_RDWR);
    }
}
