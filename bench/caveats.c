#include "bench/caveats.h"

#include "bench/estimate.h"

static const struct caveat {
    const char *path; /* Of a figure that is 0 if all is well. */
    const char *text;
} caveats[] = {
    {"pods.never_fit", "some pods can never fit"},
    {"queue.waits_for_ever", "some pods would wait for ever"},
    {"queue.growing", "the queue is still growing"},
    {"pods.rejected", "some pods would be rejected"},
    {"pods.abandoned", "some pods would end without having started"},
    {"disruption.still_down", "some pods would not start again"},
};

const char *caveat_on_waits(const struct point *point, guint policy)
{
    for (size_t i = 0; !run_at(point->runs, 0)->fill_curve && i < G_N_ELEMENTS(caveats); i++)
        if (mean_of(point, policy, caveats[i].path) > 0)
            return caveats[i].text;
    return NULL;
}
