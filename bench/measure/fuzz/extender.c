#include "bench/measure/fuzz/extender.h"

#include <string.h>

#include "serve/books/descriptions.h"
#include "serve/books/intake.h"
#include "serve/extender/verdict.h"
#include "traces/input/objects.h"

#define A30 "productName: {string: NVIDIA A30}"

static const struct {
    enum kind kind;
    const char *text;
} objects[] = {
    {KIND_NODE, "{metadata: {name: a, labels: {nvidia.com/gpu.product: Tesla-T4}}, "
                "status: {allocatable: {cpu: 8, memory: 64Gi, pods: 9, nvidia.com/gpu: 2}}}"},
    {KIND_NODE, "{metadata: {name: b}, status: {allocatable: {cpu: 8, memory: 64Gi, pods: 9}}}"},
    {KIND_SLICE, "{metadata: {name: b}, spec: {driver: gpu.nvidia.com, nodeName: b, devices: "
                 "[{name: gpu-0, attributes: {type: {string: gpu}, " A30 "}}]}}"},
    {KIND_CLAIM, "{metadata: {name: c}, spec: {devices: {requests: "
                 "[{name: r, exactly: {deviceClassName: gpu.nvidia.com}}]}}}"},
};

static void drop_line(const char *line G_GNUC_UNUSED)
{
}

static struct books *create_books(const struct serve_settings *settings, struct arena *arena)
{
    struct books *books = books_create(settings);

    books->is_dump = true;
    for (size_t i = 0; i < G_N_ELEMENTS(objects); i++)
        books_take(
            books, objects[i].kind,
            document_from_text(objects[i].text, "an object", (struct location){0}, arena, NULL),
            false);
    for (enum kind kind = 0; kind < KINDS; kind++)
        books_set_feed(books, kind, FEED_CURRENT);
    g_assert(books_rebuild(books, NULL) && books->ledger.model->node_count == 2);
    return books;
}

/* The answer is JSON, and a pod that we do not decide on keeps every node. */
static void check_answer(struct extender *extender, const struct call *call, struct arena *arena)
{
    struct verdict verdict = verdict_reach(extender, call, arena);
    GString *answer = arena_string(arena);

    answer_write(call, &verdict.answer, answer);
    g_assert(json_from_text(answer->str, answer->len, "the answer", arena, NULL));
    for (size_t i = 0; call->verb == VERB_FILTER && i < call->count; i++)
        g_assert(verdict.answer.kept[i] || verdict.outcome == OUTCOME_CHOSEN ||
                 verdict.outcome == OUTCOME_REFUSED);
}

bool fuzz_extender(const char *text)
{
    const struct mig_policy *policy = mig_builtin_find("best-fit");
    struct serve_settings settings = {{"best-fit", policy, policy, {0}}, .log = drop_line};
    g_autoptr(Arena) arena = arena_create();
    struct extender extender = {0};

    for (enum verb verb = 0; verb < VERBS; verb++) {
        g_autoptr(GError) error = NULL;
        struct call call;

        if (!call_read(verb, text, strlen(text), arena, &call, &error)) {
            g_assert(*error->message && g_utf8_validate(error->message, -1, NULL));
            continue;
        }
        if (!extender.books)
            extender.books = create_books(&settings, arena);
        check_answer(&extender, &call, arena);
    }
    if (!extender.books)
        return false;
    g_assert(books_rebuild(extender.books, NULL));
    books_destroy(extender.books);
    return true;
}
