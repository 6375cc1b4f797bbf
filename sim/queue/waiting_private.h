/* Lines that differ only in CPU, memory, priority and peers form a group, and so do gangs of one
 * make. A freed node is tested once per group, and a tournament tree over the group's lines finds
 * the first pod that suits it. */
#ifndef SIM_QUEUE_WAITING_PRIVATE_H
#define SIM_QUEUE_WAITING_PRIVATE_H

#include "sim/queue/size_tree.h"
#include "sim/supply/supplies.h"

#define NO_POD UINT32_MAX

/* The size of a gang that has lost members, which no count can rule out. */
#define UNKNOWN_SIZE (-1)

struct line {
    uint32_t first;
    uint32_t last;
    uint32_t group;
    uint32_t leaf;
    uint32_t position; /* In `full_lines`. */
    bool set_aside;
    bool is_parked;
    uint64_t passed_over_at; /* Of the `notes`. */
};

struct place {
    uint32_t next;
    uint32_t previous;
    uint64_t order;
};

struct group {
    /* The group's request, with no CPU, memory or peers. NULL for gangs that have other ones too.
     */
    struct mig_pod smallest;
    struct size_tree tree; /* Its other measure is minus the priority. Made when first needed. */
    uint32_t line_count;
    uint32_t profiles;    /* A node must offer one of them; 0 if that is not known. */
    uint32_t position;    /* In `busy`, or among the leaves of `pinned`. */
    uint32_t spent_nodes; /* So many of the noted nodes are known to be of no use to it. */
    bool is_of_gangs;     /* Then a line's size is that of its gang's bulk. */
    bool is_pinned;       /* Its pods may use only a few nodes. */
    bool minds_peers;     /* Some line does, and likewise for the next. */
    bool may_preempt;
    struct pod_demand *bulks; /* For gangs, by branch: at its least size when last asked. */
};

struct waiting {
    const struct engine *engine;
    const struct compiled *compiled;
    const struct mig_scheduler *scheduler;
    struct arena *arena;
    struct line *lines;
    struct group *groups;
    uint32_t *busy; /* The groups that have a pod waiting, but for the pinned ones. */
    uint32_t busy_count;
    struct size_tree pinned; /* Each such group's first line. */
    GSList **pinned_to;      /* Those groups by node, or NULL if there are none. */
    uint32_t *full_lines;
    uint32_t full_line_count;
    struct place *places; /* By pod. */
    uint32_t tickets;
    uint32_t *noted;
    uint32_t noted_count;
    uint64_t notes; /* Rises with each node that is noted. */
    bool *is_noted;
    bool has_spent_nodes;
    GArray *set_aside;
};

static inline const struct branch *root_of(const struct group *group)
{
    return &group->tree.branches[1];
}

static inline struct pod_demand bulk_of_line(const struct engine *engine, uint32_t line)
{
    return demand_of_bulk(supplies_demands_of(engine->supplies, line),
                          line_part_count(&engine->shapes[line]));
}

void waiting_form_groups(struct waiting *waiting);

#endif
