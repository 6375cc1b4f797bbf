#include "sim/causes/family_clocks.h"

#include "sim/causes/family_tree_private.h"
#include "sim/causes/fit_clocks.h"
#include "sim/causes/gang_cause.h"
#include "sim/causes/gang_room.h"
#include "sim/engine/seams.h"

#define BOXED_TURNS 16
#define MANY_LINES 12
#define BUSY_GANGS 8

void family_enter(struct family *family, struct line_waits *own)
{
    const struct engine *engine = family->all->engine;
    const struct compiled_shape *shape = &engine->shapes[own->line];
    uint32_t parts = line_part_count(shape);

    own->family = family;
    if (family->extremes)
        return;
    family->part_count = parts;
    /* If the queue passes over what does not fit, few pods wait with room, and the tree is quick
     * unless it has the sizes of several parts to tell apart. */
    family->may_count_by_fit =
        family->lines->len >= MANY_LINES && !shape->minds_peers &&
        (parts > 1 ? !engine->compiled->minds_trials : !queue_of(engine->scenario)->passes_over) &&
        !engine->scenario->takes_no_shortcuts;
    family->may_keep_cause =
        !shape->gang && !shape->minds_peers && !engine->scenario->takes_no_shortcuts;
    family->seen = NEVER_CAUGHT_UP;
    family->extremes = ARENA_NEW(engine->arena, struct pod_demand, 2 * (size_t)parts);
    for (uint32_t part = 0; part < parts; part++) {
        struct pod_size least;
        struct pod_size most;

        family_measure(family, whole_of(family), part, &least, &most);
        family->extremes[part] = demand_resized(&own->demands[part], least);
        family->extremes[parts + part] = demand_resized(&own->demands[part], most);
    }
}

void family_note(struct family *family, struct line_waits *own, uint32_t before)
{
    uint32_t now = own->parts_present;
    uint32_t gained = (uint32_t)(now > 0) - (before > 0);

    family->busy_lines += gained;
    family->busy_sum += gained * own->line;
    family->partial_lines +=
        (uint32_t)(now && now < family->part_count) - (before && before < family->part_count);
    if (now > before)
        family->seen = NEVER_CAUGHT_UP;
    if (family->boxes && !own->is_stale) {
        own->is_stale = true;
        g_ptr_array_add(family->stale, own);
    }
}

/* Peers matter only to pods that have room. */
static enum cause common_cause(const struct family *family, struct pod_demand *corners)
{
    const struct engine *engine = family->all->engine;
    const struct compiled_shape *shape = &engine->shapes[line_at(family, 0)];
    struct pod_demand *most = corners + family->part_count;

    if (engine->scenario->takes_no_shortcuts)
        return NO_CAUSE;

    enum cause cause = shape->gang ? gang_common_cause(engine->compiled, shape->gang, corners, most)
                                   : demand_common_cause(corners, most);

    return cause == CAUSE_QUEUE && shape->minds_peers ? NO_CAUSE : cause;
}

/* The range has a busy line. */
static void count_range(const struct family *family, struct range range, double elapsed_ms)
{
    while (!is_leaf(range)) {
        struct box *box = &family->boxes[middle_of(range)];
        bool has_lower = view_of(family, half_of(range, false)).least;

        if (has_lower && view_of(family, half_of(range, true)).least) {
            enum cause cause =
                box->has_partial_line ? NO_CAUSE : common_cause(family, corners_of(family, range));

            if (cause != NO_CAUSE) {
                box->clock.ms[cause] += elapsed_ms;
                box->has_counted = true;
                return;
            }
            count_range(family, half_of(range, true), elapsed_ms);
        }
        range = half_of(range, !has_lower);
    }

    struct line_waits *own = family->all->of_line[line_at(family, range.first)];

    own->clock.ms[line_cause(family->all, own)] += elapsed_ms;
}

/* The extremes of all lines cost nothing to keep, and mostly settle it. Where they have just failed
 * to, those of the busy lines are asked straight away for a while. */
static enum cause cause_of_all_busy(struct family *family)
{
    family->boxed_turns = (family->boxed_turns + 1) % BOXED_TURNS;
    family_refit_boxes(family);
    return common_cause(family, corners_of(family, whole_of(family)));
}

/* A pod that a policy declines may wait while the cluster is nearly empty, and every change to a
 * node would then need counting. It is cheaper to see that it still fits. */
static enum cause cause_of_only_line(struct family *family)
{
    const struct engine *engine = family->all->engine;
    struct line_waits *own = family->all->of_line[family->busy_sum];
    const struct mig_pod *pod = &engine->shapes[own->line].pod;

