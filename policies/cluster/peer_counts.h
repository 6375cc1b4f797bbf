/* How many pods each peer rule finds in each domain. Equal rules share their counts, and only
 * counts other than 0 are stored, so memory follows the pods and not the rules times the nodes. */
#ifndef POLICIES_CLUSTER_PEER_COUNTS_H
#define POLICIES_CLUSTER_PEER_COUNTS_H

#include "policies/cluster/topology.h"

enum tally {
    TALLY_MATCHING,   /* Pods that the rule means. */
    TALLY_REPELLING,  /* Pods that carry it as required anti-affinity, */
    TALLY_ATTRACTING, /* as required affinity, */
    TALLY_PREFERRING, /* or as a preference: the sum of their weights, with signs. */
    TALLY_BY_NODE,    /* Matching pods of a spread rule, whether or not the node is eligible. */
    TALLIES
};

/* A set of pods, and the domains by which they are counted. */
struct peer_rule {
    const struct mig_affinity_term *terms; /* A pod must match all. None means no pod. */
    size_t term_count;
    const char *space; /* For terms that name no namespace. */
    const struct topology *topology;
    struct spread_scope *scope; /* Only a spread rule has one. */
    struct number_map counts;   /* One small table for each rule stays in the processor's cache. */
    bool repels;                /* Some request carries it as required anti-affinity. */
    uint32_t occupied[TALLIES]; /* Domains whose count is not 0. */
    bool knows_least;
    int64_t least;
};

/* The pods of one mig_peer_spec. */
struct peer_kind {
    const struct mig_peer_spec *spec;
    struct number_map on_node;
    struct list matched;        /* The rules that mean it. */
    struct peer_rule **terms;   /* One for each of its terms. */
    struct list clashing_ports; /* Rules that count the pods whose ports clash with its own. */
};

struct peer_counts {
    struct topologies topologies;
    struct lookup rules;
    struct lookup kinds;
    struct lookup by_label; /* So that a new rule or kind need not be tried against all others. */
};

/* What a request with peers adds to its base. */
struct request_peers {
    struct peer_kind *kind;
    enum mig_peer_filters filters;
    struct list affinity; /* For each required term, the pods that match all of them. */
    bool is_own_peer;
    struct spread_rule {
        struct peer_rule *rule;
        bool counts_itself;
    } * spread; /* For each constraint. Like `affinity`, only with MIG_FILTER_ALL. */
};

static inline uint64_t tally_key(enum tally tally, uint32_t domain)
{
    return (uint64_t)tally << 32 | domain;
}

/* In the node's domain; 0 if it is in none. */
static inline int64_t peer_count(const struct peer_rule *rule, enum tally tally, uint32_t node)
{
    return rule->occupied[tally]
               ? number_map_get(&rule->counts,
                                tally_key(tally, rule->topology->domain_of_node[node]))
               : 0;
}

/* The lowest count among the domains of a spread rule; 0 if they are fewer than `min_domains`. */
int64_t peer_least_count(const struct mig_cluster *cluster, struct peer_rule *rule,
                         int32_t min_domains);

/* Call this before a pod is counted in. False if there is no memory. */
bool peer_counts_reserve(struct mig_cluster *cluster, struct peer_kind *kind);

/* Count a pod in with a `change` of 1, or out with -1. */
void peer_counts_move(struct peer_kind *kind, uint32_t node, int64_t change);

/* The rule means the kind's pods, those that are placed already too. */
void peer_counts_match(struct mig_cluster *cluster, struct peer_rule *rule, struct peer_kind *kind);

/* After a change of the node's service. */
void peer_counts_refresh_node(struct mig_cluster *cluster, uint32_t node);

#endif
