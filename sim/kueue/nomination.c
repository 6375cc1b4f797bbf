#include "sim/kueue/nomination.h"

#include "sim/kueue/classic_victims.h"
#include "sim/kueue/fair_victims.h"
#include "sim/kueue/reach.h"

enum fit_kind {
    NO_FIT,
    NO_VICTIMS,
    BY_PREEMPTING,
    BY_RECLAIMING,
    FITS
};

struct grade {
    enum fit_kind kind;
    uint32_t level;
};

/* A flavor for one choice. */
struct offer {
    uint32_t place;
    struct grade grade; /* Of its worst resource. */
    uint32_t highest_level;
    uint64_t short_requests; /* Bits by place among the choice's requests. */
};

/* Kueue allows 64 resources in a group; any beyond share the last bit. */
static uint64_t request_bit(uint32_t place)
{
    return UINT64_C(1) << MIN(place, 63);
}

static bool is_better(const struct quota_node *node, struct grade a, struct grade b)
{
    if (a.kind == NO_FIT || b.kind == NO_FIT)
        return a.kind != NO_FIT;
    if (a.kind == b.kind)
        return a.level < b.level;
    if (node->prefers_preemption && MIN(a.kind, b.kind) != NO_VICTIMS && a.level != b.level)
        return a.level < b.level;
    return a.kind > b.kind;
}

/* If it finds any, they are off the books until search_restore(). */
static bool find_victims(struct kueue *kueue, const struct nomination *nomination,
                         struct usage request, struct usage shortage)
{
    struct victim_search *search = kueue->search;
    struct cluster_queue *queue = nomination->queue;

    if (!queue_preempts(queue) || queue->held_ms == kueue->now_ms)
        return false;
    for (uint32_t i = 0; i < shortage.count && !kueue->takes_no_shortcuts; i++) {
        uint32_t pair = shortage.amounts[i].index;

        if (usage_of(request, pair) > reach_of(kueue->reach, queue, nomination->workload, pair))
            return false;
    }
    search->preemptor = nomination->workload;
    search->queue = queue;
    search->request = request;
    search->shortage = shortage;
    search->victim_count = 0;
    return kueue->quotas->fair_strategies ? find_fair_victims(search)
                                          : find_classic_victims(search);
}

static void keep_victims(struct nomination *nomination, const struct victim_search *search)
{
    if (nomination->victim_capacity < search->victim_count) {
        nomination->victim_capacity = search->victim_capacity;
        nomination->victims =
            g_renew(struct kueue_workload *, nomination->victims, nomination->victim_capacity);
    }
    nomination->victim_count = search->victim_count;
    for (uint32_t i = 0; i < search->victim_count; i++)
        nomination->victims[i] = search->victims[i];
}

static struct grade grade_by_victims(struct kueue *kueue, struct nomination *nomination,
                                     struct quota_amount request, uint32_t level)
{
    struct victim_search *search = kueue->search;
    struct usage alone = {&request, 1};
    struct grade grade = {BY_RECLAIMING, 0};

    if (!find_victims(kueue, nomination, alone, alone))
        return (struct grade){NO_VICTIMS, level};
    grade.level = book_lender(nomination->queue->book, request.index, request.amount)->height;
    search_restore(search);
    for (uint32_t i = 0; i < search->victim_count; i++)
        if (search->victims[i]->queue == nomination->queue)
            grade.kind = BY_PREEMPTING;
    return grade;
}

static struct grade grade_pair(struct kueue *kueue, struct nomination *nomination, uint32_t pair,
                               int64_t amount)
{
    const struct quota_node *node = nomination->queue->node;
    const struct account *account = &nomination->queue->book->accounts[pair];
    const struct book *lender;

    if (amount > account->most)
        return (struct grade){NO_FIT, 0};
    lender = book_lender(nomination->queue->book, pair, amount);
    if (amount <= account_available(account))
        return (struct grade){FITS, lender->height};
    if (amount <= account->quota || lender->parent || node->preempts_to_borrow ||
        (kueue->quotas->fair_strategies && node->reclaim != PREEMPT_NEVER))
        return grade_by_victims(kueue, nomination, (struct quota_amount){pair, amount},
                                lender->height);
    return (struct grade){NO_FIT, 0};
}

