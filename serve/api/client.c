#include "serve/api/client.h"

#include <string.h>

#include "serve/api/libraries.h"
#include "traces/input/objects.h"

#define ACCOUNT_FOLDER "/var/run/secrets/kubernetes.io/serviceaccount/"
#define MOST_BODY_BYTES ((size_t)64 << 20)
#define CONNECT_TIMEOUT_MS 5000L
#define POLL_MS 50

struct api_client {
    struct api_server *server;
    CURLM *multi; /* It has the connection. */
};

struct transfer {
    const struct api_request *request;
    CURL *easy;
    GString *body;
    bool is_accepted; /* It is a watch that has begun. */
    bool is_ended;    /* By its reader. */
};

static bool matches(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0);
}

static char *read_token(const char *path, GError **error)
{
    g_autofree char *token = NULL;

    if (!g_file_get_contents(path, &token, NULL, error))
        return NULL;
    if (matches("^[!-~]+$", g_strstrip(token)))
        return g_steal_pointer(&token);
    input_set_error(error, (struct location){path, 0},
                    "this is no token; expected one line without spaces");
    return NULL;
}

static bool take_from_environment(struct api_server *server, struct arena *arena, GError **error)
{
    const char *host = g_getenv("KUBERNETES_SERVICE_HOST");
    const char *port = g_getenv("KUBERNETES_SERVICE_PORT");

    if (!host || !*host || !port || !*port)
        return INPUT_FAIL(error, (struct location){0},
                          "there is no cluster to serve, since this is no pod of one. Give "
                          "--api-server URL, such as that of \"kubectl proxy\", or --state FILE");
    server->url =
        arena_printf(arena, strchr(host, ':') ? "https://[%s]:%s" : "https://%s:%s", host, port);
    server->token_file = server->token_file ? server->token_file : ACCOUNT_FOLDER "token";
    server->ca_file = server->ca_file ? server->ca_file : ACCOUNT_FOLDER "ca.crt";
    return true;
}

bool api_server_settle(struct api_server *server, struct arena *arena, GError **error)
{
    if (!server->url && !take_from_environment(server, arena, error))
        return false;

    char *url = arena_text(arena, server->url);
    g_autofree char *token = NULL;
    g_autofree char *authorities = NULL;

    server->url = url;
    while (g_str_has_suffix(url, "/"))
        url[strlen(url) - 1] = '\0';
    /* The URL is not shown, since it might have a password. */
    if (!matches("^https?://[-\\w.:\\[\\]]+(/[-\\w./~%]*)?$", url))
        return INPUT_FAIL(error, (struct location){0},
                          "the API server's URL is not of the form https://HOST[:PORT][/PATH]");
    if (!matches(
            "^https:|^http://"
            "(localhost|127(\\.(25[0-5]|2[0-4]\\d|1\\d\\d|[1-9]?\\d)){3}|\\[::1\\])(:\\d+)?(/|$)",
            url))
        return INPUT_FAIL(error, (struct location){0},
                          "%s could not be verified; use https, or http only on loopback, as with "
                          "\"kubectl proxy\"",
                          SHOWN(url));
    token = server->token_file ? read_token(server->token_file, error) : NULL;
    if (server->token_file && !token)
        return false;
    return (!server->ca_file || g_file_get_contents(server->ca_file, &authorities, NULL, error)) &&
           libcurl_load(error);
}

struct api_client *api_client_create(struct api_server *server)
{
    struct api_client *client = g_new(struct api_client, 1);

    *client = (struct api_client){server, libcurl.multi_init()};
    if (!client->multi)
        g_error("out of memory");
    return client;
}

void api_client_destroy(struct api_client *client)
{
    if (client)
        libcurl.multi_cleanup(client->multi);
    g_free(client);
}

static long status_of(const struct transfer *transfer)
{
    long status = 0;

    libcurl.easy_getinfo(transfer->easy, CURLINFO_RESPONSE_CODE, &status);
    return status;
}

static size_t on_header(char *bytes G_GNUC_UNUSED, size_t one G_GNUC_UNUSED, size_t size,
                        void *data)
{
    struct transfer *transfer = data;

    if (transfer->request->on_line && !transfer->is_accepted && status_of(transfer) == HTTP_OK) {
        transfer->is_accepted = true;
        transfer->request->on_accepted(transfer->request->data);
    }
    return size;
}

static size_t on_body(char *bytes, size_t one G_GNUC_UNUSED, size_t size, void *data)
{
    struct transfer *transfer = data;
    const struct api_request *request = transfer->request;
    GString *body = transfer->body;
    size_t searched = body->len;
    size_t start = 0;

    if (body->len + size > MOST_BODY_BYTES)
        return 0;
    g_string_append_len(body, bytes, (gssize)size);
    for (const char *end; transfer->is_accepted && !transfer->is_ended &&
                          (end = memchr(body->str + searched, '\n', body->len - searched));
         start = searched) {
        searched = (size_t)(end - body->str) + 1;
        transfer->is_ended = !request->on_line(request->data, body->str + start, searched - start);
    }
    g_string_erase(body, 0, (gssize)start);
    return transfer->is_ended ? 0 : size;
}

