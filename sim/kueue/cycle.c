#include "sim/kueue/cycle.h"

#include "sim/kueue/holding.h"
#include "sim/kueue/hopeless.h"
#include "sim/kueue/knockout.h"
#include "sim/kueue/loops.h"

enum verdict {
    FAILS,
    IS_SKIPPED,
    IS_PUT_OFF,
    WINS
};

struct turn {
    struct nomination nomination; /* First, so that a pointer to it is one to the turn. */
    enum verdict verdict;
    bool has_booked;
    uint32_t hopeless; /* As hopeless_heads() gives it. */
    uint64_t version;  /* The nomination holds while its family has this one, */
    uint64_t sequence; /* and its workload this. */
};

/* The first and the last of the hopeful heads. */
struct rivals {
    struct contender first;
    struct contender last;
};

struct cycle {
    struct kueue *kueue;
    struct knockout *knockout;
    struct lookahead *lookahead;
    bool has_parked;
    struct turn *turns; /* Numbered like the nodes. */
    struct nomination **heads;
    uint32_t head_count;
    struct nomination *
        *hopefuls; /* The heads that fit or have victims, and are yet to be handled. */
    uint32_t hopeful_count;
    struct nomination **winners; /* In the order in which they were handled. */
    uint32_t winner_count;
};

static struct turn *turn_of(struct nomination *head)
{
    return (struct turn *)head;
}

static void clear_cycle(void *data)
{
    struct cycle *cycle = data;

    for (uint32_t n = 0; n < cycle->kueue->books.count; n++)
        nomination_clear(&cycle->turns[n].nomination);
}

struct cycle *cycle_create(struct kueue *kueue)
{
    struct arena *arena = kueue->arena;
    uint32_t count = kueue->books.count;
    struct cycle *cycle = ARENA_MAKE(
        arena, struct cycle, .kueue = kueue, .knockout = knockout_create(kueue),
        .lookahead = lookahead_create(kueue), .turns = ARENA_NEW(arena, struct turn, count),
        .heads = ARENA_NEW(arena, struct nomination *, count),
        .hopefuls = ARENA_NEW(arena, struct nomination *, count),
        .winners = ARENA_NEW(arena, struct nomination *, count));

    return arena_own(arena, cycle, clear_cycle);
}

/* Drop the queues that have no head, and return for how many cycles all others would fail. */
static uint32_t look_ahead(struct cycle *cycle, struct queue_family *family)
{
    uint32_t cycles = ALL_HOPELESS;
    uint32_t count = 0;

    for (uint32_t i = 0; i < family->listed_count; i++) {
        struct cluster_queue *queue = family->listed[i];
        struct turn *turn = &cycle->turns[queue->book->index];

        queue->is_listed = cluster_queue_has_head(queue);
        if (!queue->is_listed)
            continue;
        family->listed[count++] = queue;
        /* A lone new workload is tried as quickly as it is looked at. */
        if ((family->listed_count == 1 && line_tree_size(queue->lines) == queue->parked + 1) ||
            cycle->kueue->takes_no_shortcuts)
            turn->hopeless = 0;
        else
            turn->hopeless = hopeless_heads(cycle->lookahead, queue);
        cycles = MIN(cycles, turn->hopeless);
    }
    family->listed_count = count;
    return cycles;
}

/* Pass over cycles in which every head fails. */
static void pass_over(struct cycle *cycle, struct queue_family *family, uint32_t cycles)
{
    uint32_t most_parked = 0;

    for (uint32_t i = 0; i < family->listed_count; i++) {
        struct cluster_queue *queue = family->listed[i];
        struct turn *turn = &cycle->turns[queue->book->index];
        uint32_t parked = queue->parked;

        if (!queue->node->is_strict)
            cluster_queue_park_many(queue, cycles);
        if (turn->hopeless != ALL_HOPELESS)
            turn->hopeless -= cycles;
        most_parked = MAX(most_parked, queue->parked - parked);
    }
    family->cycle += most_parked;
}

