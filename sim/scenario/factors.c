#include "sim/scenario/factors.h"

#include <math.h>

#include "traces/input/field.h"
#include "traces/model/pod.h"

void factors_apply_to_shapes(struct pod_factors factors, struct shapes *shapes)
{
    for (uint32_t i = 0; (factors.demand > 0 || factors.busy > 0) && i < shapes_count(shapes);
         i++) {
        struct shape shape = *shapes_get(shapes, i);

        if (factors.demand > 0)
            shape.speed.demand = fmin(shape.speed.demand * factors.demand, 1);
        if (factors.busy > 0)
            shape.speed.idle = 1 - fmin((1 - shape.speed.idle) * factors.busy, 1);
        shapes_amend(shapes, i, &shape);
    }
}

void factors_apply_to_pods(struct pod_factors factors, GArray *pods)
{
    for (guint i = 0; factors.duration > 0 && i < pods->len; i++) {
        struct pod *pod = pod_at(pods, i);

        if (pod->duration_ms != RUNS_TO_THE_END)
            pod->duration_ms =
                llround(fmin((double)pod->duration_ms * factors.duration, TIME_LIMIT_MS));
    }
}