static void set_options(const struct api_server *server, struct transfer *transfer,
                        struct curl_slist *headers, char *problem)
{
    const struct api_request *request = transfer->request;
    g_autofree char *url = g_strconcat(server->url, request->path, NULL);
    CURL *easy = transfer->easy;

    libcurl.easy_setopt(easy, CURLOPT_URL, url);
    libcurl.easy_setopt(easy, CURLOPT_PROXY, "");
    libcurl.easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    libcurl.easy_setopt(easy, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    libcurl.easy_setopt(easy, CURLOPT_USERAGENT, "migsim");
    libcurl.easy_setopt(easy, CURLOPT_HTTPHEADER, headers);
    libcurl.easy_setopt(easy, CURLOPT_SSL_VERIFYPEER, 1L);
    libcurl.easy_setopt(easy, CURLOPT_SSL_VERIFYHOST, 2L);
    if (server->ca_file) {
        libcurl.easy_setopt(easy, CURLOPT_CAINFO, server->ca_file);
        libcurl.easy_setopt(easy, CURLOPT_CAPATH, NULL);
    }
    libcurl.easy_setopt(easy, CURLOPT_CONNECTTIMEOUT_MS, CONNECT_TIMEOUT_MS);
    libcurl.easy_setopt(easy, CURLOPT_TIMEOUT_MS, (long)MAX(request->timeout_ms, 1));
    /* A watch is silent while nothing happens, so only probes can show that it is dead. */
    libcurl.easy_setopt(easy, CURLOPT_TCP_KEEPALIVE, 1L);
    libcurl.easy_setopt(easy, CURLOPT_TCP_KEEPIDLE, 5L);
    libcurl.easy_setopt(easy, CURLOPT_TCP_KEEPINTVL, 1L);
    libcurl.easy_setopt(easy, CURLOPT_ERRORBUFFER, problem);
    libcurl.easy_setopt(easy, CURLOPT_HEADERFUNCTION, on_header);
    libcurl.easy_setopt(easy, CURLOPT_HEADERDATA, transfer);
    libcurl.easy_setopt(easy, CURLOPT_WRITEFUNCTION, on_body);
    libcurl.easy_setopt(easy, CURLOPT_WRITEDATA, transfer);
    if (request->patch) {
        libcurl.easy_setopt(easy, CURLOPT_CUSTOMREQUEST, "PATCH");
        libcurl.easy_setopt(easy, CURLOPT_POSTFIELDS, request->patch);
    }
}

static CURLcode perform(struct api_client *client, CURL *easy)
{
    int running = 0;

    libcurl.multi_add_handle(client->multi, easy);
    while (libcurl.multi_perform(client->multi, &running) == CURLM_OK && running &&
           !g_atomic_int_get(&client->server->is_stopping))
        libcurl.multi_poll(client->multi, NULL, 0, POLL_MS, NULL);

    const CURLMsg *message = libcurl.multi_info_read(client->multi, &running);
    CURLcode code = message ? message->data.result : CURLE_ABORTED_BY_CALLBACK;

    libcurl.multi_remove_handle(client->multi, easy);
    return code;
}

static struct api_reply read_reply(const struct transfer *transfer, const char *token,
                                   struct arena *arena)
{
    struct api_reply reply = {.status = status_of(transfer)};

    if (transfer->is_accepted)
        return reply;
    reply.body = json_from_text(transfer->body->str, transfer->body->len, "a reply", arena, NULL);
    if (reply.status == HTTP_OK && !reply.body)
        return (struct api_reply){.problem = {"the reply is not JSON"}};

    g_autoptr(GString) message = g_string_new(value_text(reply.body, "message", ""));

    if (token) /* A proxy's message may repeat the request. */
        g_string_replace(message, token, "(the token)", 0);
    reply.problem = phrase_printf("status %ld %.300s", reply.status, message->str);
    return reply;
}

struct api_reply api_send(struct api_client *client, const struct api_request *request,
                          struct arena *arena)
{
    const char *token_file = client->server->token_file;
    g_autoptr(GError) error = NULL;
    g_autofree char *token = token_file ? read_token(token_file, &error) : NULL;

    if (error)
        return (struct api_reply){.problem = phrase_printf("%s", error->message)};

    g_autofree char *credentials =
        token ? g_strconcat("Authorization: Bearer ", token, NULL) : NULL;
    g_autoptr(GString) body = g_string_new(NULL);
    struct transfer transfer = {request, libcurl.easy_init(), .body = body};
    struct curl_slist *headers = libcurl.slist_append(NULL, "Accept: application/json");
    char problem[CURL_ERROR_SIZE] = "";

    if (!transfer.easy || !headers)
        g_error("out of memory");
    if (credentials)
        libcurl.slist_append(headers, credentials);
    if (request->patch)
        libcurl.slist_append(headers, "Content-Type: application/strategic-merge-patch+json");
    set_options(client->server, &transfer, headers, problem);

    CURLcode code = perform(client, transfer.easy);
    struct api_reply reply = {
        .problem = phrase_printf("%s", *problem ? problem : libcurl.easy_strerror(code))};

    if (code == CURLE_OK || transfer.is_ended)
        reply = read_reply(&transfer, token, arena);
    libcurl.easy_cleanup(transfer.easy);
    libcurl.slist_free_all(headers);
    return reply;
}