static bool is_hopeful(const struct nomination *head)
{
    return head->mode == MODE_FIT || head->victim_count;
}

static void seat(struct cycle *cycle, struct turn *turn)
{
    cycle->heads[cycle->head_count++] = &turn->nomination;
    turn->has_booked = false;
    turn->verdict = is_hopeful(&turn->nomination) ? IS_PUT_OFF : FAILS;
    if (turn->verdict != FAILS)
        cycle->hopefuls[cycle->hopeful_count++] = &turn->nomination;
}

static void take_head(struct cycle *cycle, struct cluster_queue *queue, struct turn *turn)
{
    const struct shape_line *line = cluster_queue_head_line(queue);
    struct kueue_workload *head = line->first;

    if (turn->nomination.workload != head)
        line_prefetch(line);
    if (turn->version != queue->family->version || turn->nomination.workload != head ||
        turn->sequence != head->key.sequence || head->has_cursor ||
        cycle->kueue->takes_no_shortcuts) {
        nominate(cycle->kueue, head, &turn->nomination);
        turn->sequence = head->key.sequence;
        turn->version =
            head->has_cursor || queue->held_ms == cycle->kueue->now_ms ? 0 : queue->family->version;
    }
    seat(cycle, turn);
}

static bool may_reserve(const struct cluster_queue *queue)
{
    return queue->node->reclaim != PREEMPT_ANY;
}

static void book(struct nomination *head)
{
    book_enter(head->queue->book, head->usage, 1);
    turn_of(head)->has_booked = true;
}

/* A head that finds no victims keeps later ones from what it could not take back. */
static void reserve(struct nomination *head)
{
    for (uint32_t i = 0; i < head->usage.count; i++) {
        struct quota_amount *request = &head->usage.amounts[i];
        const struct account *account = &head->queue->book->accounts[request->index];
        int64_t left = (head->level ? account->ceiling : account->quota) - account->used;

        request->amount = CLAMP(left, 0, request->amount);
    }
    turn_of(head)->version = 0;
    book(head);
}

static void enter_victims(const struct nomination *head, int sign)
{
    for (uint32_t i = 0; i < head->victim_count; i++)
        book_enter(head->victims[i]->queue->book, head->victims[i]->usage, sign);
}

static void enter_all_victims(const struct cycle *cycle, const struct nomination *head, int sign)
{
    enter_victims(head, sign);
    for (uint32_t i = 0; i < cycle->winner_count; i++)
        enter_victims(cycle->winners[i], sign);
}

static bool can_go_ahead(const struct cycle *cycle, const struct nomination *head)
{
    bool fits;

    for (uint32_t i = 0; i < head->victim_count; i++)
        if (head->victims[i]->is_victim)
            return false;
    if (!head->victim_count && !cycle->winner_count)
        return book_has_room(head->queue->book, head->usage);
    enter_all_victims(cycle, head, -1);
    fits = book_has_room(head->queue->book, head->usage);
    enter_all_victims(cycle, head, 1);
    return fits;
}

static void handle_hopeful(struct cycle *cycle, struct nomination *head)
{
    uint32_t place = 0;

    while (cycle->hopefuls[place] != head)
        place++;
    cycle->hopefuls[place] = cycle->hopefuls[--cycle->hopeful_count];
    turn_of(head)->verdict = can_go_ahead(cycle, head) ? WINS : IS_SKIPPED;
    if (turn_of(head)->verdict != WINS)
        return;
    for (uint32_t i = 0; i < head->victim_count; i++)
        head->victims[i]->is_victim = true;
    if (cycle->hopeful_count)
        book(head);
    cycle->winners[cycle->winner_count++] = head;
}

/* Bookings only grow. So once no head is left that could go ahead, the order of the rest does not
 * matter. */
static void skip_the_rest(struct cycle *cycle)
{
    for (uint32_t i = 0; i < cycle->hopeful_count; i++)
        if (can_go_ahead(cycle, cycle->hopefuls[i]))
            return;
    for (uint32_t i = 0; i < cycle->hopeful_count; i++)
        turn_of(cycle->hopefuls[i])->verdict = IS_SKIPPED;
    cycle->hopeful_count = 0;
}

