#include "sim/status/barriers.h"

#include <string.h>

#include "migpolicy/peers.h"
#include "traces/input/message.h"
#include "traces/model/node.h"

#define MOST_BARRIERS 4
#define MOST_VALUES 3

/* The nodes that turn the pod away for one reason. */
struct barrier {
    const struct mig_taint *taint;
    const struct mig_label *label;
    const struct mig_expression *expression;
    enum mig_fit verdict;
    uint32_t first_nodes[2];
    uint32_t count;
};

static void append_node_names(GString *text, const struct mig_cluster *cluster,
                              const uint32_t *nodes, uint32_t count)
{
    g_string_append(text, SHOWN(mig_node_spec(cluster, nodes[0])->name));
    if (count > 1)
        g_string_append_printf(text, "%s%s", count > 2 ? ", " : " and ",
                               SHOWN(mig_node_spec(cluster, nodes[1])->name));
    if (count > 2)
        g_string_append_printf(text, " and %s", COUNTED(count - 2, "more node"));
}

static struct barrier barrier_of(const struct mig_cluster *cluster, const struct mig_pod *pod,
                                 uint32_t index)
{
    const struct mig_node_spec *node = mig_node_spec(cluster, index);
    const struct mig_request_spec *spec = mig_request_spec(pod->request);
    struct mig_request_spec tolerant = *spec;

    tolerant.tolerations = &(struct mig_toleration){.any_value = true};
    tolerant.toleration_count = 1;

    /* A taint is beside the point on a node that the pod does not select. */
    struct barrier barrier = {.verdict = mig_check_constraints(&tolerant, node)};

    if (barrier.verdict == MIG_FITS)
        barrier.verdict = mig_check_constraints(spec, node);

    if (pod->bound && pod->node != index)
        return (struct barrier){.verdict = MIG_UNFIT_BOUND_ELSEWHERE};
    if (barrier.verdict == MIG_FITS)
        return (struct barrier){.verdict = mig_check_peers(cluster, pod->request, index)};
    for (size_t i = node->taint_count; barrier.verdict == MIG_UNFIT_TAINT && i-- > 0;)
        if (node->taints[i].effect != MIG_EFFECT_PREFER_NO_SCHEDULE &&
            !mig_tolerates(spec, &node->taints[i]))
            barrier.taint = &node->taints[i];
    if (barrier.verdict != MIG_UNFIT_SELECTOR)
        return barrier;
    for (size_t i = spec->selector_count; i-- > 0;)
        if (g_strcmp0(mig_node_label(node, spec->selector[i].key), spec->selector[i].value) != 0)
            barrier.label = &spec->selector[i];
    for (size_t i = spec->affinity_count == 1 && !barrier.label ? spec->affinity->expression_count
                                                                : 0;
         i-- > 0;)
        if (!mig_term_matches(&(struct mig_term){&spec->affinity->expressions[i], 1, 0}, node))
            barrier.expression = &spec->affinity->expressions[i];
    return barrier;
}

static bool is_same(const struct barrier *a, const struct barrier *b)
{
    return a->verdict == b->verdict && a->label == b->label && a->expression == b->expression &&
           (!a->taint || (strcmp(a->taint->key, b->taint->key) == 0 &&
                          g_strcmp0(a->taint->value, b->taint->value) == 0 &&
                          a->taint->effect == b->taint->effect));
}

static void append_expression(GString *text, const struct mig_expression *expression)
{
    static const char *const operators[] = {"In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"};

    g_string_append_printf(text, " (%s %s",
                           SHOWN(expression->key ? expression->key : "metadata.name"),
                           operators[expression->test]);
    for (size_t i = 0; i < MIN(expression->value_count, MOST_VALUES); i++)
        g_string_append_printf(text, "%s%s", i ? ", " : " ", SHOWN(expression->values[i]));
    g_string_append(text, expression->value_count > MOST_VALUES ? ", ...)" : ")");
}

static void append_taint(GString *text, const struct mig_taint *taint, bool is_one)
{
    bool has_value = taint->value && *taint->value;

    if (strcmp(taint->key, NOT_READY_TAINT) == 0 || strcmp(taint->key, UNREACHABLE_TAINT) == 0)
        g_string_append_printf(text, " %s not Ready", is_one ? "is" : "are");
    else
        g_string_append_printf(text, " %s the taint %s%s%s:%s, which it does not tolerate",
                               is_one ? "has" : "have", SHOWN(taint->key), has_value ? "=" : "",
                               has_value ? SHOWN(taint->value) : "", effect_names[taint->effect]);
}

static void append_terms(GString *text, const struct mig_peer_spec *peers, bool anti)
{
    const char *separator = "";

    for (const struct mig_affinity_term *term = peers->terms;
         term < peers->terms + peers->term_count; term++) {
        if (term->weight || term->anti != anti)
            continue;
        g_string_append_printf(text, "%s by %s", separator, SHOWN(term->topology_key));
        for (size_t i = 0; term->pods && i < term->pods->expression_count; i++)
            append_expression(text, &term->pods->expressions[i]);
        separator = anti ? " or" : " and";
    }
}

