/* kube-scheduler's filters NodePorts, PodTopologySpread and InterPodAffinity. */
#include "policies/cluster/peer_counts.h"

static bool is_required_anti_affinity(const struct mig_affinity_term *term)
{
    return term->anti && !term->weight;
}

static bool any_in_domain(const struct list *rules, enum tally tally, uint32_t node)
{
    for (uint32_t i = 0; i < rules->count; i++)
        if (peer_count(rules->items[i], tally, node))
            return true;
    return false;
}

static enum mig_fit check_spread(const struct mig_cluster *cluster, const struct request_peers *own,
                                 uint32_t node)
{
    for (size_t i = 0; i < own->kind->spec->constraint_count; i++) {
        const struct mig_spread_constraint *constraint = &own->kind->spec->constraints[i];
        struct peer_rule *rule = own->spread[i].rule;

        if (constraint->schedule_anyway)
            continue;
        if (rule->topology->domain_of_node[node] == NO_DOMAIN)
            return MIG_UNFIT_SPREAD_LABEL;
        if (peer_count(rule, TALLY_MATCHING, node) + own->spread[i].counts_itself -
                peer_least_count(cluster, rule, constraint->min_domains) >
            constraint->max_skew)
            return MIG_UNFIT_SPREAD;
    }
    return MIG_FITS;
}

/* The first pod of a group that is drawn to itself needs no peer. */
static bool meets_affinity(const struct request_peers *own, uint32_t node)
{
    bool has_peers = true;
    bool is_first = own->is_own_peer;

    for (uint32_t i = 0; i < own->affinity.count; i++) {
        const struct peer_rule *rule = own->affinity.items[i];

        if (rule->topology->domain_of_node[node] == NO_DOMAIN)
            return false;
        has_peers &= peer_count(rule, TALLY_MATCHING, node) > 0;
        is_first &= !rule->occupied[TALLY_MATCHING];
    }
    return has_peers || is_first;
}

enum mig_fit mig_check_peers(const struct mig_cluster *cluster, const struct mig_request *request,
                             uint32_t node)
{
    const struct request_peers *own = request->peers;

    if (!own || own->filters == MIG_FILTER_NONE)
        return MIG_FITS;

    const struct peer_kind *kind = own->kind;

    if (any_in_domain(&kind->clashing_ports, TALLY_MATCHING, node))
        return MIG_UNFIT_HOST_PORT;
    if (own->filters == MIG_FILTER_PORTS)
        return MIG_FITS;

    enum mig_fit spread = check_spread(cluster, own, node);

    if (spread != MIG_FITS)
        return spread;
    if (!meets_affinity(own, node))
        return MIG_UNFIT_POD_AFFINITY;
    for (size_t i = 0; i < kind->spec->term_count; i++)
        if (is_required_anti_affinity(&kind->spec->terms[i]) &&
            peer_count(kind->terms[i], TALLY_MATCHING, node))
            return MIG_UNFIT_ANTI_AFFINITY;
    return any_in_domain(&kind->matched, TALLY_REPELLING, node) ? MIG_UNFIT_REPELLED : MIG_FITS;
}

const struct mig_request *mig_request_base(const struct mig_request *request)
{
    return request->base;
}

const struct mig_peer_spec *mig_request_peers(const struct mig_request *request)
{
    return request->peers ? request->peers->kind->spec : NULL;
}

static bool is_fully_filtered(const struct mig_request *request)
{
    return request->peers && request->peers->filters == MIG_FILTER_ALL;
}

bool mig_request_seeks_peers(const struct mig_request *request)
{
    if (!is_fully_filtered(request))
        return false;

    const struct mig_peer_spec *spec = request->peers->kind->spec;

    for (size_t i = 0; i < spec->constraint_count; i++)
        if (!spec->constraints[i].schedule_anyway)
            return true;
    return request->peers->affinity.count > 0;
}

