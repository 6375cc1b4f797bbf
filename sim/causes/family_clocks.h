/* Counts for how long each cause holds for the lines of a family. */
#ifndef SIM_CAUSES_FAMILY_CLOCKS_H
#define SIM_CAUSES_FAMILY_CLOCKS_H

#include "sim/causes/family.h"

/* Before the line's first wait. */
void family_enter(struct family *family, struct line_waits *own);

/* Its `parts_present` has changed from `before`. */
void family_note(struct family *family, struct line_waits *own, uint32_t before);

/* Advance the clocks of the busy lines. */
void family_count(struct family *family, double elapsed_ms);

/* How long each cause has held for the line. Only the differences over its waits mean anything. */
struct cause_times family_read(const struct family *family, const struct line_waits *own);

#endif
