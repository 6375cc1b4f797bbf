#include "serve/api/watch.h"

#include "serve/books/intake.h"
#include "traces/input/objects.h"

#define WATCH_SECONDS 300
#define LIST_TIMEOUT_MS 60000
#define SHORTEST_PAUSE_MS 100
#define HURRIED_PAUSE_MS 200
#define LONGEST_PAUSE_MS 2000
#define ABSENT_PAUSE_MS 30000

static const struct {
    const char *name;
    const char *path; /* It ends where a parameter may follow. */
    int page;
} resources[KINDS] = {
    [KIND_NODE] = {"nodes", "/api/v1/nodes?", 200},
    [KIND_POD] = {"pods",
                  "/api/v1/pods?fieldSelector=status.phase!%3DSucceeded,status.phase!%3DFailed&",
                  500},
    [KIND_SLICE] = {"resourceslices", DRA_PATH "/resourceslices?", 50},
    [KIND_CLASS] = {"deviceclasses", DRA_PATH "/deviceclasses?", 500},
    [KIND_CLAIM] = {"resourceclaims", DRA_PATH "/resourceclaims?", 500},
};

struct watch {
    struct api_server *server;
    struct books *books;
    enum kind kind;
    struct api_client *client;
    struct arena *arena;
    char *version;         /* Up to which the books are current; NULL if a list is needed. */
    struct phrase problem; /* The last that was logged, or empty. */
};

static void set_version(struct watch *watch, const struct value *object)
{
    const char *version = value_text(value_get(object, "metadata"), "resourceVersion", "");

    g_free(watch->version);
    watch->version = *version ? g_uri_escape_string(version, NULL, false) : NULL;
}

static struct api_reply list(struct watch *watch)
{
    g_autofree char *next = g_strdup("");
    struct api_reply reply;

    books_begin_list(watch->books, watch->kind);
    do {
        g_autofree char *path =
            g_strdup_printf("%slimit=%d%s%s", resources[watch->kind].path,
                            resources[watch->kind].page, *next ? "&continue=" : "", next);

        arena_empty(watch->arena);
        reply = api_send(watch->client, &(struct api_request){path, .timeout_ms = LIST_TIMEOUT_MS},
                         watch->arena);
        if (reply.status != HTTP_OK)
            return reply;
        FOR_EACH_CHILD(object, value_get(reply.body, "items"))
            books_take(watch->books, watch->kind, object, false);
        g_free(next);
        next = g_uri_escape_string(value_text(value_get(reply.body, "metadata"), "continue", ""),
                                   NULL, false);
    } while (*next);
    set_version(watch, reply.body);
    if (!watch->version)
        return (struct api_reply){.problem = {"the reply is no list of Kubernetes"}};
    books_end_list(watch->books, watch->kind);
    return reply;
}

static void on_accepted(void *data)
{
    struct watch *watch = data;

    books_set_feed(watch->books, watch->kind, FEED_CURRENT);
    if (*watch->problem.text)
        SERVE_LOG(watch->books->settings, "watching %s again", resources[watch->kind].name);
    *watch->problem.text = '\0';
}

/* After an event of the type ERROR, or one that cannot be read, only a list can be trusted. */
static bool on_line(void *data, const char *line, size_t size)
{
    struct watch *watch = data;

    arena_empty(watch->arena);

    const struct value *event = json_from_text(line, size, "an event", watch->arena, NULL);
    const char *type = value_text(event, "type", "");
    const struct value *object = value_get(event, "object");
    bool is_change = object && g_strv_contains(KEYS("ADDED", "MODIFIED", "DELETED"), type);

    if (is_change)
        books_take(watch->books, watch->kind, object, g_str_equal(type, "DELETED"));
    set_version(watch, is_change || g_str_equal(type, "BOOKMARK") ? object : NULL);
    return watch->version != NULL;
}

