#include "sim/kueue/setup.h"

#include "policies/support/prefetch.h"

static uint32_t cells_before(const struct quota_node *node, uint32_t group)
{
    uint32_t cells = 0;

    for (uint32_t g = 0; g < group; g++)
        cells += node->groups[g].flavor_count * node->groups[g].resource_count;
    return cells;
}

static void list_cells(struct kueue *kueue, struct cluster_queue *queue)
{
    const struct quota_node *node = queue->node;

    queue->pairs = ARENA_NEW(kueue->arena, uint32_t, cells_before(node, node->group_count));
    for (uint32_t g = 0; g < node->group_count; g++)
        for (uint32_t f = 0; f < node->groups[g].flavor_count; f++)
            for (uint32_t r = 0; r < node->groups[g].resource_count; r++)
                queue->pairs[queue->cell_count++] = books_pair(
                    &kueue->books, node->groups[g].flavors[f], node->groups[g].resources[r]);
}

static void set_up_queue(struct kueue *kueue, struct book *book, struct queue_family *families)
{
    struct cluster_queue *queue = &kueue->queues[book->index];
    struct book *root = book;

    while (root->parent)
        root = root->parent;
    *queue = (struct cluster_queue){.book = book,
                                    .node = book->node,
                                    .family = &families[root->index],
                                    .generation = 1,
                                    .held_ms = INT64_MIN};
    queue->wakes = &queue->family->wakes;
    queue->family->root = root;
    queue->family->queue_count++;
    queue->family->version = 1;
    queue->family->has_levels |= book->parent && book->parent != root;
    queue->largest = ARENA_NEW(kueue->arena, int64_t, kueue->books.pair_count);
    list_cells(kueue, queue);
    queue->thresholds.amounts = ARENA_NEW(kueue->arena, struct quota_amount, queue->cell_count);
}

static void list_admitted_if_needed(struct kueue *kueue, struct queue_family *family)
{
    bool preempts = false;

    for (uint32_t q = 0; q < family->queue_count; q++)
        preempts |= queue_preempts(family->queues[q]);
    if (!preempts)
        return;
    family->least_held = ARENA_NEW(kueue->arena, int64_t, kueue->books.pair_count);
    for (uint32_t pair = 0; pair < kueue->books.pair_count; pair++)
        family->least_held[pair] = NO_LIMIT;
    for (uint32_t q = 0; q < family->queue_count; q++)
        family->queues[q]->admitted = admitted_create(kueue->arena, kueue->books.pair_count);
}

void set_up_queues(struct kueue *kueue)
{
    uint32_t count = kueue->books.count;
    struct queue_family *families = ARENA_NEW(kueue->arena, struct queue_family, count);

    kueue->queues = ARENA_NEW(kueue->arena, struct cluster_queue, count);
    for (uint32_t n = 0; n < count; n++)
        if (!kueue->books.all[n].node->is_cohort)
            set_up_queue(kueue, &kueue->books.all[n], families);
    for (struct queue_family *family = families; family < families + count; family++) {
        family->queues = ARENA_NEW(kueue->arena, struct cluster_queue *, family->queue_count);
        family->listed = ARENA_NEW(kueue->arena, struct cluster_queue *, family->queue_count);
        family->queue_count = 0;
        family->link.data = family;
    }
    for (struct cluster_queue *queue = kueue->queues; queue < kueue->queues + count; queue++)
        if (queue->node && !queue->node->inactive)
            queue->family->queues[queue->family->queue_count++] = queue;
    for (uint32_t n = 0; n < count; n++)
        list_admitted_if_needed(kueue, &families[n]);
}

uint32_t place_in_group(const struct resource_group *group, uint32_t resource)
{
    uint32_t place = 0;

    while (place < group->resource_count && group->resources[place] != resource)
        place++;
    return place;
}

/* Its requests are written to `requests`. */
static struct flavor_choice choice_of(const struct shape_line *line, uint32_t set, uint32_t group,
                                      struct quota_amount *requests)
{
    const struct pod_set *pods = &line->spec->sets[set];
    uint32_t first_cell = cells_before(line->queue->node, group);
    struct flavor_choice choice = {.set = set,
                                   .group = group,
                                   .given = &line->queue->node->groups[group],
                                   .first_cell = first_cell,
                                   .pairs = line->queue->pairs + first_cell,
                                   .barred_flavors = pods->barred_flavors,
                                   .requests = requests};

    for (uint32_t r = 0; r < pods->request_count; r++) {
        uint32_t place = place_in_group(choice.given, pods->requests[r].index);

        if (place < choice.given->resource_count && pods->requests[r].amount > 0)
            requests[choice.request_count++] =
                (struct quota_amount){place, MIN(pods->requests[r].amount, 2 * VAST_QUOTA)};
    }
    return choice;
}

