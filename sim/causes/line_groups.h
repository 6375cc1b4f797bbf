/* Sorts all lines into families, and finds those that are pinned. */
#ifndef SIM_CAUSES_LINE_GROUPS_H
#define SIM_CAUSES_LINE_GROUPS_H

#include "sim/causes/pinned.h"

struct line_group {
    struct family *family;
    struct pin *pin; /* Or NULL. */
};

/* By line, in the engine's arena. Only lines that can run have a group. */
const struct line_group **line_groups_form(const struct all_lines *all, struct pins *pins);

#endif