static struct api_reply follow(struct watch *watch)
{
    g_autofree char *path = g_strdup_printf(
        "%swatch=true&allowWatchBookmarks=true&timeoutSeconds=%d&resourceVersion=%s",
        resources[watch->kind].path, WATCH_SECONDS, watch->version);
    struct api_reply reply =
        api_send(watch->client,
                 &(struct api_request){path, NULL, (WATCH_SECONDS + 30) * INT64_C(1000),
                                       on_accepted, on_line, watch},
                 watch->arena);

    /* The second is the answer to a version from the future, as after etcd has been restored. */
    if (reply.status == HTTP_GONE || reply.status == HTTP_GATEWAY_TIMEOUT)
        set_version(watch, NULL);
    if (reply.status == HTTP_OK && !watch->version)
        return (struct api_reply){.problem = {"the watch has expired, so they are listed again"}};
    return reply;
}

/* A pod that waits for the watch cuts the pause short. */
static void pause_for(const struct watch *watch, int64_t pause_ms)
{
    gint hurry_count = g_atomic_int_get(&watch->books->hurry_count);

    for (int64_t past_ms = 0; past_ms < pause_ms; past_ms += 50) {
        if (g_atomic_int_get(&watch->server->is_stopping) ||
            (past_ms >= HURRIED_PAUSE_MS &&
             g_atomic_int_get(&watch->books->hurry_count) != hurry_count))
            return;
        g_usleep(50 * G_TIME_SPAN_MILLISECOND);
    }
}

/* Returns whether the kind is one of DRA that this cluster does not let us have. */
static bool note_failure(struct watch *watch, const struct api_reply *reply)
{
    bool is_absent = watch->kind >= KIND_SLICE &&
                     (reply->status == HTTP_FORBIDDEN || reply->status == HTTP_NOT_FOUND);
    bool is_news = books_set_feed(watch->books, watch->kind, is_absent ? FEED_ABSENT : FEED_BROKEN);

    if ((is_news || !*watch->problem.text) && !g_atomic_int_get(&watch->server->is_stopping))
        SERVE_LOG(watch->books->settings, "cannot watch %s%s: %s", resources[watch->kind].name,
                  is_absent ? ", so pods with claims are left to the stock scheduler" : "",
                  reply->problem.text);
    watch->problem = reply->problem;
    return is_absent;
}

static gpointer run(gpointer data)
{
    g_autofree struct watch *watch = data;
    int64_t pause_ms = SHORTEST_PAUSE_MS;

    watch->client = api_client_create(watch->server);
    watch->arena = arena_create();
    while (!g_atomic_int_get(&watch->server->is_stopping)) {
        int64_t start_us = g_get_monotonic_time();
        struct api_reply reply =
            watch->version ? (struct api_reply){.status = HTTP_OK} : list(watch);

        if (reply.status == HTTP_OK)
            reply = follow(watch);
        arena_empty(watch->arena);

        bool has_lasted = g_get_monotonic_time() > start_us + SECONDS(10);

        pause_ms = has_lasted ? SHORTEST_PAUSE_MS : pause_ms;
        if (reply.status == HTTP_OK && has_lasted)
            continue;
        if (reply.status == HTTP_OK)
            reply.problem = (struct phrase){"the API server ended the watch"};

        /* An API server that is starting forbids all for a moment, so the pause grows slowly. */
        int64_t longest_ms = note_failure(watch, &reply) ? ABSENT_PAUSE_MS : LONGEST_PAUSE_MS;

        pause_ms = MIN(pause_ms, longest_ms);
        pause_for(watch, pause_ms);
        pause_ms *= 2;
    }
    api_client_destroy(watch->client);
    arena_destroy(watch->arena);
    g_free(watch->version);
    return NULL;
}

GThread *watch_start(struct api_server *server, struct books *books, enum kind kind)
{
    struct watch *watch = g_new0(struct watch, 1);

    *watch = (struct watch){server, books, .kind = kind};
    return g_thread_new(resources[kind].name, run, watch);
}