static struct offer grade_flavor(struct kueue *kueue, struct nomination *nomination,
                                 const struct flavor_choice *choice, uint32_t place)
{
    const uint32_t *pairs = choice->pairs + (size_t)place * choice->given->resource_count;
    struct offer offer = {.place = place, .grade = {FITS, 0}};

    for (uint32_t r = 0; r < choice->request_count && offer.grade.kind != NO_FIT; r++) {
        uint32_t pair = pairs[choice->requests[r].index];
        int64_t amount = choice->requests[r].amount;
        struct grade grade =
            grade_pair(kueue, nomination, pair, usage_of(nomination->usage, pair) + amount);

        if (r == 0 || is_better(nomination->queue->node, offer.grade, grade))
            offer.grade = grade;
        offer.highest_level = MAX(offer.highest_level, grade.level);
        if (grade.kind != FITS)
            offer.short_requests |= request_bit(r);
    }
    return offer;
}

static bool ends_scan(const struct quota_node *node, struct grade grade)
{
    return grade.kind > NO_VICTIMS && (grade.kind == FITS || !node->tries_next_if_preempting) &&
           (grade.level == 0 || !node->tries_next_if_borrowing);
}

/* `cursor` is where the scan starts, and then where the next one would. */
static struct offer scan_flavors(struct kueue *kueue, struct nomination *nomination,
                                 const struct flavor_choice *choice, uint32_t *cursor)
{
    const struct resource_group *group = choice->given;
    struct offer best = {.grade = {NO_FIT, 0}};
    uint32_t place = *cursor;

    *cursor = 0;
    for (; place < group->flavor_count; place++) {
        struct offer offer;

        if (choice_bars(choice, place))
            continue;
        offer = grade_flavor(kueue, nomination, choice, place);
        if (ends_scan(nomination->queue->node, offer.grade)) {
            *cursor = place + 1 < group->flavor_count ? place + 1 : 0;
            return offer;
        }
        if (is_better(nomination->queue->node, offer.grade, best.grade))
            best = offer;
    }
    return best;
}

static void accept(struct nomination *nomination, const struct flavor_choice *choice,
                   const struct offer *offer)
{
    const uint32_t *pairs = choice->pairs + (size_t)offer->place * choice->given->resource_count;

    for (uint32_t r = 0; r < choice->request_count; r++) {
        uint32_t pair = pairs[choice->requests[r].index];

        usage_add(&nomination->usage, pair, choice->requests[r].amount);
        if (offer->short_requests & request_bit(r))
            usage_add(&nomination->shortage, pair, 0);
    }
    nomination->level = MAX(nomination->level, offer->highest_level);
    if (offer->grade.kind != FITS)
        nomination->mode = MODE_PREEMPT;
}

/* A pod set that gets no flavor leaves no trace, but the sets before it do. */
static void withdraw_set(struct nomination *nomination, uint32_t set, uint32_t chosen)
{
    const struct shape_line *line = nomination->workload->line;

    for (uint32_t c = 0; c < line->choice_count; c++) {
        const struct flavor_choice *choice = &line->choices[c];
        const uint32_t *pairs;

        if (choice->set < set)
            continue;
        nomination->cursor[c] = 0;
        if (c >= chosen)
            continue;
        pairs = choice->pairs + (size_t)nomination->places[c] * choice->given->resource_count;
        for (uint32_t r = 0; r < choice->request_count; r++)
            usage_add(&nomination->usage, pairs[choice->requests[r].index],
                      -choice->requests[r].amount);
    }
    while (nomination->usage.count &&
           !nomination->usage.amounts[nomination->usage.count - 1].amount)
        nomination->usage.count--;
    nomination->mode = MODE_NO_FIT;
}

