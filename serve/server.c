#include "serve/server.h"

#include "serve/api/watch.h"
#include "serve/books/descriptions.h"
#include "serve/books/intake.h"
#include "serve/extender/allocation.h"
#include "serve/extender/metrics.h"
#include "serve/http.h"
#include "serve/model/excerpt.h"

#define KEEPER_PAUSE_US (20 * G_TIME_SPAN_MILLISECOND)
#define SPARE_DEMANDS 4096

enum {
    HTTP_METHOD_NOT_ALLOWED = 405,
    HTTP_TOO_LARGE = 413,
    HTTP_UNAVAILABLE = 503,
};

struct server {
    struct server_spec spec;
    struct arena *arena;
    struct extender extender;
    struct metrics metrics;
    struct http_server *http;
    GThread *threads[KINDS + 1];
};

static void refuse(struct server *server, struct http_reply *reply, unsigned status,
                   const char *problem)
{
    reply->status = status;
    json_append_text(g_string_append(reply->body, "{\"Error\":"), problem);
    g_string_append_c(reply->body, '}');
    metrics_count_bad_request(&server->metrics);
}

static void answer_call(struct server *server, enum verb verb, const GString *body,
                        struct http_reply *reply)
{
    int64_t start_us = g_get_monotonic_time();
    g_autoptr(Arena) arena = arena_create();
    g_autoptr(GError) error = NULL;
    struct call call;

    reply->type = "application/json";
    if (!body) {
        refuse(server, reply, HTTP_TOO_LARGE,
               "the request is too large; set nodeCacheCapable, so that only names are sent");
    } else if (!call_read(verb, body->str, body->len, arena, &call, &error)) {
        refuse(server, reply, HTTP_BAD_REQUEST, error->message);
    } else {
        struct verdict verdict = verdict_reach(&server->extender, &call, arena);

        answer_write(&call, &verdict.answer, reply->body);
        if (verdict.log)
            server->spec.settings.log(verdict.log);
        metrics_count_answer(&server->metrics, verb, &verdict, g_get_monotonic_time() - start_us);
    }
}

static void answer_health(struct books *books, struct http_reply *reply)
{
    LOCK_IN_SCOPE(&books->lock);
    const char *doubt = books_doubt(books);

    reply->status = doubt ? HTTP_UNAVAILABLE : HTTP_OK;
    g_string_printf(reply->body, "%s\n", doubt ? doubt : "ok");
}

static void handle(void *data, const struct http_request *request, struct http_reply *reply)
{
    struct server *server = data;
    const char *name = request->path + (*request->path == '/');
    bool is_page = g_strv_contains(KEYS("healthz", "metrics"), name);
    enum verb verb = 0;

    while (verb < VERBS && !g_str_equal(name, verb_names[verb]))
        verb++;
    if (verb == VERBS && !is_page) {
        reply->status = HTTP_NOT_FOUND;
        g_string_append(reply->body,
                        "expected /filter, /prioritize, /preempt, /healthz or /metrics\n");
    } else if (!g_strv_contains(is_page ? KEYS("GET", "HEAD") : KEYS("POST"), request->method)) {
        reply->status = HTTP_METHOD_NOT_ALLOWED;
        g_string_printf(reply->body, "expected %s\n", is_page ? "GET" : "POST");
    } else if (!is_page) {
        answer_call(server, verb, request->body, reply);
    } else if (g_str_equal(name, "healthz")) {
        answer_health(server->extender.books, reply);
    } else {
        reply->type = "text/plain; version=0.0.4; charset=utf-8";
        metrics_write(&server->metrics, server->extender.books, reply->body);
    }
}

/* What the model had when it was new. */
struct model_start {
    guint demand_count;
    uint64_t pod_count;
};