/* Its pod sets may all come to one flavor. */
static void note_largest(const struct shape_line *line, const struct flavor_choice *choice)
{
    for (uint32_t place = 0; place < choice->given->flavor_count; place++)
        for (uint32_t r = 0; r < choice->request_count; r++) {
            uint32_t pair =
                choice->pairs[place * choice->given->resource_count + choice->requests[r].index];
            int64_t each = MIN(choice->requests[r].amount, VAST_QUOTA / line->spec->set_count);

            line->queue->largest[pair] =
                MAX(line->queue->largest[pair], each * line->spec->set_count);
        }
}

static void list_choices(struct kueue *kueue, struct shape_line *line)
{
    const struct workload_spec *spec = line->spec;
    const struct quota_node *node = line->queue->node;
    size_t request_count = 0;
    struct flavor_choice *choices;
    struct quota_amount *requests;

    for (uint32_t set = 0; set < spec->set_count; set++)
        request_count += spec->sets[set].request_count;
    line->choices = choices =
        ARENA_NEW(kueue->arena, struct flavor_choice, (size_t)spec->set_count * node->group_count);
    requests = ARENA_NEW(kueue->arena, struct quota_amount, request_count);
    for (uint32_t set = 0; set < spec->set_count; set++)
        for (uint32_t group = 0; group < node->group_count; group++) {
            struct flavor_choice choice =
                choice_of(line, set, group, requests + line->request_count);

            line->request_count += choice.request_count;
            if (!choice.request_count)
                continue;
            choices[line->choice_count++] = choice;
            line->open_choices += choice.given->flavor_count > 1;
            note_largest(line, &choice);
        }
}

static uint32_t first_uncovered_set(const struct workload_spec *spec, const struct quota_node *node)
{
    for (uint32_t set = 0; set < spec->set_count; set++)
        for (uint32_t r = 0; r < spec->sets[set].request_count; r++)
            if (spec->sets[set].requests[r].amount > 0 &&
                !quota_node_covers(node, spec->sets[set].requests[r].index))
                return set;
    return spec->set_count;
}

static struct usage fixed_usage(struct kueue *kueue, const struct shape_line *line)
{
    struct usage none = {NULL, 0};
    struct usage usage = {ARENA_NEW(kueue->arena, struct quota_amount, line->request_count), 0};

    if (line->open_choices || line->uncovered_set < line->spec->set_count)
        return none;
    for (uint32_t c = 0; c < line->choice_count; c++) {
        const struct flavor_choice *choice = &line->choices[c];

        if (!choice->given->flavor_count || choice_bars(choice, 0))
            return none;
        for (uint32_t r = 0; r < choice->request_count; r++) {
            uint32_t pair = choice->pairs[choice->requests[r].index];

            usage_add(&usage, pair, choice->requests[r].amount);
            if (usage_of(usage, pair) > line->queue->book->accounts[pair].quota)
                return none;
        }
    }
    return usage;
}

/* Its two arrays lie before it. With three cells, a walk of the tree reads one cache line of each.
 */
static struct shape_line *allocate_line(struct arena *arena, size_t cells)
{
    size_t walked = offsetof(struct shape_line, watched);
    size_t lines = (2 * cells * sizeof(int64_t) + walked + CACHE_LINE - 1) / CACHE_LINE;
    size_t start = lines * CACHE_LINE - walked;

    return (void *)((char *)arena_alloc_lines(arena, start + sizeof(struct shape_line)) + start);
}

struct shape_line *line_of_spec(struct kueue *kueue, const struct workload_spec *spec)
{
    struct cluster_queue *queue = &kueue->queues[spec->queue];
    struct shape_line *line;

    if (spec->number >= kueue->lines->len)
        g_ptr_array_set_size(kueue->lines, (gint)spec->number + 1);
    if (kueue->lines->pdata[spec->number])
        return kueue->lines->pdata[spec->number];
    line = allocate_line(kueue->arena, queue->cell_count);
    *line = (struct shape_line){.queue = queue,
                                .spec = spec,
                                .uncovered_set = first_uncovered_set(spec, queue->node),
                                .lot = (uint32_t)stir(stir(1, spec->number), 1)};
    list_choices(kueue, line);
    line->least = (int64_t *)line - queue->cell_count;
    line->watched = line->least - queue->cell_count;
    line->fixed_usage = fixed_usage(kueue, line);
    kueue->lines->pdata[spec->number] = line;
    return line;
}