bool mig_request_needs_peer(const struct mig_request *request)
{
    return request->peers && request->peers->affinity.count && !request->peers->is_own_peer;
}

bool mig_request_minds_peers(const struct mig_request *request)
{
    if (!request->peers || request->peers->filters == MIG_FILTER_NONE)
        return false;

    const struct peer_kind *kind = request->peers->kind;
    bool minds = kind->clashing_ports.count || mig_request_seeks_peers(request);

    for (size_t i = 0; is_fully_filtered(request) && i < kind->spec->term_count; i++)
        minds |= is_required_anti_affinity(&kind->spec->terms[i]);
    for (uint32_t i = 0; is_fully_filtered(request) && i < kind->matched.count; i++)
        minds |= ((const struct peer_rule *)kind->matched.items[i])->repels;
    return minds;
}

bool mig_peer_attracts(const struct mig_request *request, const struct mig_request *other)
{
    return request->peers && other->peers && request->peers->affinity.count &&
           list_has(&other->peers->kind->matched, *request->peers->affinity.items);
}

static bool repels(const struct peer_kind *kind, const struct peer_kind *other)
{
    for (size_t i = 0; i < kind->spec->term_count; i++)
        if (is_required_anti_affinity(&kind->spec->terms[i]) &&
            list_has(&other->matched, kind->terms[i]))
            return true;
    return false;
}

bool mig_peer_matters(const struct mig_request *request, const struct mig_request *other)
{
    if (!request->peers || !other->peers || request->peers->filters == MIG_FILTER_NONE)
        return false;

    const struct peer_kind *kind = request->peers->kind;
    const struct peer_kind *peer = other->peers->kind;

    for (uint32_t i = 0; i < kind->clashing_ports.count; i++)
        if (list_has(&peer->matched, kind->clashing_ports.items[i]))
            return true;
    if (!is_fully_filtered(request))
        return false;
    for (size_t i = 0; i < kind->spec->constraint_count; i++)
        if (!kind->spec->constraints[i].schedule_anyway &&
            list_has(&peer->matched, request->peers->spread[i].rule))
            return true;
    return mig_peer_attracts(request, other) || repels(kind, peer) || repels(peer, kind);
}

static void visit_rules(const struct list *rules, enum tally tally, mig_peer_count_f *visit,
                        void *data)
{
    for (uint32_t i = 0; i < rules->count; i++)
        visit(data, &((const struct peer_rule *)rules->items[i])->occupied[tally]);
}

static void visit_anti_affinity(const struct peer_kind *kind, enum tally tally,
                                mig_peer_count_f *visit, void *data)
{
    for (size_t i = 0; i < kind->spec->term_count; i++)
        if (is_required_anti_affinity(&kind->spec->terms[i]))
            visit(data, &kind->terms[i]->occupied[tally]);
}

void mig_peer_counts_read(const struct mig_request *request, mig_peer_count_f *visit, void *data)
{
    const struct request_peers *own = request->peers;

    if (!own || own->filters == MIG_FILTER_NONE)
        return;
    visit_rules(&own->kind->clashing_ports, TALLY_MATCHING, visit, data);
    if (own->filters == MIG_FILTER_PORTS)
        return;
    for (size_t i = 0; i < own->kind->spec->constraint_count; i++)
        if (!own->kind->spec->constraints[i].schedule_anyway)
            visit(data, &own->spread[i].rule->occupied[TALLY_MATCHING]);
    visit_rules(&own->affinity, TALLY_MATCHING, visit, data);
    visit_anti_affinity(own->kind, TALLY_MATCHING, visit, data);
    visit_rules(&own->kind->matched, TALLY_REPELLING, visit, data);
}

void mig_peer_counts_changed(const struct mig_request *other, mig_peer_count_f *visit, void *data)
{
    if (!other->peers)
        return;
    visit_rules(&other->peers->kind->matched, TALLY_MATCHING, visit, data);
    visit_anti_affinity(other->peers->kind, TALLY_REPELLING, visit, data);
}
