/* Sorts backfill's lines into kinds, and keeps each kind's trees up to date. */
#include "migpolicy/peers.h"
#include "sim/queue/fillers.h"
#include "sim/queue/fillers_private.h"

struct outline {
    struct mig_pod least;
    uint32_t members;
    bool are_on_own_nodes;
    bool is_mixed;
};

static struct outline outline_of(const struct compiled_shape *shapes, uint32_t line)
{
    const struct gang *gang = shapes[line].gang;
    struct outline outline = {mig_pod_without_peers(shapes[line].pod), 0, gang != NULL, false};

    for (uint32_t i = 0; gang && i < gang->part_count; i++) {
        const struct compiled_shape *part = &shapes[gang->parts[i].shape];

        if (mig_request_base(part->pod.request) != outline.least.request ||
            part->pod.bound != outline.least.bound || part->pod.node != outline.least.node) {
            outline.is_mixed = true;
            continue;
        }
        outline.members += gang->parts[i].count;
        outline.are_on_own_nodes &= part->source->needs_own_node;
        outline.least.cpu_milli = MIN(outline.least.cpu_milli, part->pod.cpu_milli);
        outline.least.memory_bytes = MIN(outline.least.memory_bytes, part->pod.memory_bytes);
    }
    return outline;
}

static gint by_kind(gconstpointer a, gconstpointer b, gpointer outlines)
{
    const struct outline *first = (struct outline *)outlines + ((const struct branch *)a)->line;
    const struct outline *second = (struct outline *)outlines + ((const struct branch *)b)->line;
    const int64_t differences[] = {
        (int64_t)mig_request_id(first->least.request) - mig_request_id(second->least.request),
        first->least.bound - second->least.bound, (int64_t)first->least.node - second->least.node,
        (int64_t)first->members - second->members,
        first->are_on_own_nodes - second->are_on_own_nodes};

    for (size_t i = 0; i < G_N_ELEMENTS(differences); i++)
        if (differences[i])
            return differences[i] < 0 ? -1 : 1;
    return 0;
}

static struct kind form_kind(struct fillers *fillers, uint32_t number,
                             const struct outline *outlines, struct branch *lines, uint32_t count)
{
    const struct outline *first = &outlines[lines->line];
    struct kind kind = {.gaps = {first->least, lines->line, first->members,
                                 .are_on_own_nodes = first->are_on_own_nodes},
                        .line_count = count};

    size_tree_arrange(lines, count);
    for (uint32_t i = 0; i < count; i++) {
        kind.is_mixed |= outlines[lines[i].line].is_mixed;
        kind.is_uncountable |= fillers->engine->shapes[lines[i].line].minds_peers;
        fillers->lines[lines[i].line] = (struct filler_line){
            .size = least_size_of(&lines[i]), .first_order = NO_ORDER, .kind = number, .leaf = i};
    }
    return kind;
}

/* A line's leaf is chosen by its size, and by about where in the queue one of its pods will stand.
 * Most often that is the only one. */
static GArray *list_lines(const struct engine *engine, struct outline *outlines)
{
    GArray *lines = g_array_new(false, false, sizeof(struct branch));
    g_autofree uint32_t *pods = g_new0(uint32_t, engine->compiled->shape_count);

    for (uint32_t i = 0; i < engine->submitted; i++)
        pods[engine->shapes[pod_at(engine->pods, i)->shape].line] = i;
    for (uint32_t i = 0; i < engine->compiled->shape_count; i++) {
        if (!engine->shapes[i].can_run || engine->shapes[i].line != i)
            continue;
        outlines[i] = outline_of(engine->shapes, i);

        uint64_t order = waiting_order_by_priority(engine->shapes[i].pod.priority, pods[i]);
        struct branch line = {
            0,
            {outlines[i].least.cpu_milli, outlines[i].least.memory_bytes, (int64_t)(order / 2)},
            i};

        g_array_append_val(lines, line);
    }
    return lines;
}

static void form_kinds(struct fillers *fillers)
{
    const struct engine *engine = fillers->engine;
    g_autofree struct outline *outlines = g_new(struct outline, engine->compiled->shape_count);
    g_autoptr(GArray) lines = list_lines(engine, outlines);
    GArray *kinds = arena_array(engine->arena, sizeof(struct kind));
    struct branch *all = (void *)lines->data;

    g_array_sort_with_data(lines, by_kind, outlines);
    for (guint first = 0, end = 0; first < lines->len; first = end) {
        while (end < lines->len && by_kind(&all[first], &all[end], outlines) == 0)
            end++;

        struct kind kind = form_kind(fillers, kinds->len, outlines, all + first, end - first);

        g_array_append_val(kinds, kind);
    }
    fillers->kinds = (void *)kinds->data;
    fillers->busy = ARENA_NEW(engine->arena, uint32_t, kinds->len);
    fillers->taking_part = ARENA_NEW(engine->arena, struct kind *, kinds->len);
}