/* A model only gains demands, so renewing it bounds the memory. It also tells fgd a newer mix. */
static bool needs_new_model(struct books *books, struct model_start *start)
{
    LOCK_IN_SCOPE(&books->lock);
    const struct ledger *ledger = &books->ledger;

    if (!ledger->model)
        return books->is_listed;

    guint demand_count = demands_count(ledger->model->demands);

    if (!start->demand_count)
        *start = (struct model_start){demand_count + 1, ledger->pod_count};
    return books->change_count > books->modelled_count ||
           demand_count > start->demand_count + SPARE_DEMANDS ||
           (books->settings->policy.placement == mig_builtin_find("fgd") &&
            ledger->pod_count > start->pod_count + MIN(start->pod_count, SPARE_DEMANDS));
}

static gpointer keep_books(gpointer data)
{
    struct server *server = data;
    struct books *books = server->extender.books;
    struct api_client *client =
        server->extender.writer ? api_client_create(&server->spec.api) : NULL;
    struct model_start start = {0};
    int64_t rest_until_us = 0;

    for (; !g_atomic_int_get(&server->spec.api.is_stopping); g_usleep(KEEPER_PAUSE_US)) {
        if (client) {
            allocations_revoke(books, client);
            allocations_wake_pods(books, client);
        }

        int64_t start_us = g_get_monotonic_time();
        g_autoptr(GError) error = NULL;

        if (!needs_new_model(books, &start) || start_us < rest_until_us)
            continue;
        if (!books_rebuild(books, &error))
            SERVE_LOG(books->settings, "%s", error->message);
        start = (struct model_start){0};
        /* However often nodes change, building takes at most a quarter of a processor. */
        rest_until_us = start_us + (error ? SECONDS(10) : 4 * (g_get_monotonic_time() - start_us));
    }
    api_client_destroy(client);
    return NULL;
}

/* The kube policies imitate the allocator that the scheduler has itself. */
static bool chooses_devices(const struct server_spec *spec)
{
    const struct mig_policy *allocation = spec->settings.policy.allocation;

    return !spec->dump && !spec->settings.is_shadow &&
           allocation != mig_builtin_find(STOCK_POLICY) &&
           allocation != mig_builtin_find("kube-scheduler");
}

struct server *server_start(const struct server_spec *given, GError **error)
{
    struct arena *arena = arena_create();
    struct server *server = ARENA_MAKE(arena, struct server, *given, .arena = arena);
    struct server_spec *spec = &server->spec;
    struct books *books = server->extender.books = books_create(&spec->settings);
    bool has_source = spec->dump ? books_read_dump(books, spec->dump, error)
                                 : api_server_settle(&spec->api, arena, error);

    g_mutex_init(&server->extender.writer_lock);
    g_mutex_init(&server->metrics.lock);
    if (has_source && !spec->dump)
        unsettled_open_notes(books->unsettled, spec->api.url);
    if (has_source && chooses_devices(spec))
        server->extender.writer = api_client_create(&spec->api);
    /* It listens before it lists, so that each pod is either in the list or asked about. */
    if (!has_source || !(server->http = http_start(spec->address, handle, server, error))) {
        server_stop(server);
        return NULL;
    }
    SERVE_LOG(&spec->settings, "listening on %s, with %s %s, for %s", http_address(server->http),
              spec->settings.policy.name,
              spec->settings.is_shadow  ? "in shadow mode"
              : server->extender.writer ? "choosing nodes, and devices under DRA"
                                        : "choosing nodes",
              spec->dump ? "the state of a dump" : spec->api.url);
    for (enum kind kind = 0; !spec->dump && kind < KINDS; kind++)
        server->threads[kind] = watch_start(&spec->api, books, kind);
    server->threads[KINDS] = g_thread_new("books", keep_books, server);
    return server;
}

void server_tick(struct server *server)
{
    books_tick(server->extender.books);
    http_close_overdue(server->http);
}

void server_stop(struct server *server)
{
    http_stop(server->http);
    g_atomic_int_set(&server->spec.api.is_stopping, true);
    for (size_t i = 0; i < G_N_ELEMENTS(server->threads); i++)
        if (server->threads[i])
            g_thread_join(server->threads[i]);
    api_client_destroy(server->extender.writer);
    books_destroy(server->extender.books);
    g_mutex_clear(&server->extender.writer_lock);
    g_mutex_clear(&server->metrics.lock);
    arena_destroy(server->arena);
}
