/* The cluster as one request sees it: what each node offers, and sums over the nodes. It is brought
 * up to date node by node when it is used, which must not be during a trial. */
#ifndef SIM_SUPPLY_REQUEST_SUPPLY_H
#define SIM_SUPPLY_REQUEST_SUPPLY_H

#include "migpolicy/supply.h"
#include "policies/support/few_nodes.h"
#include "sim/supply/slice_totals.h"

#define RECENT_OFFERS 32

struct pod_size {
    int64_t cpu_milli;
    int64_t memory_bytes;
};

static inline struct pod_size pod_size_of(const struct mig_pod *pod)
{
    return (struct pod_size){pod->cpu_milli, pod->memory_bytes};
}

static inline struct pod_size pod_size_least(struct pod_size a, struct pod_size b)
{
    return (struct pod_size){MIN(a.cpu_milli, b.cpu_milli), MIN(a.memory_bytes, b.memory_bytes)};
}

static inline struct pod_size pod_size_most(struct pod_size a, struct pod_size b)
{
    return (struct pod_size){MAX(a.cpu_milli, b.cpu_milli), MAX(a.memory_bytes, b.memory_bytes)};
}

static inline bool pod_size_is_within(struct pod_size size, struct pod_size room)
{
    return size.cpu_milli <= room.cpu_milli && size.memory_bytes <= room.memory_bytes;
}

/* How many of at most so many pods have the CPU and memory. */
static inline uint32_t pods_that_fit(uint32_t most, struct pod_size each, struct pod_size free)
{
    if ((wide_t)most * each.cpu_milli > free.cpu_milli)
        most = (uint32_t)(free.cpu_milli / each.cpu_milli);
    if ((wide_t)most * each.memory_bytes > free.memory_bytes)
        most = (uint32_t)(free.memory_bytes / each.memory_bytes);
    return most;
}

/* What a node has free, and how many pods it has the devices and slots for. */
struct offer {
    struct pod_size free;
    uint32_t now;
    uint32_t but_for_obstacle;
    uint32_t elsewhere; /* If the pods were not barred from it. */
    uint8_t obstacle;
    int8_t sign; /* Among the recent ones: 1 if it was made, and -1 if it was withdrawn. */
};

/* What is summed over the nodes. Three more follow for each want. */
enum {
    WITH_DEVICES,
    WITH_SLICES,
    FREE_UNITS,
    FIRST_WANT
};

/* Its creator sets the first five members, and zeroes the rest. */
struct request_supply {
    struct compiled *compiled;
    struct slice_totals *slice_totals;
    struct mig_pod pod;
    struct pod_size least; /* No demand is smaller, so a node with less makes no offer. */
    struct few_nodes only; /* If it lists any, all other nodes are ignored. */

    uint32_t users; /* These two are for supplies.c. */
    bool is_idle;
    uint64_t seen;
    uint64_t notable_seen; /* Of the log of the slice totals. */
    uint32_t node_count;   /* A node's place is its number, or its position in `only`. */
    struct offer *offers;  /* By place, like the sets below. NULL while it is not built. */
    uint64_t *offering;
    struct offer *recent; /* A ring, or NULL with `only`. */
    uint64_t offer_changes;
    uint64_t recounts; /* Of single nodes. While it stays, only the slice totals change. */
    uint32_t obstructed_offers;

    const struct mig_request_spec *spec;
    int64_t units;          /* The weight of one pod's devices. */
    struct slice_key *keys; /* By type; NULL if the slice totals are of no use to the request. */
    uint32_t key_count;
    uint64_t *looked_at; /* The nodes that have amounts here. */
    uint64_t *put_off;   /* Those that make no offer, and whose amounts are left out for now. */
    uint32_t put_off_count;
    int64_t nodes_with[FREE_UNITS]; /* Those whose amounts before FREE_UNITS are not 0. */
    size_t width;
    int64_t *amounts; /* [place][width] */
    int64_t totals[FIRST_WANT + 3 * MIG_MAX_WANTS];
};

/* Free what it has built. It builds that again when it is next used. */
void request_supply_clear(struct request_supply *supply);

void request_supply_refresh(struct request_supply *supply);

/* The functions below need this first. */
static inline void request_supply_catch_up(struct request_supply *supply)
{
    if (!supply->offers || !node_changes_are_seen(supply->slice_totals->changes, supply->seen))
        request_supply_refresh(supply);
}

/* Why so many pods wait if the offers are too few for them; CAUSE_CAPACITY if too little is free on
 * the nodes that they may use. */
enum cause request_supply_shortage(struct request_supply *supply, int64_t pods, bool on_own_nodes);

/* If so, the slice totals alone show that enough is free for a pod, were it in one piece. */
static inline bool request_supply_has_plenty(const struct request_supply *supply)
{
    for (uint32_t type = 0; type < supply->key_count; type++) {
        const struct slice_key *key = &supply->keys[type];
        const struct slice_sum *sum = &supply->slice_totals->sums[type];

        if (key->slot != NO_SLOT &&
            MIN(sum->slices[UNCUT_MEMORY] * key->per_memory_slice,
                sum->slices[UNCUT_COMPUTE] * key->per_compute_slice) >=
                mig_want_amount(supply->spec->wants) &&
            sum->slices[FREE_IN_ALL] * key->slice_units >= supply->units)
            return true;
    }
    return false;
}

/* Of the GPUs in service whose model would do. */
int64_t request_supply_free_units(struct request_supply *supply);

#endif
