#include "serve/extender/hearing.h"

#include "serve/books/pods.h"
#include "serve/books/rivals.h"
#include "serve/extender/guard.h"

#define PATIENCE_US SECONDS(10)
#define WAKE_US SECONDS(3)

static bool conclude(struct hearing *hearing, enum outcome outcome, const char *reason)
{
    struct live_pod *pod = hearing->pod;

    hearing->verdict.outcome = outcome;
    if (reason)
        hearing->verdict.log = arena_printf(hearing->arena, "%s: %s", SHOWN(pod->name), reason);
    pod->was_passed = outcome == OUTCOME_PASSED;
    pod->wake_us = 0;
    pod->withheld_us = outcome == OUTCOME_REFUSED ? pod->withheld_us : 0;
    if (outcome != OUTCOME_REFUSED || !pod->refused_us)
        pod->refused_us = outcome == OUTCOME_REFUSED ? hearing->start_us : 0;
    return true;
}

/* With NULL, every node. A score for all is a score for none. */
static void keep(struct hearing *hearing, const char *node)
{
    const struct call *call = hearing->call;

    for (size_t i = 0; i < call->count; i++)
        hearing->verdict.answer.kept[i] =
            node ? g_str_equal(call->names[i], node) : call->verb == VERB_FILTER;
}

bool hearing_send(struct hearing *hearing, const char *node, enum outcome outcome,
                  const char *reason)
{
    keep(hearing, node);
    unsettled_note(hearing->books->unsettled, node);
    live_pod_send(hearing->pod, hearing->call->verb == VERB_FILTER ? node : NULL);
    return conclude(hearing, outcome, reason);
}

bool hearing_leave(struct hearing *hearing, enum outcome outcome)
{
    keep(hearing, NULL);
    return conclude(hearing, outcome, NULL);
}

bool hearing_refuse(struct hearing *hearing, const char *reason)
{
    hearing->verdict.answer.refusal = arena_text(hearing->arena, reason);
    return conclude(hearing, OUTCOME_REFUSED, FORMATTED("waits: %s", reason));
}

/* The scheduler tries a refused pod again only after some change, and the last may have come. */
bool hearing_defer(struct hearing *hearing, const char *reason)
{
    hearing_refuse(hearing, reason);
    hearing->verdict.answer.is_final = true;
    hearing->pod->wake_us = hearing->start_us + WAKE_US;
    g_hash_table_add(hearing->books->deferred_pods, hearing->pod);
    return true;
}

static const char *only_kept_node(const struct hearing *hearing)
{
    const char *node = NULL;
    size_t count = 0;

    for (size_t i = 0; i < hearing->call->count; i++)
        if (hearing->verdict.answer.kept[i] && !count++)
            node = hearing->call->names[i];
    return count == 1 ? node : NULL;
}

bool hearing_pass(struct hearing *hearing, const char *reason)
{
    live_pod_unbook(hearing->books, hearing->pod);
    keep(hearing, NULL);

    struct offer offer = {hearing->books,  hearing->call,     hearing->pod,
                          hearing->demand, hearing->start_us, hearing->verdict.answer.kept};
    const char *obstacle = hearing->call->verb == VERB_FILTER ? guard_nodes(&offer) : NULL;

    if (obstacle && hearing->may_hold && !hearing->verdict.has_written) {
        g_atomic_int_inc(&hearing->books->hurry_count);
        return false;
    }
    if (obstacle)
        return hearing_defer(hearing, obstacle);
    live_pod_send(hearing->pod, only_kept_node(hearing));
    return conclude(hearing, OUTCOME_PASSED, FORMATTED("left to the stock scheduler: %s", reason));
}

bool hearing_is_patient(const struct hearing *hearing)
{
    return !hearing->pod->refused_us || hearing->start_us < hearing->pod->refused_us + PATIENCE_US;
}

bool hearing_node_has_unseen(const struct hearing *hearing, const char *node)
{
    g_autoptr(GHashTable) unseen = nodes_with_unseen_allocations(hearing->books, hearing->pod);

    return g_hash_table_contains(unseen, node);
}
