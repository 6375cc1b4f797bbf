#include "bench/caveats.h"

#include "bench/estimate.h"

const struct caveat caveats[] = {
    {"pods.never_fit", "can never fit", false},
    {"queue.waits_for_ever", "some pods would wait for ever", false},
    {"queue.growing", "the queue is still growing", false},
    {"pods.rejected", "would be rejected", true},
    {"pods.abandoned", "would end without having started", true},
    {"disruption.still_down", "would not start again", true},
    {0},
};

const char *caveat_on_waits(const struct point *point, guint policy)
{
    if (run_at(point->runs, 0)->fill_curve)
        return NULL;
    for (const struct caveat *caveat = caveats; caveat->path; caveat++)
        if (mean_of(point, policy, caveat->path) > 0)
            return figure_named(caveat->path).metric->unit == UNIT_TRUTH
                       ? caveat->text
                       : g_intern_string(phrase_printf("some pods %s", caveat->text).text);
    return NULL;
}