static struct rivals find_rivals(const struct cycle *cycle)
{
    struct contender first = fair_contender(cycle->hopefuls[0]);
    struct rivals rivals = {first, first};

    for (uint32_t i = 1; i < cycle->hopeful_count; i++) {
        struct contender contender = fair_contender(cycle->hopefuls[i]);

        if (contender_beats(&contender, &rivals.first))
            rivals.first = contender;
        if (contender_beats(&rivals.last, &contender))
            rivals.last = contender;
    }
    return rivals;
}

/* Seat a hopeless head, unless it plainly changes nothing, or settles the cycle by itself. With
 * `rivals`, all heads are in one cohort under fair sharing, so their order is fixed. */
static bool take_hopeless_head(struct cycle *cycle, struct cluster_queue *queue,
                               const struct rivals *rivals)
{
    struct turn *turn = &cycle->turns[queue->book->index];
    struct shape_line *line = cluster_queue_head_line(queue);
    bool comes_first = false;

    if (rivals && line->fixed_usage.count) {
        struct contender contender = fixed_contender(line);

        if (contender_beats(&rivals->last, &contender))
            return false;
        comes_first = contender_beats(&contender, &rivals->first);
    }
    turn->version = 0;
    nominate_hopeless(cycle->kueue, line->first, &turn->nomination);
    if (comes_first) {
        reserve(&turn->nomination);
        skip_the_rest(cycle);
        book_enter(queue->book, turn->nomination.usage, -1);
        if (!cycle->hopeful_count)
            return false;
        nominate_hopeless(cycle->kueue, line->first, &turn->nomination);
    }
    seat(cycle, turn);
    return true;
}

/* A hopeless head matters only if it books quota, or if it can stand for its cohort in a knockout
 * whose order matters. The others are parked at once. */
static void take_heads(struct cycle *cycle, struct queue_family *family)
{
    bool is_fair = cycle->kueue->quotas->fair_strategies;
    bool any_reserves = false;
    bool order_matters;
    struct rivals rivals = {0};

    cycle->head_count = cycle->hopeful_count = cycle->winner_count = 0;
    for (uint32_t i = 0; i < family->listed_count; i++) {
        struct cluster_queue *queue = family->listed[i];
        struct turn *turn = &cycle->turns[queue->book->index];

        if (!turn->hopeless)
            take_head(cycle, queue, turn);
        any_reserves |= may_reserve(queue);
    }
    if (cycle->head_count == family->listed_count)
        return;
    order_matters = is_fair && family->has_levels && (any_reserves || cycle->hopeful_count > 1);
    if (is_fair && !family->has_levels && any_reserves && cycle->hopeful_count)
        rivals = find_rivals(cycle);
    for (uint32_t i = 0; i < family->listed_count; i++) {
        struct cluster_queue *queue = family->listed[i];

        if (!cycle->turns[queue->book->index].hopeless || !cluster_queue_has_head(queue))
            continue;
        if (cycle->hopeful_count && (order_matters || may_reserve(queue))) {
            if (take_hopeless_head(cycle, queue, rivals.first.line ? &rivals : NULL))
                continue;
            if (!cycle->hopeful_count) { /* Its next head will likely do the same. */
                family->listed[i] = family->listed[0];
                family->listed[0] = queue;
            }
        }
        if (!queue->node->is_strict) {
            cluster_queue_park_head(queue);
            cycle->has_parked = true;
        }
    }
}

static void handle_heads(struct cycle *cycle, bool admits_one)
{
    knockout_start(cycle->knockout, cycle->heads, cycle->head_count);
    while (cycle->hopeful_count) {
        struct nomination *head = knockout_next(cycle->knockout);

        if (turn_of(head)->verdict != FAILS)
            handle_hopeful(cycle, head);
        else if (head->mode == MODE_PREEMPT && may_reserve(head->queue))
            reserve(head);
        if (admits_one && turn_of(head)->verdict == WINS && head->mode == MODE_FIT)
            break;
        if (turn_of(head)->has_booked && !cycle->kueue->takes_no_shortcuts)
            skip_the_rest(cycle);
    }
}

