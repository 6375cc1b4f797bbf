/* Pods that every breakdown of the result counts together: those of one request, team and size.
 * A run adds up waits and held GPUs for each category, so no pod needs sums of its own. */
#ifndef SIM_COMPILED_CATEGORY_H
#define SIM_COMPILED_CATEGORY_H

#include "sim/compiled/compiled.h"
#include "sim/results/cause.h"

struct category {
    uint32_t number; /* What each pod reads comes first. */
    int64_t held_units;
    wide_t unit_ms; /* The integral of `held_units` up to a time, less `held_units` times that. */
    const struct mig_request *request;
    const char *team; /* Interned, like the next. */
    const char *size; /* Its key under by_size. */
    struct cause_times waits;
};

void shapes_weigh(struct compiled *compiled); /* Sets their `units`. */

/* Give each shape its category. The gangs must have been formed. */
void categories_assign(struct compiled *compiled);

/* Its pods hold so many more GPU units from now on; or fewer, if that is negative. */
static inline void category_hold(struct category *category, int64_t units, int64_t now_ms)
{
    category->held_units += units;
    category->unit_ms -= (wide_t)units * now_ms;
}

static inline wide_t category_unit_ms(const struct category *category, int64_t end_ms)
{
    return category->unit_ms + (wide_t)category->held_units * end_ms;
}

#endif
