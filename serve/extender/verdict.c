#include "serve/extender/verdict.h"

#include "serve/books/claims.h"
#include "serve/books/pods.h"
#include "serve/books/rivals.h"
#include "serve/extender/allocation.h"
#include "serve/model/excerpt.h"
#include "traces/loader/inventory.h"

/* The scheduler's watch may be ahead of ours. It is worth so long to let ours catch up. */
#define CATCH_UP_US (100 * G_TIME_SPAN_MILLISECOND)
#define WRITE_US (700 * G_TIME_SPAN_MILLISECOND) /* From the start of the call. */
#define PATIENCE_US SECONDS(10) /* For so long a pod is refused for a reason of our own. */
#define MOST_WRITES 3           /* For one pod. */

/* One call while it is judged. Each function that returns a bool returns false to wait for the
 * watch and start over, which it may only while `may_wait`. */
struct hearing {
    struct extender *extender;
    struct books *books;
    const struct call *call;
    struct arena *arena;
    int64_t start_us;
    bool may_wait;
    struct verdict verdict;

    /* These hold only while the lock does. */
    struct live_pod *pod;
    struct model *model;
    const struct pod_demand *demand;
    bool *open; /* By node of the model: it is on offer, and we are sure of it. */
    size_t open_count;
};

static bool conclude(struct hearing *hearing, enum outcome outcome, const char *reason)
{
    struct live_pod *pod = hearing->pod;
    bool is_refused = outcome == OUTCOME_REFUSED || outcome == OUTCOME_WRITTEN;

    hearing->verdict.outcome = outcome;
    if (reason)
        hearing->verdict.log = arena_printf(hearing->arena, "%s: %s", SHOWN(pod->name), reason);
    pod->was_passed = outcome == OUTCOME_PASSED;
    pod->refused_us = !is_refused ? 0 : pod->refused_us ? pod->refused_us : hearing->start_us;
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

static bool refuse(struct hearing *hearing, enum outcome outcome, bool is_final, const char *reason)
{
    hearing->verdict.answer.refusal = arena_text(hearing->arena, reason);
    hearing->verdict.answer.is_final = is_final;
    return conclude(hearing, outcome, FORMATTED("waits: %s", reason));
}

static bool is_patient(const struct hearing *hearing)
{
    return !hearing->pod->refused_us || hearing->start_us < hearing->pod->refused_us + PATIENCE_US;
}

#define FRESH_WRITE "migsim has just allocated devices there for another pod"

static bool pass(struct hearing *hearing, const char *reason)
{
    const struct call *call = hearing->call;
    struct answer *answer = &hearing->verdict.answer;
    bool may_allocate = hearing->demand ? hearing->demand->uses_dra : *hearing->pod->claims != NULL;
    g_autoptr(GHashTable) closed = nodes_freshly_written(hearing->books, hearing->pod);
    size_t left = call->count;

    keep(hearing, NULL);
    if (may_allocate && !live_pod_is_allocated(hearing->books, hearing->pod)) {
        for (size_t i = 0; i < call->count; i++) {
            if (g_hash_table_contains(closed, call->names[i])) {
                answer->kept[i] = false;
                left--;
            }
        }
    }
    books_end_holding(hearing->books, &hearing->pod->holding);
    if (!left && call->count)
        return refuse(hearing, OUTCOME_REFUSED, true, FRESH_WRITE);
    live_pod_send(hearing->pod, call->count == 1 ? *call->names : NULL);
    return conclude(hearing, OUTCOME_PASSED, FORMATTED("left to the stock scheduler: %s", reason));
}

static bool leave_untouched(struct hearing *hearing)
{
    keep(hearing, NULL);
    return conclude(hearing, OUTCOME_UNTOUCHED, NULL);
}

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

static struct phrase describe_choice(const struct hearing *hearing,
                                     const struct mig_decision *decision)
{
    const struct mig_node_spec *spec = mig_node_spec(hearing->model->cluster, decision->node);
    const struct mig_node_status *status = mig_node_status(hearing->model->cluster, decision->node);
    g_autoptr(GString) devices = g_string_new(NULL);

    for (const struct mig_device *device = decision->devices;
         device < decision->devices + MIN(decision->device_count, 8); device++) {
        g_string_append_printf(devices, "%sGPU %u", devices->len ? ", " : "", device->gpu);
        if (device->profile != MIG_WHOLE_GPU)
            g_string_append_printf(devices, " %s at slice %u",
                                   spec->model->profiles[device->profile].name, device->start);
    }
    return phrase_printf("%s ranks %s first of %s, with %.4g of its %s held, for %s",
                         hearing->books->settings->policy.name, spec->name,
                         COUNTED(hearing->open_count, "node"),
                         (double)status->held_units / MIG_GPU_UNITS,
                         COUNTED(status->gpu_count, "GPU"), devices->str);
}

static bool send_to(struct hearing *hearing, const char *node, enum outcome outcome,
                    const char *reason)
{
    keep(hearing, node);
    live_pod_send(hearing->pod, hearing->call->verb == VERB_FILTER ? node : NULL);
    return conclude(hearing, outcome, reason);
}

/* The pod is refused, since in this attempt the scheduler would allocate devices of its own. The
 * write wakes it. */
static bool write_devices(struct hearing *hearing, const struct mig_decision *decision,
                          const struct allocation *first, const char *choice)
{
    struct books *books = hearing->books;
    struct extender *extender = hearing->extender;
    const char *uid = arena_text(hearing->arena, hearing->pod->record.key);
    struct phrase problem;

    live_pod_book(books, hearing->pod, decision);
    ledger_record(&books->ledger, hearing->pod->holding, HOLDING_HANDED_OVER);
    hearing->pod->write_count++;
    hearing->verdict.has_written = true;

    const char *node = arena_text(hearing->arena, hearing->pod->holding->node);

    const char *first_claim = first->claim;

    for (const struct allocation *own = first; own; own = own->next)
        claim_begin_write(books, books_claim(books, own->claim), node, own->devices);
    g_mutex_unlock(&books->lock);
    g_mutex_lock(&extender->writer_lock);

    bool is_written = allocations_write(books, extender->writer, first, uid,
                                        hearing->start_us + WRITE_US, &problem);

    g_mutex_unlock(&extender->writer_lock);
    g_mutex_lock(&books->lock);
    hearing->pod = live_pod_of_call(books, hearing->call->pod);
    hearing->demand = NULL;
    if (hearing->pod->node)
        return leave_untouched(hearing);

    g_autoptr(GHashTable) closed = nodes_freshly_written(books, hearing->pod);

    if (!is_written && g_hash_table_contains(closed, node))
        return pass(hearing, FORMATTED("its allocation was not written: %s", problem.text));
    if (!is_written && books_claim(books, first_claim) && !books_claim(books, first_claim)->holding)
        live_pod_book_again(books, hearing->pod);
    if (!is_written)
        return send_to(
            hearing, node, OUTCOME_CHOSEN,
            FORMATTED("%s. The scheduler picks the devices, since the allocation was not "
                      "written: %s",
                      choice, problem.text));
    hearing->pod->sent_us = hearing->pod->refused_us = 0;
    refuse(hearing, OUTCOME_WRITTEN, true,
           "migsim has allocated its devices, and it is tried again");
    return conclude(hearing, OUTCOME_WRITTEN, FORMATTED("%s. The allocation is written", choice));
}

/* Why we may not write this pod's allocation, or NULL. */
static const char *obstacle_to_write(struct hearing *hearing, const char *node, bool *may_pass)
{
    const struct live_pod *rival = NULL;

    if (!hearing->demand->is_allocatable)
        return "migsim allocates only claims that are exactly for whole GPUs or instances";
    if (hearing->pod->write_count >= MOST_WRITES)
        return "its allocation has been undone too often";
    if (hearing->start_us < hearing->books->no_writes_us)
        return "writes are paused";
    if ((rival = rival_of_other_scheduler(hearing->books)))
        return arena_printf(hearing->arena, "the scheduler %s may be allocating for %s",
                            SHOWN(rival->scheduler), SHOWN(rival->name));
    rival = rival_on_node(hearing->books, hearing->pod, node);
    *may_pass = rival != NULL;
    return rival ? arena_printf(hearing->arena, "it may be allocating for %s", SHOWN(rival->name))
                 : NULL;
}

static bool follow_decision(struct hearing *hearing, const struct mig_decision *decision)
{
    const char *node = mig_node_spec(hearing->model->cluster, decision->node)->name;
    struct phrase choice = describe_choice(hearing, decision);

    if (hearing->demand->uses_dra && hearing->extender->writer &&
        hearing->call->verb == VERB_FILTER) {
        bool may_pass = false;
        const char *obstacle = obstacle_to_write(hearing, node, &may_pass);
        const struct allocation *first =
            obstacle ? NULL
                     : allocations_plan(hearing->books, hearing->pod, decision, hearing->arena);

        if (first)
            return write_devices(hearing, decision, first, choice.text);
        if (may_pass && hearing->may_wait)
            return false;
        choice = phrase_printf("%s. The scheduler picks the devices, since %s", choice.text,
                               obstacle ? obstacle : "no ResourceSlice lists those");
    }

    g_autoptr(GHashTable) closed = nodes_freshly_written(hearing->books, hearing->pod);

    if (hearing->demand->uses_dra && g_hash_table_contains(closed, node))
        return is_patient(hearing) ? refuse(hearing, OUTCOME_REFUSED, true, FRESH_WRITE)
                                   : pass(hearing, FRESH_WRITE);
    live_pod_book(hearing->books, hearing->pod, decision);
    return send_to(hearing, node, OUTCOME_CHOSEN, choice.text);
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
        return refuse(hearing, OUTCOME_REFUSED, false,
                      mig_scheduler_explain(hearing->model->scheduler, &hearing->demand->pod, words,
                                            sizeof words)
                          ? FORMATTED("%s declines it: %s", policy, SHOWN(words))
                          : FORMATTED("%s declines it", policy));
    if (knows_all && hearing->books->is_dump && is_patient(hearing))
        return refuse(hearing, OUTCOME_REFUSED, false, "no room in migsim's state");
    return !hearing->may_wait &&
           pass(hearing, knows_all ? "the books show no room on the nodes on offer"
                                   : "the books are not sure of the nodes on offer");
}

/* The pod has come again after our write. This is the last chance to keep it from a device that
 * somebody else has given away too. */
static bool confirm(struct hearing *hearing, const char *node)
{
    struct books *books = hearing->books;
    const struct call *call = hearing->call;

    if (!live_pod_is_allocated(books, hearing->pod))
        return !hearing->may_wait && pass(hearing, "the watch does not show its allocation");
    if (model_has_clash(hearing->model, node) || rival_of_other_scheduler(books)) {
        for (char **key = hearing->pod->claims; *key; key++)
            books_claim(books, *key)->revoke_us = hearing->start_us;
        return refuse(hearing, OUTCOME_REFUSED, true,
                      "migsim takes back its devices, which another scheduler may have given away");
    }
    if (call->count == 1 && g_str_equal(*call->names, node))
        return send_to(hearing, node, OUTCOME_CONFIRMED, NULL);
    if (hearing->may_wait && hearing->start_us > hearing->pod->refused_us + SECONDS(1))
        return false; /* The scheduler may have cleared the allocation. */
    return is_patient(hearing) && hearing->pod->refused_us
               ? refuse(hearing, OUTCOME_REFUSED, true,
                        "migsim has allocated its devices, and it is tried again")
               : pass(hearing, "the scheduler does not see its allocation");
}

/* The node of the allocations that we wrote for all its claims, or NULL. */
static const char *written_node(const struct hearing *hearing, bool *any_is_held)
{
    const char *node = NULL;
    bool all_are_written = true;

    for (char **key = hearing->pod->claims; *key; key++) {
        const struct claim *claim = books_claim(hearing->books, *key);

        *any_is_held |= claim && claim->holding;
        all_are_written &= claim && claim->written_us;
        node = all_are_written ? claim->holding->node : NULL;
    }
    return node;
}

static guint hash_offer(const struct call *call)
{
    guint hash = 0;

    for (size_t i = 0; i < call->count; i++)
        hash += g_str_hash(call->names[i]) * 2654435761U ^ g_str_hash(call->names[i]) >> 7;
    return hash;
}

/* The node that is booked for the pod, if this call is to get the same answer as the last. */
static const char *standing_answer(struct hearing *hearing)
{
    const struct call *call = hearing->call;
    struct live_pod *pod = hearing->pod;
    guint hash = hash_offer(call);
    bool is_same = call->verb == VERB_PRIORITIZE ||
                   (hash == pod->offer_hash && (hearing->books->is_dump || !*pod->claims));

    pod->offer_hash = hash;
    return pod->holding && is_same && g_str_equal(pod->holding->demand, pod->asked) &&
                   g_strv_contains(call->names, pod->holding->node)
               ? pod->holding->node
               : NULL;
}

static bool ask_policy(struct hearing *hearing)
{
    const char *standing = standing_answer(hearing);
    struct mig_decision decision;

    if (standing)
        return send_to(hearing, standing, OUTCOME_CHOSEN, NULL);
    books_end_holding(hearing->books, &hearing->pod->holding);
    find_open_nodes(hearing);

    enum mig_status status =
        model_decide(hearing->model, &hearing->demand->pod, hearing->open, &decision);

    if (status == MIG_OK)
        return follow_decision(hearing, &decision);
    return status == MIG_NO_PLACE
               ? find_no_place(hearing)
               : pass(hearing, FORMATTED("the policy made an illegal decision: %s",
                                         mig_status_text(status)));
}

static bool watch_in_shadow(struct hearing *hearing)
{
    struct live_pod *pod = hearing->pod;

    find_open_nodes(hearing);
    g_free(pod->shadow_offer);
    pod->shadow_offer = g_memdup2(hearing->open, hearing->model->node_count + 1);
    pod->shadow_model = hearing->books->ledger.model_count;
    keep(hearing, NULL);
    return conclude(hearing, OUTCOME_SHADOW, NULL);
}

static bool judge(struct hearing *hearing)
{
    struct books *books = hearing->books;
    struct live_pod *pod = hearing->pod = live_pod_of_call(books, hearing->call->pod);
    g_autoptr(GRefString) constraints = excerpt_of(hearing->call->pod, EXCERPT_POD_CONSTRAINTS);
    bool any_is_held = false;

    hearing->model = books->ledger.model;
    hearing->demand = NULL;
    if (pod->node || (hearing->call->verb == VERB_PRIORITIZE && pod->was_passed))
        return leave_untouched(hearing);
    if (books_doubt(books))
        return pass(hearing, books_doubt(books));
    text_replace(&pod->asked, live_pod_demand(books, pod, constraints));
    hearing->demand = demands_find(hearing->model->demands, pod->asked);
    if (!hearing->demand->wants_gpus)
        return leave_untouched(hearing);
    if (hearing->demand->uses_dra && !books_know_dra(books))
        return pass(hearing, "DRA's objects are not known");
    for (char **key = pod->claims; *key; key++)
        if (!books_claim(books, *key) && hearing->may_wait)
            return false;
    if (hearing->demand->problem)
        return pass(hearing, hearing->demand->problem);

    const char *written = written_node(hearing, &any_is_held);

    if (written && hearing->call->verb == VERB_FILTER && hearing->extender->writer)
        return confirm(hearing, written);
    if (any_is_held)
        return pass(hearing, "it has a claim that is allocated already");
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

struct verdict verdict_reach(struct extender *extender, const struct call *call,
                             struct arena *arena)
{
    struct books *books = extender->books;
    struct hearing hearing = {extender,
                              books,
                              call,
                              arena,
                              g_get_monotonic_time(),
                              .may_wait = !books->is_dump && !books->settings->is_shadow,
                              .verdict.answer.kept = ARENA_NEW(arena, bool, call->count + 1)};
    LOCK_IN_SCOPE(&books->lock);
    int64_t until_us = hearing.start_us + CATCH_UP_US;

    rivals_note_stall(books);
    if (call->verb == VERB_PREEMPT)
        judge_victims(&hearing);
    else
        while (!judge(&hearing))
            hearing.may_wait = g_cond_wait_until(&books->changed, &books->lock, until_us) &&
                               g_get_monotonic_time() < until_us;
    return hearing.verdict;
}
