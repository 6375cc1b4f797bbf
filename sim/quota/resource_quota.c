/* A controller tries again and again to create a pod that was refused. Here the pod is created as
 * soon as it fits, the oldest first. */
#include "sim/quota/resource_quota.h"

#include <string.h>

#include "sim/engine/admission.h"
#include "sim/kueue/shortfall.h"

struct limit {
    int64_t room;
    GSequence *waiters; /* Those that were last found short of it, by amount and then by age. */
    bool has_gained;    /* It is in `gained`. */
};

struct account {
    const struct shape_quota *charged; /* NULL unless the pod exists. */
    GSequenceIter *waiter;
};

struct waiter {
    int64_t amount;
    uint32_t pod;
};

struct namespaces {
    struct engine *engine;
    const struct quotas *quotas;
    struct limit *limits;
    struct account *accounts; /* By pod. */
    GPtrArray *gained;
    GSequenceIter *next_retry;
};

static gint by_amount_then_age(gconstpointer a, gconstpointer b, gpointer unused)
{
    const struct waiter *first = a;
    const struct waiter *second = b;

    (void)unused;
    return first->amount != second->amount ? THREE_WAY(first->amount, second->amount)
                                           : THREE_WAY(first->pod, second->pod);
}

static const struct shape_quota *charges_of(const struct namespaces *own,
                                            const struct pod_record *pod)
{
    return quota_of_shape(own->quotas, shape_of(own->engine, pod)->origin);
}

/* NULL if all fit. */
static const struct quota_amount *first_excess(const struct namespaces *own,
                                               const struct shape_quota *quota)
{
    for (uint32_t i = 0; i < quota->charge_count; i++)
        if (quota->charges[i].amount > own->limits[quota->charges[i].index].room)
            return &quota->charges[i];
    return NULL;
}

static bool admit(void *state, struct engine *engine, struct pod_record *pod)
{
    struct namespaces *own = state;
    const struct shape_quota *quota = charges_of(own, pod);
    const struct shape *shape = shape_of(engine, pod)->source;
    struct account *account = &own->accounts[pod->number];

    if (!quota->charge_count || account->charged || gang_has_given_up(engine, pod))
        return true;

    const struct quota_amount *excess = shape->admitted ? NULL : first_excess(own, quota);

    if (!excess) {
        for (uint32_t i = 0; i < quota->charge_count; i++)
            own->limits[quota->charges[i].index].room -= quota->charges[i].amount;
        account->charged = quota;
    } else if (shape->life.controller == CONTROLLER_NONE) {
        pod_end(engine, pod, POD_REJECTED, EXCEEDED_QUOTA);
    } else {
        account->waiter = g_sequence_insert_sorted(
            own->limits[excess->index].waiters,
            g_memdup2(&(struct waiter){excess->amount, pod->number}, sizeof(struct waiter)),
            by_amount_then_age, NULL);
        pod_hold(engine, pod, shape->gate ? CAUSE_GATED : CAUSE_QUOTA);
    }
    return !excess;
}

/* The first of `pod` and the waiters for which the limit has room. */
static uint32_t oldest_that_fits(const struct limit *limit, uint32_t pod)
{
    GSequenceIter *at = g_sequence_get_begin_iter(limit->waiters);

    while (!g_sequence_iter_is_end(at)) {
        const struct waiter *first = g_sequence_get(at);

        if (first->amount > limit->room)
            break;
        pod = MIN(pod, first->pod);
        at = g_sequence_search(limit->waiters, &(struct waiter){first->amount, UINT32_MAX},
                               by_amount_then_age, NULL);
    }
    return pod;
}

static void stop_waiting(struct account *account)
{
    if (account->waiter)
        g_sequence_remove(g_steal_pointer(&account->waiter));
}

