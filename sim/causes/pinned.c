#include "sim/causes/pinned.h"

/* A change to a pin's node costs a step for each of its lines. It may have so many per event. */
#define MOST_STEPS 4

struct pin {
    const struct all_lines *all;
    const struct mig_pod *pod;
    struct few_nodes nodes;
    struct request_supply *supply; /* Of its nodes alone. NULL until a pod waits. */
    GQueue busy_lines;
};

struct pinned_line {
    struct pin *pin;
    GList link; /* In the pin's `busy_lines`. */
    struct pod_demand on_nodes;
    struct pod_demand elsewhere;
    enum cause cause; /* By `on_nodes`. NO_CAUSE while it is not counted. */
    int64_t since_ms;
    struct cause_times clock;
};

struct pins {
    const struct all_lines *all;
    GSList **on_node;
    GPtrArray *newcomers; /* Of lines, which may have left again. */
    size_t busy_count;
    uint64_t seen;
};

struct pins *pins_create(const struct all_lines *all)
{
    struct arena *arena = all->engine->arena;

    return ARENA_MAKE(arena, struct pins, all,
                      ARENA_NEW(arena, GSList *, mig_node_count(all->engine->cluster)),
                      arena_pointers(arena), .seen = NEVER_CAUGHT_UP);
}

struct pin *pins_add(struct pins *pins, const struct compiled_shape *line, size_t line_count)
{
    const struct engine *engine = pins->all->engine;
    struct few_nodes nodes = pod_few_nodes(&line->pod);

    if (!nodes.nodes || line->gang || line->minds_peers || engine->scenario->takes_no_shortcuts ||
        line_count * nodes.count > MOST_STEPS * (size_t)mig_node_count(engine->cluster))
        return NULL;

    struct pin *pin = ARENA_MAKE(engine->arena, struct pin, pins->all, &line->pod, .nodes = nodes);

    for (uint32_t i = 0; i < nodes.count; i++)
        pins->on_node[nodes.nodes[i]] =
            ARENA_MAKE(engine->arena, GSList, pin, pins->on_node[nodes.nodes[i]]);
    return pin;
}

void pin_enter(struct pin *pin, struct line_waits *own)
{
    const struct engine *engine = pin->all->engine;
    struct pod_size size = pod_size_of(&engine->shapes[own->line].pod);

    if (!pin->supply)
        pin->supply = supplies_on_nodes(engine->supplies, pin->pod, pin->nodes);
    own->pinned = ARENA_MAKE(
        engine->arena, struct pinned_line, pin, {.data = own}, {pin->supply, size, .together = 1},
        {supplies_elsewhere(engine->supplies, pin->pod), size, .together = 1}, .cause = NO_CAUSE);
    own->demands = &own->pinned->elsewhere;
}

struct cause_times pinned_read(const struct line_waits *own)
{
    const struct pinned_line *line = own->pinned;
    struct cause_times shown = line->clock;

    if (line->cause == CAUSE_CAPACITY) {
        struct cause_times of_family = family_read(own->family, own);

        cause_times_add(&shown, &of_family, 1);
    } else if (line->cause != NO_CAUSE) {
        shown.ms[line->cause] += (double)(line->pin->all->engine->now_ms - line->since_ms);
    }
    return shown;
}

struct cause_times *pinned_clock(const struct line_waits *own)
{
    return &own->pinned->clock;
}

/* The reading stays as it is, and runs by the new cause from now on. */
static void set_cause(const struct line_waits *own, enum cause cause)
{
    struct pinned_line *line = own->pinned;

    if (cause == line->cause)
        return;
    line->clock = pinned_read(own);
    line->cause = cause;
    line->since_ms = line->pin->all->engine->now_ms;
    if (cause == CAUSE_CAPACITY) {
        struct cause_times of_family = family_read(own->family, own);

        cause_times_add(&line->clock, &of_family, -1);
    }
}

void pinned_note(struct pins *pins, struct line_waits *own)
{
    if (own->parts_present) {
        g_queue_push_tail_link(&own->pinned->pin->busy_lines, &own->pinned->link);
        g_ptr_array_add(pins->newcomers, own);
        pins->busy_count++;
    } else {
        g_queue_unlink(&own->pinned->pin->busy_lines, &own->pinned->link);
        set_cause(own, NO_CAUSE);
        pins->busy_count--;
    }
}

static void refresh_line(const struct line_waits *own)
{
    if (own->parts_present)
        set_cause(own, demand_cause(&own->pinned->on_nodes));
}

static void refresh_node(void *pins, uint32_t node)
{
    for (const GSList *pin = ((struct pins *)pins)->on_node[node]; pin; pin = pin->next)
        for (const GList *line = ((struct pin *)pin->data)->busy_lines.head; line;
             line = line->next)
            refresh_line(line->data);
}

void pins_catch_up(struct pins *pins)
{
    if (!pins->busy_count)
        return;
    node_changes_catch_up(&pins->all->engine->supplies->changes, &pins->seen, refresh_node, pins);
    for (guint i = 0; i < pins->newcomers->len; i++)
        refresh_line(pins->newcomers->pdata[i]);
    g_ptr_array_set_size(pins->newcomers, 0);
}

enum cause pinned_cause(const struct line_waits *own)
{
    enum cause cause = demand_cause(&own->pinned->on_nodes);

    return cause == CAUSE_CAPACITY ? demand_cause(&own->pinned->elsewhere) : cause;
}
