#include "sim/quota/prefetch_private.h"

#include "policies/support/prefetch.h"

#define FEW_SHAPES 1000
#define TEMPLATE_BYTES (2 * CACHE_LINE) /* With its kind, which follows it. */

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
    if (shape->variant_count) {
        prefetch_lines(&engine->shapes[shape->first_variant],
                       MIN(shape->variant_count, 3) * sizeof *shape);
        __builtin_prefetch(&engine->compiled->workloads->choices[second]);
    }
    if (templates[second])
        prefetch_lines(templates[second], TEMPLATE_BYTES);
    if (next && next->alone)
        kueue_prefetch_spec(((const struct stage *)state)->kueue, &next->alone->spec);
}

static void prefetch_member(void *stage, const struct engine *engine, const struct pod_record *pod)
{
    const struct member *member = &((const struct stage *)stage)->members[pod->number];

    prefetch_lines(shape_of(engine, pod), sizeof *engine->shapes);
    if (member->workload) {
        prefetch_lines(member->workload, sizeof *member->workload);
        prefetch_lines(member->template, TEMPLATE_BYTES);
    }
}

static void prefetch_quota(void *stage, const struct engine *engine, const struct pod_record *pod)
{
    const struct member *member = &((const struct stage *)stage)->members[pod->number];

    __builtin_prefetch(shape_of(engine, pod)->category);
    if (member->workload && member->workload->handle)
        kueue_prefetch_workload(member->workload->handle);
}

void prefetch_watch(struct stage *stage)
{
    static const struct observer observer = {.on = {[STEP_SUBMITTED] = prefetch_arrivals,
                                                    [STEP_DUE_NEXT] = prefetch_member,
                                                    [STEP_RELEASED] = prefetch_quota}};

    if (stage->engine->compiled->shape_count > FEW_SHAPES)
        engine_watch(stage->engine, &observer, stage);
}