static void retry(struct engine *engine, struct timed_task task)
{
    struct namespaces *own = task.state;

    for (;;) {
        uint32_t pod = UINT32_MAX;

        for (guint i = 0; i < own->gained->len; i++)
            pod = oldest_that_fits(own->gained->pdata[i], pod);
        if (pod == UINT32_MAX || engine->error)
            break;
        stop_waiting(&own->accounts[pod]);
        pod_hold(engine, engine->records[pod], CAUSE_QUEUE);
        pod_admit(engine, engine->records[pod]);
    }
    for (guint i = 0; i < own->gained->len; i++)
        ((struct limit *)own->gained->pdata[i])->has_gained = false;
    g_ptr_array_set_size(own->gained, 0);
    own->next_retry = NULL;
}

/* A pod that its controller recreates keeps its charges, unless Kueue has suspended the controller.
 */
static void release(void *state, const struct engine *engine, const struct pod_record *pod)
{
    struct namespaces *own = state;
    const struct shape_quota *quota = g_steal_pointer(&own->accounts[pod->number].charged);

    stop_waiting(&own->accounts[pod->number]);
    for (uint32_t i = 0; quota && i < quota->charge_count; i++) {
        struct limit *limit = &own->limits[quota->charges[i].index];

        limit->room += quota->charges[i].amount;
        if (limit->has_gained || g_sequence_is_empty(limit->waiters))
            continue;
        limit->has_gained = true;
        g_ptr_array_add(own->gained, limit);
    }
    if (own->gained->len && !own->next_retry)
        own->next_retry = engine_schedule(
            own->engine, (struct timed_task){engine->now_ms, TASK_ADMIT, 0, retry, .state = own});
}

static void *create(struct engine *engine)
{
    static const struct observer observer = {
        .on = {[STEP_FREES_QUOTA] = release, [STEP_ENDED] = release}};
    const struct quotas *quotas = engine->scenario->loader->quotas;
    struct arena *arena = engine->arena;

    if (!quotas || !quotas->limits->len)
        return NULL;

    struct namespaces *own =
        ARENA_MAKE(arena, struct namespaces, engine, quotas,
                   ARENA_NEW(arena, struct limit, quotas->limits->len),
                   arena_own(arena, g_new0(struct account, engine->pods->len + 1), g_free),
                   .gained = arena_pointers(arena));

    for (guint i = 0; i < quotas->limits->len; i++)
        own->limits[i] = (struct limit){
            g_array_index(quotas->limits, struct namespace_limit, i).hard,
            arena_own(arena, g_sequence_new(g_free), (GDestroyNotify)g_sequence_free), false};
    engine_watch(engine, &observer, own);
    return own;
}

const struct admission admission_resource_quota = {.create = create, .admit = admit};

static struct phrase amount_of(const struct namespace_limit *limit, int64_t amount)
{
    bool is_qualified = g_str_has_prefix(limit->resource, "requests.") ||
                        g_str_has_prefix(limit->resource, "limits.");

    return phrase_quota_number(is_qualified ? strchr(limit->resource, '.') + 1 : limit->resource,
                               amount);
}

void namespace_describe_excess(const struct namespace_limit *limit, int64_t used, int64_t asked,
                               GString *text)
{
    g_string_append_printf(text,
                           "the ResourceQuota %s/%s is short of %s %s: the pod asks for %s, and %s "
                           "of %s are in use",
                           SHOWN(limit->space), SHOWN(limit->object),
                           amount_of(limit, used + asked - limit->hard).text,
                           SHOWN(limit->resource), amount_of(limit, asked).text,
                           amount_of(limit, used).text, amount_of(limit, limit->hard).text);
}

bool resource_quota_describe_wait(const struct engine *engine, const struct pod_record *pod,
                                  GString *text)
{
    const struct namespaces *own = engine_stage(engine, ADMISSION_resource_quota);
    const struct quota_amount *excess =
        own && own->accounts[pod->number].waiter ? first_excess(own, charges_of(own, pod)) : NULL;

    if (!excess)
        return false;

    const struct namespace_limit *limit =
        &g_array_index(own->quotas->limits, struct namespace_limit, excess->index);

    namespace_describe_excess(limit, limit->hard - own->limits[excess->index].room, excess->amount,
                              text);
    return true;
}
