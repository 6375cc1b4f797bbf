#include "serve/extender/verdict.h"

#include "serve/books/pods.h"
#include "serve/books/rivals.h"
#include "serve/extender/devices.h"
#include "serve/extender/guard.h"
#include "serve/model/excerpt.h"
#include "traces/loader/inventory.h"

/* The scheduler's watch may be ahead of ours. It is worth so long to let ours catch up. */
#define CATCH_UP_US (100 * G_TIME_SPAN_MILLISECOND)
/* And so long before a refusal, since the scheduler may not try that pod again for minutes. */
#define HOLD_US (500 * G_TIME_SPAN_MILLISECOND)

static void find_open_nodes(struct hearing *hearing)
{
    const struct model *model = hearing->model;
    bool any_is_stale = g_hash_table_size(hearing->books->node_changes) > 0;

    hearing->open = ARENA_NEW(hearing->arena, bool, model->node_count + 1);
    hearing->open_count = 0;
    for (size_t i = 0; i < hearing->call->count; i++) {
        const char *name = hearing->call->names[i];
        uint32_t node = inventory_find(model->loader, name);

        if (node != MIG_NO_NODE && !model->misfits[node] &&
            !(any_is_stale && books_node_is_stale(hearing->books, name))) {
            hearing->open[node] = true;
            hearing->open_count++;
        }
    }
}

static struct phrase describe_choice(const struct hearing *hearing, uint32_t node)
{
    const struct mig_cluster *cluster = hearing->model->cluster;
    const struct mig_node_status *status = mig_node_status(cluster, node);

    return phrase_printf(
        "%s ranks %s first of %s, with %.4g of its %s held", hearing->books->settings->policy.name,
        mig_node_spec(cluster, node)->name, COUNTED(hearing->open_count, "node"),
        (double)status->held_units / MIG_GPU_UNITS, COUNTED(status->gpu_count, "GPU"));
}

static bool follow_decision(struct hearing *hearing, const struct mig_decision *decision)
{
    const char *node = mig_node_spec(hearing->model->cluster, decision->node)->name;
    struct phrase choice = describe_choice(hearing, decision->node);
    bool uses_dra = hearing->demand->uses_dra;

    if (uses_dra && hearing->extender->writer && hearing->call->verb == VERB_FILTER) {
        bool is_brief = false;
        const char *obstacle = devices_obstacle(hearing, node, &is_brief);

        if (!obstacle && devices_write(hearing, decision, choice.text))
            return true;
        if (is_brief && hearing->may_wait)
            return false;
        choice = phrase_printf("%s. The scheduler picks the devices, since %s", choice.text,
                               obstacle ? obstacle : "their slice or class is not to be found");
    }
    if (uses_dra && hearing_node_has_unseen(hearing, node))
        return !hearing->may_wait && (hearing_is_patient(hearing) ? hearing_defer : hearing_pass)(
                                         hearing, UNSEEN_ALLOCATION);
    live_pod_book(hearing->books, hearing->pod, decision);
    return hearing_send(hearing, node, OUTCOME_CHOSEN, choice.text);
}

static bool has_room(const struct hearing *hearing)
{
    for (uint32_t node = 0; node < hearing->model->node_count; node++)
        if (hearing->open[node] &&
            mig_cluster_check(hearing->model->cluster, &hearing->demand->pod, node) == MIG_FITS)
            return true;
    return false;
}

/* The scheduler offers only nodes where it sees room. If we see none, one of us is behind. */
static bool find_no_place(struct hearing *hearing)
{
    const char *policy = hearing->books->settings->policy.name;
    bool knows_all = hearing->open_count == hearing->call->count;
    char words[200];

    if (knows_all && has_room(hearing))
        return hearing_refuse(hearing,
                              mig_scheduler_explain(hearing->model->scheduler,
                                                    &hearing->demand->pod, words, sizeof words)
                                  ? FORMATTED("%s declines it: %s", policy, SHOWN(words))
                                  : FORMATTED("%s declines it", policy));
    if (knows_all && hearing->books->is_dump && hearing_is_patient(hearing))
        return hearing_refuse(hearing, "no room in migsim's state");
    return !hearing->may_wait &&
           hearing_pass(hearing, knows_all ? "the books show no room on the nodes on offer"
                                           : "the books are not sure of the nodes on offer");
}

static guint hash_offer(const struct call *call)
{
    guint hash = 0;

    for (size_t i = 0; i < call->count; i++)
        hash += g_str_hash(call->names[i]) * 2654435761U ^ g_str_hash(call->names[i]) >> 7;
    return hash;
}

/* The node that is booked for the pod, if this call is to get the same answer as the last. In a
 * real cluster the pod may be there already, so it goes nowhere else while that node will do. */
static const char *standing_answer(struct hearing *hearing)
{
    const struct call *call = hearing->call;
    struct live_pod *pod = hearing->pod;
    guint hash = hash_offer(call);
    bool is_same = call->verb == VERB_PRIORITIZE ||
                   (hearing->books->is_dump ? hash == pod->offer_hash : !hearing->demand->uses_dra);

    pod->offer_hash = hash;
    if (!pod->holding || !is_same || !g_str_equal(pod->holding->demand, pod->asked) ||
        !g_strv_contains(call->names, pod->holding->node))
        return NULL;

    uint32_t node = inventory_find(hearing->model->loader, pod->holding->node);

    return node != MIG_NO_NODE && !hearing->model->misfits[node] ? pod->holding->node : NULL;
}