static void append_spread(GString *text, const struct mig_peer_spec *peers, bool with_skew)
{
    const char *separator = " ";

    for (size_t i = 0; i < peers->constraint_count; i++) {
        if (peers->constraints[i].schedule_anyway)
            continue;
        g_string_append_printf(
            text, "%s%s%s", separator, SHOWN(peers->constraints[i].topology_key),
            with_skew ? FORMATTED(" (maxSkew %d)", peers->constraints[i].max_skew) : "");
        separator = " or ";
    }
}

static void append_peer_rule(GString *text, const struct mig_peer_spec *peers, enum mig_fit verdict,
                             bool is_one)
{
    switch (verdict) {
    case MIG_UNFIT_HOST_PORT:
        g_string_append_printf(text, " %s a pod on its host port", is_one ? "has" : "have");
        for (size_t i = 0; i < peers->port_count; i++)
            g_string_append_printf(text, "%s %u", i ? " or" : "", peers->ports[i].port);
        break;
    case MIG_UNFIT_SPREAD_LABEL:
        g_string_append_printf(text, " %s the label of its topology spread,",
                               is_one ? "lacks" : "lack");
        append_spread(text, peers, false);
        break;
    case MIG_UNFIT_SPREAD:
        append_spread(g_string_append(text, " would break its topology spread over"), peers, true);
        break;
    case MIG_UNFIT_POD_AFFINITY:
        append_terms(g_string_append(text, " would not meet its pod affinity"), peers, false);
        break;
    case MIG_UNFIT_ANTI_AFFINITY:
        append_terms(g_string_append(text, " would break its pod anti-affinity"), peers, true);
        break;
    default:
        g_string_append(text, " would break the anti-affinity of a pod that is running");
    }
}

static void append_barrier(GString *text, const struct mig_cluster *cluster,
                           const struct mig_pod *pod, const struct barrier *barrier)
{
    bool is_one = barrier->count == 1;

    append_node_names(text, cluster, barrier->first_nodes, barrier->count);
    if (barrier->taint) {
        append_taint(text, barrier->taint, is_one);
    } else if (barrier->label) {
        g_string_append_printf(text, " %s the label %s=%s, which it selects",
                               is_one ? "lacks" : "lack", SHOWN(barrier->label->key),
                               SHOWN(barrier->label->value));
    } else if (barrier->verdict == MIG_UNFIT_SELECTOR) {
        g_string_append_printf(text, " %s not match the node affinity of the pod or its volumes",
                               is_one ? "does" : "do");
        if (barrier->expression)
            append_expression(text, barrier->expression);
    } else if (barrier->verdict == MIG_UNFIT_CORDONED) {
        g_string_append_printf(text, " %s cordoned", is_one ? "is" : "are");
    } else if (barrier->verdict == MIG_UNFIT_MODEL) {
        g_string_append_printf(text, " %s another GPU model", is_one ? "has" : "have");
    } else if (barrier->verdict == MIG_UNFIT_BOUND_ELSEWHERE) {
        g_string_append_printf(text, " %s not the node that it names", is_one ? "is" : "are");
    } else {
        append_peer_rule(text, mig_request_peers(pod->request), barrier->verdict, is_one);
    }
}

void barriers_describe(const struct mig_cluster *cluster, const struct mig_pod *pod,
                       const GArray *nodes, GString *text)
{
    struct barrier barriers[MOST_BARRIERS];
    size_t count = 0;
    uint32_t others = 0;
    bool any_is_selected = false;

    for (guint i = 0; i < nodes->len; i++) {
        uint32_t node = g_array_index(nodes, uint32_t, i);
        struct barrier own = barrier_of(cluster, pod, node);
        bool is_selected =
            own.verdict != MIG_UNFIT_SELECTOR && own.verdict != MIG_UNFIT_BOUND_ELSEWHERE;
        size_t at = 0;

        /* Once there is a node that the pod selects, the others are of no interest. */
        if (is_selected && !any_is_selected)
            count = others = 0;
        any_is_selected |= is_selected;
        if (is_selected != any_is_selected)
            continue;
        while (at < count && !is_same(&barriers[at], &own))
            at++;
        if (at == MOST_BARRIERS) {
            others++;
            continue;
        }
        if (at == count)
            barriers[count++] = own;
        if (barriers[at].count++ < G_N_ELEMENTS(own.first_nodes))
            barriers[at].first_nodes[barriers[at].count - 1] = node;
    }
    for (size_t i = 0; i < count; i++)
        append_barrier(g_string_append(text, i ? "; " : ""), cluster, pod, &barriers[i]);
    if (others)
        g_string_append_printf(text, "; and other rules keep it off %s",
                               COUNTED(others, "more node"));
}
