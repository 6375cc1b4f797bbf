/* A family's k-d tree. Its leaves are the family's lines, and each range of them is halved. */
#ifndef SIM_CAUSES_FAMILY_TREE_PRIVATE_H
#define SIM_CAUSES_FAMILY_TREE_PRIVATE_H

#include "sim/causes/family.h"

/* The lines in a range of two or more leaves. It is numbered by the leaf that begins its upper
 * half. Its corners are the least and then the most that its busy lines ask for, part by part. */
struct box {
    bool is_busy;
    bool has_partial_line;
    bool has_counted;
    struct cause_times clock;
};

struct range {
    uint32_t first;
    uint32_t end;
};

static inline uint32_t middle_of(struct range range)
{
    return (range.first + range.end) / 2;
}

static inline struct range half_of(struct range range, bool upper)
{
    return upper ? (struct range){middle_of(range), range.end}
                 : (struct range){range.first, middle_of(range)};
}

static inline bool is_leaf(struct range range)
{
    return range.end - range.first == 1;
}

static inline struct range whole_of(const struct family *family)
{
    return (struct range){0, family->lines->len};
}

static inline uint32_t line_at(const struct family *family, uint32_t leaf)
{
    return g_array_index(family->lines, uint32_t, leaf);
}

static inline struct pod_demand *corners_of(const struct family *family, struct range range)
{
    return &family->corners[(size_t)middle_of(range) * 2 * family->part_count];
}

static inline struct pod_size size_of_part(const struct family *family, uint32_t line,
                                           uint32_t part)
{
    const struct compiled_shape *shapes = family->all->engine->shapes;

    return pod_size_of(&shapes[line_part(&shapes[line], part).shape].pod);
}

/* A leaf or a box, as its parent sees it. */
struct view {
    const struct pod_demand *least; /* NULL if it has no busy line. */
    const struct pod_demand *most;
    bool has_partial_line;
};

static inline struct view view_of(const struct family *family, struct range range)
{
    if (is_leaf(range)) {
        const struct line_waits *own = family->all->of_line[line_at(family, range.first)];

        return own && own->parts_present ? (struct view){own->demands, own->demands,
                                                         own->parts_present < family->part_count}
                                         : (struct view){0};
    }

    const struct box *box = &family->boxes[middle_of(range)];
    const struct pod_demand *corners = corners_of(family, range);

    return box->is_busy
               ? (struct view){corners, corners + family->part_count, box->has_partial_line}
               : (struct view){0};
}

/* Over all lines of the range, busy or not. */
void family_measure(const struct family *family, struct range range, uint32_t part,
                    struct pod_size *least, struct pod_size *most);

/* Build the tree if need be, and fit its boxes to the lines that are busy now. */
void family_refit_boxes(struct family *family);

#endif
