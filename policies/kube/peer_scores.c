#include "policies/kube/peer_scores.h"

#include <string.h>

#include "policies/cluster/peer_counts.h"
#include "policies/kube/spread.h"

#define LEFT_OUT (-1)

static void add_counts(const struct peer_scoring *scoring, const struct peer_rule *rule,
                       enum tally tally, int64_t weight)
{
    for (size_t i = 0; weight && rule->occupied[tally] && i < scoring->count; i++)
        scoring->scores[i] += weight * peer_count(rule, tally, scoring->nodes[i]);
}

void peer_scores_affinity(const struct peer_scoring *scoring,
                          const struct mig_kube_peer_profile *profile)
{
    const struct peer_kind *kind = scoring->request->peers->kind;
    int64_t *scores = scoring->scores;
    bool heeds_others = !profile->ignores_preferences_of_others;
    int64_t lowest = INT64_MAX;
    int64_t highest = INT64_MIN;

    memset(scores, 0, scoring->count * sizeof *scores);
    for (size_t i = 0; i < kind->spec->term_count; i++) {
        const struct mig_affinity_term *term = &kind->spec->terms[i];

        add_counts(scoring, kind->terms[i], TALLY_MATCHING,
                   term->anti ? -term->weight : term->weight);
        heeds_others |= term->weight != 0;
    }
    for (uint32_t i = 0; heeds_others && i < kind->matched.count; i++) {
        add_counts(scoring, kind->matched.items[i], TALLY_PREFERRING, 1);
        add_counts(scoring, kind->matched.items[i], TALLY_ATTRACTING,
                   profile->hard_affinity_weight);
    }
    for (size_t i = 0; i < scoring->count; i++) {
        lowest = scores[i] < lowest ? scores[i] : lowest;
        highest = scores[i] > highest ? scores[i] : highest;
    }
    for (size_t i = 0; i < scoring->count; i++)
        scores[i] =
            highest > lowest
                ? (int64_t)(100 * ((double)(scores[i] - lowest) / (double)(highest - lowest)))
                : 0;
}

static void add_constraint(const struct peer_scoring *scoring, const struct peer_rule *rule,
                           int32_t max_skew)
{
    double domains = 0;

    memset(scoring->seen, 0, scoring->cluster->node_words * sizeof *scoring->seen);
    for (size_t i = 0; i < scoring->count; i++) {
        uint32_t domain = rule->topology->domain_of_node[scoring->nodes[i]];

        if (scoring->scores[i] != LEFT_OUT && !bitset_has(scoring->seen, domain)) {
            bitset_flip(scoring->seen, domain);
            domains++;
        }
    }

    double weight = spread_weight(domains);

    for (size_t i = 0; i < scoring->count; i++)
        scoring->sums[i] +=
            (double)peer_count(rule, TALLY_MATCHING, scoring->nodes[i]) * weight + (max_skew - 1);
}

void peer_scores_spread(const struct peer_scoring *scoring)
{
    const struct request_peers *own = scoring->request->peers;
    const struct mig_peer_spec *spec = own->kind->spec;
    int64_t *scores = scoring->scores;
    bool any = false;

    memset(scores, 0, scoring->count * sizeof *scores);
    memset(scoring->sums, 0, scoring->count * sizeof *scoring->sums);
    for (size_t at = 0; own->spread && at < spec->constraint_count; at++) {
        any |= spec->constraints[at].schedule_anyway;
        for (size_t i = 0; spec->constraints[at].schedule_anyway && i < scoring->count; i++)
            if (own->spread[at].rule->topology->domain_of_node[scoring->nodes[i]] == NO_DOMAIN)
                scores[i] = LEFT_OUT;
    }
    if (!any)
        return;
    for (size_t at = 0; at < spec->constraint_count; at++)
        if (spec->constraints[at].schedule_anyway)
            add_constraint(scoring, own->spread[at].rule, spec->constraints[at].max_skew);
    for (size_t i = 0; i < scoring->count; i++)
        scores[i] = scores[i] == LEFT_OUT ? LEFT_OUT : spread_round(scoring->sums[i]);
    spread_normalize(scores, scoring->count);
}
