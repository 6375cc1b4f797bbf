/* Pods that start together or not at all. */
#ifndef SIM_COMPILED_GANGS_H
#define SIM_COMPILED_GANGS_H

#include "sim/compiled/compiled.h"

/* So many members that ask for the same. */
struct gang_part {
    uint32_t shape;
    uint32_t count;
};

struct gang {
    const char *name;
    uint32_t number;
    uint32_t member_count;
    uint32_t *members; /* Pods, the largest first, but each after the peers that it needs. */
    uint32_t lacking;  /* So many more would have to exist for it ever to start. */
    uint32_t follower_count;
    uint32_t *followers; /* Pods beyond its minimum, which are queued alone once it is placed. */
    /* Gangs that ask for the same share these, and wait in the line of the first part's shape. */
    const struct gang_part *parts;
    uint32_t part_count;
};

/* A lone pod's line has one part of one pod. */
static inline uint32_t line_part_count(const struct compiled_shape *line)
{
    return line->gang ? line->gang->part_count : 1;
}

static inline struct gang_part line_part(const struct compiled_shape *line, uint32_t index)
{
    return line->gang ? line->gang->parts[index] : (struct gang_part){line->line, 1};
}

/* Set `compiled->gangs`, and each shape's `gang`, `follows`, `line` and `first_alike`. */
void gangs_form(struct compiled *compiled, const GArray *pods);

/* A member, and where it could go. */
struct member_place {
    struct mig_pod pod;
    uint32_t node;
    uint32_t member; /* The pod's number, for the caller. */
    bool needs_own_node;
};

static inline struct member_place member_place_of(const struct compiled_shape *shape,
                                                  uint32_t member)
{
    return (struct member_place){shape->pod, .member = member,
                                 .needs_own_node = shape->source->needs_own_node};
}

/* One for each member, part by part. Free it with g_free(). */
struct member_place *gang_places(const struct compiled *compiled, const struct gang *gang);

/* Find a node for every member at once, whatever the policy, and leave the cluster as it was. The
 * answer is exact if all ask for the same, with at most one peer rule; otherwise the search gives
 * up after some thousands of steps. Members that ask for the same must be side by side. */
bool gang_find_nodes(struct compiled *compiled, struct member_place *places, size_t count);

/* The same for a whole gang. */
bool gang_fits(struct compiled *compiled, const struct gang *gang);
bool gang_fits_without_peers(struct compiled *compiled, const struct gang *gang);

/* "4 pods with 8 nvidia.com/gpu each". Free it with g_free(). */
char *gang_describe(const struct compiled *compiled, const struct gang *gang);

#endif
