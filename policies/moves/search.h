/* Looks for plans of up to some number of moves. Each pod that needs a place tries the nodes in
 * turn, and where it does not fit, other pods leave until it does. Those then need a place
 * themselves. */
#ifndef POLICIES_MOVES_SEARCH_H
#define POLICIES_MOVES_SEARCH_H

#include "policies/moves/draft.h"
#include "policies/moves/node_classes.h"

#define MOST_OUTLINES 32
#define REMEMBERED_KINDS 1024

/* Which pods go to which nodes. The waiting pods come first. */
struct outline {
    uint32_t count;
    struct movable *pods[MOST_MOVERS];
    uint32_t nodes[MOST_MOVERS];
};

enum reach {
    FIRST_PLACES, /* Only waiting pods displace others, and each takes the first place it finds.
                   */
    ALL_PLACES,   /* The same, but they try every place that could matter. */
    CHAINS,       /* A moved pod may displace others in turn. */
};

struct search {
    struct draft *draft;
    const struct node_classes *classes;
    enum reach reach;
    unsigned moves_left;
    const struct mover *root; /* The first to be given a node. */
    struct member_order {
        /* Like members take untouched nodes in one order only: first those where others must leave,
         * and then the rest by class. */
        uint64_t kind;
        uint32_t least_class;
    } members;
    int64_t work_limit;
    bool was_cut_short; /* By the limit on work. */
    bool wanted_more;   /* More moves might have helped. */
    size_t outline_count;
    struct outline outlines[MOST_OUTLINES];
    struct {
        uint64_t key;
        uint32_t first_class;
    } homes[REMEMBERED_KINDS];
};

/* The draft has only the waiting pods as movers, and is left so. In the full view the search goes
 * on for a while after its first plan, so that there are some to choose from. False if it has none.
 */
bool search_run(struct search *search, enum reach reach, unsigned most_moves, int64_t work);

/* The first node of a class that the draft has not touched, or MIG_NO_NODE. */
uint32_t search_untouched_node(const struct search *search, uint32_t class);

/* The first class whose nodes could take the pod as they stand, or the number of classes. */
uint32_t search_first_home(struct search *search, const struct movable *pod);

#endif