static bool ask_policy(struct hearing *hearing)
{
    const char *standing = standing_answer(hearing);
    struct mig_decision decision;

    if (standing)
        return hearing_send(hearing, standing, OUTCOME_CHOSEN, NULL);
    live_pod_unbook(hearing->books, hearing->pod);
    find_open_nodes(hearing);

    enum mig_status status =
        model_decide(hearing->model, &hearing->demand->pod, hearing->open, &decision);

    if (status == MIG_OK)
        return follow_decision(hearing, &decision);
    if (status == MIG_NO_PLACE && decision.node < hearing->model->node_count &&
        !hearing->open[decision.node]) /* A plug-in that does not ask mig_fits(). */
        return hearing_pass(hearing, "the policy picks a node that is not on offer");
    return status == MIG_NO_PLACE
               ? find_no_place(hearing)
               : hearing_pass(hearing, FORMATTED("the policy made an illegal decision: %s",
                                                 mig_status_text(status)));
}

static bool watch_in_shadow(struct hearing *hearing)
{
    struct live_pod *pod = hearing->pod;

    find_open_nodes(hearing);
    g_free(pod->shadow_offer);
    pod->shadow_offer = g_memdup2(hearing->open, hearing->model->node_count + 1);
    pod->shadow_model = hearing->books->ledger.model_count;
    return hearing_leave(hearing, OUTCOME_SHADOW);
}

/* A pod that comes again after it was let through has had a write fail, or seem to fail. */
static void note_return(struct books *books, struct live_pod *pod)
{
    if (!pod->sent_us || pod->refused_us)
        return;
    rivals_suspect_lost_reply(pod);
    if (pod->node)
        unsettled_add(books->unsettled, pod->node);
}

static bool judge(struct hearing *hearing)
{
    struct books *books = hearing->books;
    struct live_pod *pod = hearing->pod = live_pod_of_call(books, hearing->call->pod);
    g_autoptr(GRefString) constraints = excerpt_of(hearing->call->pod, EXCERPT_POD_CONSTRAINTS);
    bool any_is_held = false;

    hearing->model = books->ledger.model;
    hearing->demand = NULL;
    if (hearing->call->verb == VERB_FILTER)
        note_return(books, pod);
    if (pod->node || (hearing->call->verb == VERB_PRIORITIZE && pod->was_passed))
        return hearing_leave(hearing, OUTCOME_UNTOUCHED);
    if (!hearing->model)
        return hearing_pass(hearing, books_doubt(books));
    text_replace(&pod->asked, live_pod_demand(books, pod, constraints));
    hearing->demand = demands_find(hearing->model->demands, pod->asked);
    if (!hearing->demand->wants_gpus)
        return hearing_leave(hearing, OUTCOME_UNTOUCHED);
    if (books_doubt(books))
        return hearing_pass(hearing, books_doubt(books));
    if (hearing->demand->uses_dra && !books_know_dra(books))
        return hearing_pass(hearing, "DRA's objects are not known");
    for (char **key = pod->claims; *key; key++) {
        const struct claim *claim = books_claim(books, *key);

        if (!claim && hearing->may_wait)
            return false;
        any_is_held |= claim && claim->holding;
    }
    if (hearing->demand->problem)
        return hearing_pass(hearing, hearing->demand->problem);

    const char *written = devices_written_node(hearing);

    if (written && hearing->call->verb == VERB_FILTER && hearing->extender->writer)
        return devices_confirm(hearing, written);
    if (any_is_held)
        return hearing_pass(hearing, "it has a claim that is allocated already");
    return books->settings->is_shadow ? watch_in_shadow(hearing) : ask_policy(hearing);
}

/* Preemption does not ask the filter, and would evict pods for one that we have just refused. */
static void judge_victims(struct hearing *hearing)
{
    g_autofree char *key = live_pod_key(hearing->call->pod);
    const struct live_pod *pod = g_hash_table_lookup(hearing->books->records[KIND_POD], key);
    bool is_refused = pod && pod->refused_us && hearing->start_us < pod->asked_us + SECONDS(1);

    for (size_t i = 0; i < hearing->call->count; i++)
        hearing->verdict.answer.kept[i] = !is_refused;
    hearing->verdict.outcome = is_refused ? OUTCOME_REFUSED : OUTCOME_UNTOUCHED;
}

static void wait_for_watch(struct hearing *hearing)
{
    struct books *books = hearing->books;

    g_cond_wait_until(&books->changed, &books->lock,
                      hearing->start_us + (hearing->may_wait ? CATCH_UP_US : HOLD_US));

    int64_t waited_us = g_get_monotonic_time() - hearing->start_us;

    hearing->may_wait = waited_us < CATCH_UP_US;
    hearing->may_hold = waited_us < HOLD_US;
}

struct verdict verdict_reach(struct extender *extender, const struct call *call,
                             struct arena *arena)
{
    struct books *books = extender->books;
    bool may_wait = !books->is_dump && !books->settings->is_shadow;
    struct hearing hearing = {extender,
                              books,
                              call,
                              arena,
                              g_get_monotonic_time(),
                              .may_wait = may_wait,
                              .may_hold = may_wait,
                              .verdict.answer.kept = ARENA_NEW(arena, bool, call->count + 1)};
    LOCK_IN_SCOPE(&books->lock);

    rivals_note_stall(books);
    if (call->verb == VERB_PREEMPT)
        judge_victims(&hearing);
    else
        while (!judge(&hearing))
            wait_for_watch(&hearing);
    return hearing.verdict;
}
