#include "sim/kueue/kueue.h"

#include "policies/support/prefetch.h"
#include "sim/kueue/candidates.h"
#include "sim/kueue/cycle.h"
#include "sim/kueue/holding.h"
#include "sim/kueue/reach.h"
#include "sim/kueue/setup.h"

/* Heads that are never parked can go through their flavors for ever, each at its own pace. */
#define MOST_IDLE_CYCLES (2 * MAX_FLAVORS_IN_GROUP)

struct kueue *kueue_create(const struct quotas *quotas)
{
    struct arena *arena = arena_create();
    struct kueue *kueue = ARENA_MAKE(arena, struct kueue, .quotas = quotas, .arena = arena,
                                     .lines = arena_pointers(arena), .busy = G_QUEUE_INIT,
                                     .decisions = arena_array(arena, sizeof(struct kueue_decision)),
                                     .loops = arena_array(arena, sizeof(struct preemption_loop)));

    books_open(&kueue->books, quotas, arena);
    set_up_queues(kueue);
    kueue->search = ARENA_MAKE(arena, struct victim_search, .kueue = kueue,
                               .places = ARENA_NEW(arena, struct search_place, kueue->books.count));
    kueue->reach = reach_create(kueue);
    kueue->cycle = cycle_create(kueue);
    return kueue;
}

void kueue_destroy(struct kueue *kueue)
{
    if (!kueue)
        return;
    g_free(kueue->search->victims);
    arena_destroy(kueue->arena);
}

void kueue_take_no_shortcuts(struct kueue *kueue)
{
    kueue->takes_no_shortcuts = true;
}

static void make_busy(struct kueue *kueue, struct queue_family *family)
{
    if (!family->is_busy)
        g_queue_push_tail_link(&kueue->busy, &family->link);
    family->is_busy = true;
}

static void ask_for_wake(struct kueue *kueue, const struct kueue_workload *workload)
{
    workload->queue->family->is_wake_due = true;
    make_busy(kueue, workload->queue->family);
}

static void give_spec(struct kueue *kueue, struct kueue_workload *workload,
                      const struct workload_spec *spec)
{
    workload->line = line_of_spec(kueue, spec);
    workload->queue = workload->line->queue;
    workload->key.priority = spec->priority;
    if (workload->capacity < workload->line->request_count) {
        workload->capacity = MAX(workload->line->request_count, 2 * workload->capacity);
        workload->usage.amounts = ARENA_NEW(kueue->arena, struct quota_amount, workload->capacity);
        workload->flavors = ARENA_NEW(kueue->arena, uint32_t, 2 * (size_t)workload->capacity);
        workload->cursor = workload->flavors + workload->capacity;
    }
}

static struct kueue_workload *new_workload(struct kueue *kueue,
                                           const struct workload_identity *identity)
{
    struct kueue_workload *workload = kueue->spare_workloads;

    if (workload)
        kueue->spare_workloads = workload->next;
    else
        workload = arena_alloc_lines(kueue->arena, sizeof *workload);
    workload->key.queued_ms = identity->created_ms;
    workload->key.sequence = kueue->submissions++;
    workload->name = identity->name;
    workload->serial = identity->serial;
    workload->tag = identity->tag;
    give_spec(kueue, workload, identity->spec);
    return workload;
}

static void enqueue(struct kueue *kueue, struct kueue_workload *workload)
{
    workload_start_waiting(workload);
    make_busy(kueue, workload->queue->family);
}

struct kueue_workload *kueue_submit(struct kueue *kueue, const struct workload_identity *identity)
{
    struct kueue_workload *workload = new_workload(kueue, identity);

    enqueue(kueue, workload);
    return workload;
}

void kueue_prefetch_spec(const struct kueue *kueue, const struct workload_spec *spec)
{
    if (spec->number < kueue->lines->len && kueue->lines->pdata[spec->number])
        line_prefetch(kueue->lines->pdata[spec->number]);
}

void kueue_prefetch_workload(const struct kueue_workload *workload)
{
    prefetch_lines(workload, sizeof *workload + CACHE_LINE); /* Its usage mostly follows it. */
}

void kueue_prefetch_books(const struct kueue_workload *workload)
{
    const struct cluster_queue *queue = workload->queue;

    if (workload->state != WORKLOAD_ADMITTED)
        return;
    for (uint32_t i = 0; i < workload->usage.count; i++)
        __builtin_prefetch(&queue->book->accounts[workload->usage.amounts[i].index]);
    if (queue->admitted)
        admitted_prefetch(queue->admitted, workload);
}

struct kueue_workload *kueue_adopt(struct kueue *kueue, const struct workload_identity *identity,
                                   const uint32_t *flavors, int64_t admitted_ms)
{
    struct kueue_workload *workload = new_workload(kueue, identity);
    const struct shape_line *line = workload->line;

    workload->usage.count = 0;
    for (uint32_t c = 0; c < line->choice_count; c++) {
        const struct flavor_choice *choice = &line->choices[c];

        workload->flavors[c] =
            flavors[choice->set * line->queue->node->group_count + choice->group];
        for (uint32_t r = 0; r < choice->request_count; r++) {
            uint32_t pair = books_pair(&kueue->books, workload->flavors[c],
                                       choice->given->resources[choice->requests[r].index]);

            if (pair != NO_PAIR)
                usage_add(&workload->usage, pair, choice->requests[r].amount);
        }
    }
    workload_take_quota(workload, admitted_ms);
    make_busy(kueue, line->queue->family);
    return workload;
}

