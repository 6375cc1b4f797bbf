#include "serve/extender/devices.h"

#include "serve/books/claims.h"
#include "serve/books/pods.h"
#include "serve/books/rivals.h"
#include "serve/extender/allocation.h"

#define WRITE_US (700 * G_TIME_SPAN_MILLISECOND) /* From the start of the call. */
#define MOST_WRITES 3                            /* For one pod. */
#define IS_WRITTEN "migsim has allocated its devices, and it is tried again"

const char *devices_obstacle(struct hearing *hearing, const char *node, bool *is_brief)
{
    if (!hearing->demand->is_allocatable)
        return "migsim allocates only claims that are exactly for GPUs or instances";
    if (hearing->pod->write_count >= MOST_WRITES)
        return "its allocation has been undone too often";
    if (hearing->start_us < hearing->books->no_writes_us)
        return "writes are paused";

    const struct live_pod *rival = rival_of_other_scheduler(hearing->books);

    if (rival)
        return arena_printf(hearing->arena, "the scheduler %s may be allocating for %s",
                            SHOWN(rival->scheduler), SHOWN(rival->name));
    rival = rival_on_node(hearing->books, hearing->pod, node);
    *is_brief = rival && hearing->start_us < rival->sent_us + SECONDS(2);
    return rival ? arena_printf(hearing->arena, "it may be allocating for %s", SHOWN(rival->name))
                 : NULL;
}

static bool watch_shows(const struct books *books, const struct allocation *first)
{
    for (; first; first = first->next) {
        const struct claim *claim = books_claim(books, first->claim);

        if (claim && claim->written_us && !claim->is_allocated)
            return false;
    }
    return true;
}

/* The scheduler starts on no other pod until we answer. So if we wait for our own watch, it will
 * most likely know of the write by then, even if we should die at once. */
static bool write_without_lock(struct hearing *hearing, const struct allocation *first,
                               struct phrase *problem)
{
    struct extender *extender = hearing->extender;
    struct books *books = hearing->books;
    const char *uid = arena_text(hearing->arena, hearing->pod->record.key);
    int64_t until_us = hearing->start_us + WRITE_US;

    g_mutex_unlock(&books->lock);
    g_mutex_lock(&extender->writer_lock);

    bool is_written = allocations_write(books, extender->writer, first, uid, until_us, problem);

    g_mutex_unlock(&extender->writer_lock);
    g_mutex_lock(&books->lock);
    while (!watch_shows(books, first) && g_get_monotonic_time() < until_us)
        g_cond_wait_until(&books->changed, &books->lock, until_us);
    hearing->pod = live_pod_of_call(books, hearing->call->pod);
    hearing->demand = NULL;
    hearing->verdict.has_written = true;
    return is_written;
}

static const char *list_devices(const struct allocation *first, struct arena *arena)
{
    GString *text = arena_string(arena);

    for (; first; first = first->next)
        for (char **name = first->devices; *name; name++)
            g_string_append_printf(text, "%s%s", text->len ? ", " : "", *name);
    return text->str;
}

bool devices_write(struct hearing *hearing, const struct mig_decision *decision, const char *choice)
{
    struct books *books = hearing->books;
    const struct allocation *first =
        allocations_plan(books, hearing->pod, decision, hearing->arena);
    struct phrase problem;

    if (!first)
        return false;
    live_pod_book(books, hearing->pod, decision);
    ledger_record(&books->ledger, hearing->pod->holding, HOLDING_HANDED_OVER);
    hearing->pod->write_count++;

    const char *node = arena_text(hearing->arena, hearing->pod->holding->node);

    unsettled_note(books->unsettled, node);
    for (const struct allocation *own = first; own; own = own->next)
        claim_begin_write(books, books_claim(books, own->claim), node, own->devices);

    bool is_written = write_without_lock(hearing, first, &problem);
    const struct claim *claim = books_claim(books, first->claim);

    if (hearing->pod->node) /* The scheduler did not wait for us. */
        return hearing_leave(hearing, OUTCOME_UNTOUCHED);
    if (is_written) {
        hearing->pod->sent_us = hearing->pod->refused_us = 0;
        hearing_refuse(hearing, IS_WRITTEN);
        hearing->verdict.outcome = OUTCOME_WRITTEN;
        hearing->verdict.answer.is_final = true;
        hearing->verdict.log =
            arena_printf(hearing->arena, "%s: %s, and allocates %s", SHOWN(hearing->pod->name),
                         choice, list_devices(first, hearing->arena));
        return true;
    }
    if (hearing_node_has_unseen(hearing, node))
        return hearing_pass(hearing, FORMATTED("its allocation was not written: %s", problem.text));
    if (claim && !claim->holding)
        live_pod_book_again(books, hearing->pod);
    return hearing_send(hearing, node, OUTCOME_CHOSEN,
                        FORMATTED("%s. The scheduler picks the devices, since the allocation was "
                                  "not written: %s",
                                  choice, problem.text));
}

const char *devices_written_node(const struct hearing *hearing)
{
    const char *node = NULL;

    for (char **key = hearing->pod->claims; *key; key++) {
        const struct claim *claim = books_claim(hearing->books, *key);

        if (!claim || !claim->written_us)
            return NULL;
        node = claim->holding->node;
    }
    return node;
}

/* This is the last chance to keep the pod from a device that somebody else has given away too. */
bool devices_confirm(struct hearing *hearing, const char *node)
{
    struct books *books = hearing->books;
    const struct call *call = hearing->call;
    const struct live_pod *pod = hearing->pod;

    if (!live_pod_is_allocated(books, pod))
        return !hearing->may_wait &&
               hearing_pass(hearing, "the watch does not show its allocation");
    if (model_has_clash(hearing->model, node) || rival_of_other_scheduler(books)) {
        for (char **key = pod->claims; *key; key++)
            books_claim(books, *key)->revoke_us = hearing->start_us;
        return hearing_defer(
            hearing, "migsim takes back its devices, which another scheduler may have given away");
    }
    if (call->count == 1 && g_str_equal(*call->names, node))
        return hearing_send(hearing, node, OUTCOME_CONFIRMED, NULL);
    /* The scheduler has not seen the allocation yet, or has cleared it. */
    return pod->refused_us && hearing_is_patient(hearing)
               ? hearing_defer(hearing, IS_WRITTEN)
               : hearing_pass(hearing, "the scheduler does not see its allocation");
}