static bool is_cursor_valid(const struct kueue_workload *head)
{
    const struct cluster_queue *queue = head->queue;

    return head->has_cursor && (queue->family->cycle - head->cursor_cycle <= 1 ||
                                queue->generation == head->cursor_generation);
}

static void choose_flavors(struct kueue *kueue, struct nomination *nomination)
{
    const struct kueue_workload *head = nomination->workload;
    const struct shape_line *line = head->line;
    bool resumes = is_cursor_valid(head);
    uint32_t c = 0;

    for (; c < line->choice_count && line->choices[c].set < line->uncovered_set; c++) {
        struct offer offer;

        nomination->cursor[c] = resumes ? head->cursor[c] : 0;
        offer = scan_flavors(kueue, nomination, &line->choices[c], &nomination->cursor[c]);
        if (offer.grade.kind == NO_FIT) {
            withdraw_set(nomination, line->choices[c].set, c);
            return;
        }
        nomination->places[c] = offer.place;
        accept(nomination, &line->choices[c], &offer);
    }
    if (line->uncovered_set < line->spec->set_count)
        withdraw_set(nomination, line->uncovered_set, c);
}

static void make_room(struct nomination *nomination, uint32_t capacity)
{
    nomination->capacity = capacity;
    nomination->usage.amounts = g_renew(struct quota_amount, nomination->usage.amounts, capacity);
    nomination->shortage.amounts =
        g_renew(struct quota_amount, nomination->shortage.amounts, capacity);
    nomination->places = g_renew(uint32_t, nomination->places, capacity);
    nomination->cursor = g_renew(uint32_t, nomination->cursor, capacity);
}

static void begin(struct nomination *nomination, struct kueue_workload *head)
{
    const struct shape_line *line = head->line;

    if (nomination->capacity < line->request_count)
        make_room(nomination, line->request_count);
    nomination->workload = head;
    nomination->queue = line->queue;
    nomination->mode = MODE_FIT;
    nomination->level = 0;
    nomination->usage.count = nomination->shortage.count = nomination->victim_count = 0;
    nomination->has_cursor = false;
}

void nominate(struct kueue *kueue, struct kueue_workload *head, struct nomination *nomination)
{
    begin(nomination, head);
    choose_flavors(kueue, nomination);
    for (uint32_t c = 0; c < head->line->choice_count; c++)
        nomination->has_cursor |= nomination->cursor[c] > 0;
    if (nomination->mode == MODE_PREEMPT &&
        find_victims(kueue, nomination, nomination->usage, nomination->shortage)) {
        search_restore(kueue->search);
        keep_victims(nomination, kueue->search);
    }
}

void nominate_hopeless(struct kueue *kueue, struct kueue_workload *head,
                       struct nomination *nomination)
{
    const struct cluster_queue *queue = head->queue;
    struct usage usage = head->line->fixed_usage;
    /* Victims for another of its pairs could lower its level. */
    bool level_counts = !kueue->quotas->fair_strategies || queue->node->reclaim != PREEMPT_ANY;

    if (!usage.count || (level_counts && queue_preempts(queue))) {
        nominate(kueue, head, nomination);
        return;
    }
    begin(nomination, head);
    nomination->mode = MODE_PREEMPT;
    for (uint32_t i = 0; i < usage.count; i++) {
        struct quota_amount request = usage.amounts[i];
        uint32_t level = book_lender(queue->book, request.index, request.amount)->height;

        nomination->usage.amounts[nomination->usage.count++] = request;
        nomination->level = MAX(nomination->level, level);
    }
}

void nomination_clear(struct nomination *nomination)
{
    g_free(nomination->usage.amounts);
    g_free(nomination->shortage.amounts);
    g_free(nomination->places);
    g_free(nomination->cursor);
    g_free(nomination->victims);
}