static void decide(struct kueue *kueue, void *tag, void *preemptor)
{
    struct kueue_decision decision = {tag, preemptor};

    g_array_append_val(kueue->decisions, decision);
}

static void admit(struct kueue *kueue, const struct nomination *head)
{
    struct kueue_workload *workload = head->workload;
    const struct shape_line *line = workload->line;

    workload_stop_waiting(workload);
    for (uint32_t c = 0; c < line->choice_count; c++)
        workload->flavors[c] = line->choices[c].given->flavors[head->places[c]];
    workload->usage.count = head->usage.count;
    for (uint32_t i = 0; i < head->usage.count; i++)
        workload->usage.amounts[i] = head->usage.amounts[i];
    workload_take_quota(workload, kueue->now_ms);
    decide(kueue, workload->tag, NULL);
}

static void preempt(struct kueue *kueue, const struct nomination *head)
{
    for (uint32_t i = 0; i < head->victim_count; i++) {
        struct kueue_workload *victim = head->victims[i];

        victim->is_victim = false;
        loops_note_eviction(kueue, head->queue, victim);
        workload_release_quota(victim);
        decide(kueue, victim->tag, head->workload->tag);
    }
    workload_set_cursor(head->workload, false);
    if (!head->queue->node->is_strict)
        cluster_queue_make_sticky(head->workload);
}

static void keep_cursor(const struct nomination *head)
{
    struct kueue_workload *workload = head->workload;

    workload_set_cursor(workload, head->has_cursor);
    if (!head->has_cursor)
        return;
    for (uint32_t c = 0; c < workload->line->choice_count; c++)
        workload->cursor[c] = head->cursor[c];
    workload->cursor_cycle = head->queue->family->cycle;
    workload->cursor_generation = head->queue->generation;
}

/* Undo the bookings, and send the heads that have not won back to their queues. */
static enum cycle_result return_heads(struct cycle *cycle)
{
    enum cycle_result result = cycle->has_parked ? CYCLE_PARKED : CYCLE_IDLE;

    for (uint32_t i = 0; i < cycle->head_count; i++) {
        struct nomination *head = cycle->heads[i];
        const struct turn *turn = turn_of(head);

        if (turn->has_booked)
            book_enter(head->queue->book, head->usage, -1);
        if (turn->verdict == WINS || turn->verdict == IS_PUT_OFF)
            continue;
        if (head->has_cursor || head->workload->has_cursor)
            result = MIN(result, head->has_cursor ? CYCLE_SCANNING : CYCLE_RESCANS);
        keep_cursor(head);
        if (turn->verdict == FAILS && !head->has_cursor && !head->queue->node->is_strict) {
            cluster_queue_park_head(head->queue);
            result = CYCLE_PARKED;
        }
    }
    return result;
}

enum cycle_result cycle_run(struct cycle *cycle, struct queue_family *family, bool admits_one)
{
    enum cycle_result result;
    bool has_evicted = false;
    uint32_t hopeless = look_ahead(cycle, family);

    cycle->has_parked = false;
    if (hopeless)
        pass_over(cycle, family, hopeless);
    if (hopeless == ALL_HOPELESS)
        return CYCLE_IDLE;
    family->cycle++;
    take_heads(cycle, family);
    if (cycle->hopeful_count)
        handle_heads(cycle, admits_one);
    result = return_heads(cycle);
    for (uint32_t i = 0; i < cycle->winner_count; i++) {
        const struct nomination *head = cycle->winners[i];

        has_evicted |= head->mode == MODE_PREEMPT;
        (head->mode == MODE_FIT ? admit : preempt)(cycle->kueue, head);
    }
    if (has_evicted)
        loops_check(cycle->kueue, family);
    return cycle->winner_count ? CYCLE_DECIDED : result;
}