static void free_arrays(void *fillers)
{
    g_free(((struct fillers *)fillers)->positions);
    g_free(((struct fillers *)fillers)->turns.heap);
}

struct fillers *fillers_create(struct engine *engine, const struct waiting *waiting,
                               struct reservation *reservation)
{
    struct arena *arena = engine->arena;
    struct fillers *fillers =
        ARENA_MAKE(arena, struct fillers, engine, waiting, reservation,
                   .lines = ARENA_NEW(arena, struct filler_line, engine->compiled->shape_count),
                   .positions = g_new(uint32_t, engine->submitted),
                   .noted_room = arena_array(arena, sizeof(struct pod_size)),
                   .insisted = arena_array(arena, sizeof(uint32_t)));

    form_kinds(fillers);
    return arena_own(arena, fillers, free_arrays);
}

static void create_trees(struct fillers *fillers, struct kind *kind)
{
    const struct engine *engine = fillers->engine;

    kind->foresight = mig_scheduler_foresight(engine->scheduler, kind->gaps.least.request);
    kind->tree = size_tree_create(engine->arena, kind->line_count);
    if (!kind->gaps.members &&
        (kind->foresight == MIG_ANY_FREE_GPUS || kind->foresight == MIG_ANY_ONE_DEVICE)) {
        kind->counted = ARENA_NEW(engine->arena, struct tally, 2 * (size_t)kind->tree.leaves);
        fillers->counts_lines = true;
    }
}

static void recount_line(const struct kind *kind, const struct filler_line *line, uint64_t order)
{
    size_t at = kind->tree.leaves + line->leaf;

    if (order == kind->tree.branches[at].order)
        return;
    kind->counted[at] =
        order == NO_ORDER ? (struct tally){0} : (struct tally){1, order, line->size};
    while (at /= 2) {
        const struct tally *halves = &kind->counted[2 * at];

        kind->counted[at] = (struct tally){halves[0].count + halves[1].count,
                                           MAX(halves[0].last_order, halves[1].last_order),
                                           pod_size_most(halves[0].most, halves[1].most)};
    }
}

static void update_line(struct fillers *fillers, uint32_t number)
{
    const struct filler_line *line = &fillers->lines[number];
    struct kind *kind = &fillers->kinds[line->kind];
    struct branch leaf = EMPTY_BRANCH;
    bool was_busy = kind_root(kind)->order != NO_ORDER;

    if (waiting_has_line(fillers->waiting, number))
        leaf = (struct branch){
            waiting_line_order(fillers->waiting, number),
            {line->size.cpu_milli, line->size.memory_bytes, run_lengths_shortest_ms(line->lengths)},
            number};
    if (kind->counted)
        recount_line(kind, line, leaf.order);
    size_tree_set(&kind->tree, line->leaf, leaf);
    if (!was_busy) {
        kind->position = fillers->busy_count++;
        fillers->busy[kind->position] = line->kind;
    } else if (kind_root(kind)->order == NO_ORDER) {
        uint32_t moved = fillers->busy[--fillers->busy_count];

        fillers->busy[kind->position] = moved;
        fillers->kinds[moved].position = kind->position;
    }
}

void fillers_add(struct fillers *fillers, const struct pod_record *pod, int64_t length_ms,
                 bool may_share)
{
    uint32_t number = shape_of(fillers->engine, pod)->line;
    struct filler_line *line = &fillers->lines[number];
    struct kind *kind = &fillers->kinds[line->kind];

    if (!kind->tree.branches)
        create_trees(fillers, kind);
    if (!line->lengths)
        line->lengths = run_lengths_create(fillers->engine->arena, fillers->positions);
    kind->gaps.may_share |= may_share && !kind->gaps.members;
    kind->is_uncountable |= !may_share;
    run_lengths_add(line->lengths,
                    (struct run_length){waiting_order(fillers->waiting, pod->number), pod->number},
                    length_ms);
    update_line(fillers, number);
}

void fillers_remove(struct fillers *fillers, const struct pod_record *pod)
{
    uint32_t line = shape_of(fillers->engine, pod)->line;

    fillers->failures = 0;
    run_lengths_remove(fillers->lines[line].lengths, pod->number);
    update_line(fillers, line);
}