void kueue_finish(struct kueue *kueue, struct kueue_workload *workload)
{
    struct queue_family *family = workload->queue->family;

    if (workload->state == WORKLOAD_ADMITTED)
        workload_release_quota(workload);
    else if (workload->state == WORKLOAD_WAITING)
        workload_stop_waiting(workload);
    if (family->waiting || family->is_busy) {
        ask_for_wake(kueue, workload);
    } else { /* There is nobody to wake. */
        family->is_wake_due = false;
        family->wakes++;
    }
    workload->next = kueue->spare_workloads;
    kueue->spare_workloads = workload;
}

static uint32_t pair_held(const struct kueue *kueue, const struct kueue_workload *workload,
                          uint32_t set, uint32_t resource)
{
    for (uint32_t c = 0; c < workload->line->choice_count; c++) {
        const struct flavor_choice *choice = &workload->line->choices[c];

        if (choice->set == set &&
            place_in_group(choice->given, resource) < choice->given->resource_count)
            return books_pair(&kueue->books, workload->flavors[c], resource);
    }
    return NO_PAIR;
}

void kueue_reclaim(struct kueue *kueue, struct kueue_workload *workload, uint32_t set,
                   const struct quota_amount *amounts, uint32_t count)
{
    workload_count_usage(workload, -1);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t pair = pair_held(kueue, workload, set, amounts[i].index);
        int64_t held = usage_of(workload->usage, pair);

        if (held)
            usage_add(&workload->usage, pair, -MIN(held, amounts[i].amount));
    }
    workload_count_usage(workload, 1);
    ask_for_wake(kueue, workload);
}

void kueue_evict(struct kueue *kueue, struct kueue_workload *workload)
{
    workload_release_quota(workload);
    ask_for_wake(kueue, workload);
}

void kueue_requeue(struct kueue *kueue, struct kueue_workload *workload,
                   const struct workload_spec *spec, int64_t queued_ms)
{
    give_spec(kueue, workload, spec);
    workload->key.queued_ms = queued_ms;
    enqueue(kueue, workload);
}

static void wake(struct queue_family *family)
{
    family->is_wake_due = false;
    family->wakes++;
    for (uint32_t q = 0; family->waiting && q < family->queue_count; q++) {
        struct cluster_queue *queue = family->queues[q];

        cluster_queue_wake(queue);
        if (queue->lines)
            list_queue(queue);
    }
}

/* Run cycles until one decides something, or until more would change nothing. */
static bool run_until_quiet(struct kueue *kueue, struct queue_family *family, bool admits_one)
{
    unsigned rescans = 0;
    unsigned idle = 0;

    while (family->listed_count && idle++ < MOST_IDLE_CYCLES) {
        enum cycle_result result = cycle_run(kueue->cycle, family, admits_one);

        if (result == CYCLE_DECIDED)
            return true;
        if (result == CYCLE_PARKED)
            idle = rescans = 0;
        /* The first scan may have begun in the middle, so it takes two to see every flavor. */
        if (result == CYCLE_IDLE || (result == CYCLE_RESCANS && ++rescans == 2))
            break;
    }
    return false;
}

static bool run_family(struct kueue *kueue, struct queue_family *family, bool admits_one)
{
    if (run_until_quiet(kueue, family, admits_one))
        return true;
    if (!family->is_wake_due)
        return false;
    wake(family);
    return run_until_quiet(kueue, family, admits_one);
}

/* Where only one is admitted at a time, the families take turns by their first workloads. */
static struct queue_family *most_urgent_family(const struct kueue *kueue)
{
    const struct kueue_workload *best = NULL;

    for (const GList *link = kueue->busy.head; link; link = link->next) {
        const struct queue_family *family = link->data;

        for (uint32_t q = 0; q < family->queue_count; q++) {
            const struct kueue_workload *head = cluster_queue_head(family->queues[q]);

            if (head && (!best || key_outranks(&head->key, &best->key)))
                best = head;
        }
    }
    return best ? best->line->queue->family : kueue->busy.head->data;
}

size_t kueue_schedule(struct kueue *kueue, int64_t now_ms, bool admits_one,
                      const struct kueue_decision **decisions)
{
    kueue->now_ms = now_ms;
    kueue->decisions->len = 0;
    while (kueue->busy.head) {
        struct queue_family *family =
            admits_one ? most_urgent_family(kueue) : kueue->busy.head->data;
        bool has_decided = run_family(kueue, family, admits_one);

        if (has_decided && (family->waiting || family->is_wake_due))
            break;
        g_queue_unlink(&kueue->busy, &family->link);
        family->is_busy = false;
        if (has_decided)
            break;
    }
    *decisions = (const struct kueue_decision *)(void *)kueue->decisions->data;
    return kueue->decisions->len;
}

bool kueue_has_work(const struct kueue *kueue)
{
    return kueue->busy.head;
}

uint32_t kueue_flavor(const struct kueue_workload *workload, uint32_t set, uint32_t group)
{
    for (uint32_t c = 0; c < workload->line->choice_count; c++)
        if (workload->line->choices[c].set == set && workload->line->choices[c].group == group)
            return workload->flavors[c];
    return NO_FLAVOR;
}

const GArray *kueue_loops(const struct kueue *kueue)
{
    return kueue->loops;
}

struct quota_balance kueue_balance(const struct kueue *kueue, uint32_t node, uint32_t flavor,
                                   uint32_t resource)
{
    uint32_t pair = books_pair(&kueue->books, flavor, resource);
    const struct account *account;

    if (pair == NO_PAIR)
        return (struct quota_balance){0};
    account = &kueue->books.all[node].accounts[pair];
    return (struct quota_balance){account->quota, account->used, MAX(0, account_available(account)),
                                  account->most};
}
