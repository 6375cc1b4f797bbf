#include "sim/quota/prefetch_private.h"

#include "policies/support/prefetch.h"

#define FEW_SHAPES 1000
#define TEMPLATE_BYTES (2 * CACHE_LINE) /* With its kind, which follows it. */

enum load_step {
    ALL_LOADED,
    LOAD_WORKLOAD,
    LOAD_HANDLE,
    LOAD_BOOKS
};

struct prefetch {
    const struct stage *stage;
    uint32_t due_next; /* A pod. */
    enum load_step step;
};

static uint32_t shape_ahead(const struct engine *engine, uint32_t pod, uint32_t distance)
{
    return pod_at(engine->pods, MIN(pod + distance, engine->pods->len - 1))->shape;
}

/* Each step follows the pointers that the step before it has loaded, one arrival earlier. */
static void prefetch_arrivals(void *state, const struct engine *engine,
                              const struct pod_record *pod)
{
    const struct pod_template **templates = engine->compiled->workloads->templates;
    uint32_t third = shape_ahead(engine, pod->number, 3);
    uint32_t second = shape_ahead(engine, pod->number, 2);
    const struct compiled_shape *shape = &engine->shapes[second];
    const struct pod_template *next = templates[shape_ahead(engine, pod->number, 1)];

    prefetch_lines(&engine->shapes[third], sizeof *shape);
    __builtin_prefetch(&templates[third]);
    __builtin_prefetch(shape->category);
    if (shape->variant_count) {
        prefetch_lines(&engine->shapes[shape->first_variant],
                       MIN(shape->variant_count, 3) * sizeof *shape);
        __builtin_prefetch(&engine->compiled->workloads->choices[second]);
    }
    if (templates[second])
        prefetch_lines(templates[second], TEMPLATE_BYTES);
    if (next && next->alone)
        kueue_prefetch_spec(((const struct prefetch *)state)->stage->kueue, &next->alone->spec);
}

static void note_due_next(void *state, const struct engine *engine, const struct pod_record *pod)
{
    struct prefetch *own = state;

    *own = (struct prefetch){own->stage, pod->number, LOAD_WORKLOAD};
    __builtin_prefetch(&own->stage->members[pod->number]);
    prefetch_lines(shape_of(engine, pod), sizeof *engine->shapes);
}

/* Likewise, each event until a pod leaves follows one more pointer. */
static void prefetch_departure(void *state, const struct engine *engine, int64_t to_ms)
{
    struct prefetch *own = state;

    (void)to_ms;
    if (own->step == ALL_LOADED)
        return;

    const struct pod_record *pod = engine->records[own->due_next];
    const struct member *member = &own->stage->members[own->due_next];

    if (!pod || !member->workload || (own->step != LOAD_WORKLOAD && !member->workload->handle)) {
        own->step = ALL_LOADED;
    } else if (own->step == LOAD_WORKLOAD) {
        prefetch_lines(member->workload, sizeof *member->workload);
        prefetch_lines(member->template, TEMPLATE_BYTES);
        __builtin_prefetch(shape_of(engine, pod)->category);
        own->step = LOAD_HANDLE;
    } else if (own->step == LOAD_HANDLE) {
        kueue_prefetch_workload(member->workload->handle);
        own->step = LOAD_BOOKS;
    } else {
        kueue_prefetch_books(member->workload->handle);
        own->step = ALL_LOADED;
    }
}

void prefetch_watch(struct stage *stage)
{
    static const struct observer observer = {
        .on = {[STEP_SUBMITTED] = prefetch_arrivals, [STEP_DUE_NEXT] = note_due_next},
        .on_clock = prefetch_departure};

    if (stage->engine->compiled->shape_count > FEW_SHAPES)
        engine_watch(stage->engine, &observer,
                     ARENA_MAKE(stage->engine->arena, struct prefetch, .stage = stage));
}