    if (family->fitted_line == own->line + 1) {
        if (mig_cluster_check(engine->cluster, pod, family->fitted_node) == MIG_FITS)
            return CAUSE_QUEUE;

        uint32_t node = mig_cluster_next_fit(engine->cluster, pod, 0);

        if (node != MIG_NO_NODE) {
            family->fitted_node = node;
            return CAUSE_QUEUE;
        }
    }

    enum cause cause = line_cause(family->all, own);

    family->fitted_line =
        cause == CAUSE_QUEUE && !engine->shapes[own->line].gang ? own->line + 1 : 0;
    return cause;
}

static void create_fit_clocks(struct family *family)
{
    g_autofree struct pod_size *sizes = g_new(struct pod_size, family->lines->len);

    for (uint32_t i = 0; i < family->lines->len; i++)
        sizes[i] = size_of_part(family, line_at(family, i), 0);
    family->fit_clocks =
        fit_clocks_create(family->all->engine->arena, family->extremes, sizes, family->lines->len);
}

/* The staircase of a gang costs about the square of its members, and the tree less for few lines.
 */
static bool gangs_count_by_fit(const struct family *family, const struct gang *gang)
{
    return family->busy_lines >=
               MAX(BUSY_GANGS, (uint64_t)gang->member_count * gang->member_count) &&
           !family->partial_lines &&
           gang_hinges_on_first_part(gang, family->extremes + family->part_count) &&
           gang_cause_if_too_large(gang, family->extremes) == CAUSE_CPU_MEMORY;
}

static bool count_by_fit(struct family *family, double elapsed_ms)
{
    const struct gang *gang = family->all->engine->shapes[line_at(family, 0)].gang;

    if (gang && !gangs_count_by_fit(family, gang))
        return false;
    if (!family->fit_clocks)
        create_fit_clocks(family);
    if (!fit_clocks_advance(family->fit_clocks, elapsed_ms))
        return false;
    family->clock.ms[CAUSE_CPU_MEMORY] += elapsed_ms;
    return true;
}

/* Returns false if it has counted the time instead. */
static bool find_common_cause(struct family *family, double elapsed_ms)
{
    if (family->busy_lines == 1) {
        const struct compiled_shape *line = &family->all->engine->shapes[family->busy_sum];

        family->common_cause = cause_of_only_line(family);
        if (!line->gang && !line->minds_peers)
            return true;
        family->clock.ms[family->common_cause] += elapsed_ms;
        return false;
    }
    family->common_cause = family->boxed_turns && !family->may_count_by_fit
                               ? NO_CAUSE
                               : common_cause(family, family->extremes);
    if (family->common_cause != NO_CAUSE)
        return true;
    if (family->may_count_by_fit && count_by_fit(family, elapsed_ms))
        return false;
    family->common_cause = cause_of_all_busy(family);
    return true;
}

/* Under overload the nodes that change are mostly too full to matter to lone pods. */
static bool cause_still_holds(const struct family *family)
{
    struct request_supply *supply = family->extremes->supply;

    if (!family->may_keep_cause || family->busy_lines == 1 || family->seen == NEVER_CAUGHT_UP ||
        family->common_cause > CAUSE_FRAGMENTATION)
        return false;
    request_supply_catch_up(supply);
    return supply->recounts == family->recounts &&
           (family->common_cause < CAUSE_FRAGMENTATION || request_supply_has_plenty(supply));
}

void family_count(struct family *family, double elapsed_ms)
{
    struct node_changes *changes = &family->all->engine->supplies->changes;

    if (!node_changes_are_seen(changes, family->seen)) {
        if (!cause_still_holds(family) && !find_common_cause(family, elapsed_ms))
            return;
        family->recounts = family->extremes->supply->recounts;
        family->seen = node_changes_mark_seen(changes);
    }
    if (family->common_cause != NO_CAUSE && !family->partial_lines) {
        family->clock.ms[family->common_cause] += elapsed_ms;
        return;
    }
    family_refit_boxes(family);
    for (int half = 0; half < 2; half++)
        if (view_of(family, half_of(whole_of(family), half)).least)
            count_range(family, half_of(whole_of(family), half), elapsed_ms);
}

struct cause_times family_read(const struct family *family, const struct line_waits *own)
{
    struct cause_times shown = own->clock;

    cause_times_add(&shown, &family->clock, 1);
    if (family->fit_clocks) {
        double fitted_ms = fit_clocks_read(family->fit_clocks, own->demands->size);

        shown.ms[CAUSE_QUEUE] += fitted_ms;
        shown.ms[CAUSE_CPU_MEMORY] -= fitted_ms;
    }
    for (struct range range = whole_of(family); family->boxes && !is_leaf(range);
         range = half_of(range, family->all->leaves[own->line] >= middle_of(range)))
        if (family->boxes[middle_of(range)].has_counted)
            cause_times_add(&shown, &family->boxes[middle_of(range)].clock, 1);
    return shown;
}
