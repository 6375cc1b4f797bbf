/* Lone pods that may use only a few nodes, as by a host name. There may be as many such requests as
 * nodes, so each is looked at only when one of its nodes changes. While those have too little, the
 * cause turns on whether the pod would fit elsewhere. The line's family counts that, for the pinned
 * lines of all like requests together, and the line goes by that clock meanwhile. */
#ifndef SIM_CAUSES_PINNED_H
#define SIM_CAUSES_PINNED_H

#include "sim/causes/family_clocks.h"

struct pins *pins_create(const struct all_lines *all);

/* For so many lines that are pinned like this one; NULL if they are better counted as a family. */
struct pin *pins_add(struct pins *pins, const struct compiled_shape *line, size_t line_count);

/* Before the line's first wait. Sets its `pinned` and `demands`. */
void pin_enter(struct pin *pin, struct line_waits *own);

/* It has its first waiting pod, or has lost its last. */
void pinned_note(struct pins *pins, struct line_waits *own);

/* Before the families count a stretch of time. */
void pins_catch_up(struct pins *pins);

enum cause pinned_cause(const struct line_waits *own);

/* As family_read(), to which its caller may add. */
struct cause_times pinned_read(const struct line_waits *own);
struct cause_times *pinned_clock(const struct line_waits *own);

#endif
