/* The peer rules against a naive twin that walks every placed pod, on seeded random clusters. */
#include <string.h>

#include "migpolicy/migpolicy.h"
#include "policies/tests/testing.h"

#define NODES 9
#define KINDS 10
#define MOST_PODS 200
#define MOST_RULES 3
#define HOST "kubernetes.io/hostname"

static const char *const names[] = {"n0", "n1", "n2", "n3", "n4", "n5", "n6", "n7", "n8"};
static const char *const values[] = {"a", "b", "c"};
static const char *const keys[] = {HOST, "zone", "rack"};
static const struct mig_taint taint = {"dedicated", NULL, MIG_EFFECT_NO_SCHEDULE};
static const struct mig_want one_gpu = {.resource = "nvidia.com/gpu", .count = 1};

struct kind {
    struct mig_peer_spec spec;
    struct mig_label labels[2];
    struct mig_label space_label;
    struct mig_affinity_term terms[MOST_RULES];
    struct mig_spread_constraint constraints[MOST_RULES];
    struct mig_host_port ports[MOST_RULES];
    struct mig_label_selector selectors[3 * MOST_RULES];
    struct mig_expression expressions[3 * MOST_RULES][2];
    size_t selector_count;
    const struct mig_request *request; /* NULL until its first pod comes. */
};

struct placed {
    const struct kind *kind;
    struct mig_pod pod;
    struct mig_decision held;
    struct mig_device device;
};

struct field {
    GRand *random;
    struct mig_node_spec nodes[NODES];
    struct mig_label labels[NODES][3];
    struct kind kinds[KINDS];
    struct placed pods[MOST_PODS];
    size_t pod_count;
    struct mig_cluster *cluster;
    const struct mig_request *bases[2];
};

static unsigned below(const struct field *field, unsigned bound)
{
    return (unsigned)g_rand_int_range(field->random, 0, (gint32)bound);
}

static const struct mig_label_selector *draw_selector(const struct field *field, struct kind *kind)
{
    static const enum mig_operator tests[] = {MIG_IN,     MIG_IN,     MIG_IN,
                                              MIG_NOT_IN, MIG_EXISTS, MIG_DOES_NOT_EXIST};
    struct mig_expression *expressions = kind->expressions[kind->selector_count];
    struct mig_label_selector *selector = &kind->selectors[kind->selector_count++];

    *selector =
        (struct mig_label_selector){expressions, below(field, 8) ? 1 + !below(field, 4) : 0};
    for (size_t i = 0; i < selector->expression_count; i++) {
        expressions[i] =
            (struct mig_expression){below(field, 4) ? "app" : "tier", .values = values};
        expressions[i].test = tests[below(field, G_N_ELEMENTS(tests))];
        expressions[i].values += below(field, 2);
        expressions[i].value_count = 1 + below(field, 2);
    }
    return below(field, 12) ? selector : NULL;
}

static void draw_rule(const struct field *field, struct kind *kind)
{
    struct mig_peer_spec *spec = &kind->spec;
    unsigned family = below(field, 6);

    if (family < 3) {
        struct mig_affinity_term *term = &kind->terms[spec->term_count++];

        term->pods = draw_selector(field, kind);
        term->namespaces = values;
        term->namespace_count = below(field, 4) ? 0 : 1 + below(field, 2);
        term->namespace_selector = below(field, 5) ? NULL : draw_selector(field, kind);
        term->topology_key = keys[below(field, 3)];
        term->anti = below(field, 2);
        term->weight = below(field, 5) ? 0 : 50;
    } else if (family < 5) {
        struct mig_spread_constraint *constraint = &kind->constraints[spec->constraint_count++];

        constraint->pods = draw_selector(field, kind);
        constraint->topology_key = keys[below(field, 3)];
        constraint->max_skew = 1 + !below(field, 3);
        constraint->min_domains = below(field, 4) ? 0 : 3;
        constraint->schedule_anyway = !below(field, 5);
        constraint->ignores_node_affinity = below(field, 2);
        constraint->honors_taints = below(field, 2);
    } else {
        struct mig_host_port *port = &kind->ports[spec->port_count++];

        port->ip = (const char *[]){NULL, "0.0.0.0", "10.0.0.1", "10.0.0.2"}[below(field, 4)];
        port->protocol = (const char *[]){NULL, "TCP", "UDP"}[below(field, 3)];
        port->port = (uint16_t)(80 + below(field, 2));
    }
}

static void draw_kind(const struct field *field, struct kind *kind)
{
    const char *space = values[!below(field, 4)];

    kind->labels[0] = (struct mig_label){"app", values[below(field, 3)]};
    kind->labels[1] = (struct mig_label){"tier", values[below(field, 3)]};
    kind->space_label = (struct mig_label){"app", space};
    kind->spec = (struct mig_peer_spec){space,
                                        &kind->space_label,
                                        1,
                                        kind->labels,
                                        .terms = kind->terms,
                                        .constraints = kind->constraints,
                                        .ports = kind->ports};
    kind->spec.label_count = below(field, 8) ? 1 + below(field, 2) : 0;
    kind->spec.terminating = !below(field, 10);
    for (unsigned rules = below(field, MOST_RULES + 1); rules; rules--)
        draw_rule(field, kind);
}

static struct field *field_create(guint32 seed)
{
    static const struct mig_label in_zone_a = {"zone", "a"};
    struct field *field = g_new0(struct field, 1);

    field->random = g_rand_new_with_seed(seed);
    for (unsigned i = 0; i < NODES; i++) {
        field->labels[i][0] = (struct mig_label){HOST, names[i]};
        field->labels[i][1] = (struct mig_label){"zone", values[below(field, 3)]};
        field->labels[i][2] = (struct mig_label){"rack", values[below(field, 2)]};
        field->nodes[i] = (struct mig_node_spec){.name = names[i],
                                                 .model = mig_catalogue_find("T4"),
                                                 .gpu_count = 4,
                                                 .cpu_milli = 64000,
                                                 .memory_bytes = INT64_C(1) << 36,
                                                 .pod_limit = 110,
                                                 .labels = field->labels[i],
                                                 .taints = &taint};
        field->nodes[i].label_count = below(field, 4) ? 3 : 1 + below(field, 2);
        field->nodes[i].taint_count = !below(field, 6);
    }
    assert_int_equal(mig_cluster_create(field->nodes, NODES, &field->cluster), MIG_OK);
    for (size_t i = 0; i < 2; i++)
        assert_int_equal(
            mig_request_create(field->cluster,
                               &(struct mig_request_spec){&one_gpu, 1, .selector = &in_zone_a,
                                                          .selector_count = i},
                               &field->bases[i]),
            MIG_OK);
    for (size_t i = 0; i < KINDS; i++)
        draw_kind(field, &field->kinds[i]);
    return field;
}

static bool selects(const struct mig_label_selector *selector, const struct mig_label *labels,
                    size_t count)
{
    for (size_t i = 0; selector && i < selector->expression_count; i++) {
        const struct mig_expression *each = &selector->expressions[i];
        bool exists = false;
        bool listed = false;

        for (const struct mig_label *label = labels; label < labels + count; label++) {
            exists |= g_str_equal(label->key, each->key);
            for (size_t at = 0; g_str_equal(label->key, each->key) && at < each->value_count; at++)
                listed |= g_str_equal(label->value, each->values[at]);
        }
        if (!(bool[]){listed, !listed, exists, !exists}[each->test])
            return false;
    }
    return selector != NULL;
}

static bool means(const struct mig_affinity_term *term, const struct mig_peer_spec *carrier,
                  const struct mig_peer_spec *pod)
{
    bool in_space = selects(term->namespace_selector, pod->namespace_labels, 1) ||
                    (!term->namespace_selector && !term->namespace_count &&
                     g_str_equal(carrier->space, pod->space));

    for (size_t i = 0; i < term->namespace_count; i++)
        in_space |= g_str_equal(term->namespaces[i], pod->space);
    return in_space && selects(term->pods, pod->labels, pod->label_count);
}

static bool together(const struct field *field, const char *key, uint32_t a, uint32_t b)
{
    const char *value = mig_node_label(&field->nodes[a], key);

    return value && g_strcmp0(value, mig_node_label(&field->nodes[b], key)) == 0;
}

static bool ports_clash(const struct mig_peer_spec *a, const struct mig_peer_spec *b)
{
    for (const struct mig_host_port *x = a->ports; x < a->ports + a->port_count; x++)
        for (const struct mig_host_port *y = b->ports; y < b->ports + b->port_count; y++)
            if (x->port == y->port &&
                !g_strcmp0(x->protocol, "UDP") == !g_strcmp0(y->protocol, "UDP") &&
                (!x->ip || !y->ip || *x->ip == '0' || *y->ip == '0' || g_str_equal(x->ip, y->ip)))
                return true;
    return false;
}

static bool is_eligible(const struct field *field, const struct kind *kind,
                        const struct mig_spread_constraint *constraint, uint32_t node)
{
    const struct mig_node_spec *spec = &field->nodes[node];
    enum mig_service service = mig_node_service(field->cluster, node);

    for (size_t i = 0; i < kind->spec.constraint_count; i++)
        if (!kind->constraints[i].schedule_anyway &&
            !mig_node_label(spec, kind->constraints[i].topology_key))
            return false;
    return service != MIG_ABSENT &&
           !(constraint->honors_taints && (spec->taint_count || service != MIG_IN_SERVICE)) &&
           (constraint->ignores_node_affinity || !mig_request_spec(kind->request)->selector_count ||
            g_strcmp0(mig_node_label(spec, "zone"), "a") == 0);
}

static int count_around(const struct field *field, const struct kind *kind,
                        const struct mig_spread_constraint *constraint, uint32_t node)
{
    int count = 0;

    for (const struct placed *pod = field->pods; pod < field->pods + field->pod_count; pod++)
        count += means(&(struct mig_affinity_term){.pods = constraint->pods}, &kind->spec,
                       &pod->kind->spec) &&
                 constraint->pods->expression_count && !pod->kind->spec.terminating &&
                 is_eligible(field, kind, constraint, pod->held.node) &&
                 together(field, constraint->topology_key, node, pod->held.node);
    return count;
}

static int skew_on(const struct field *field, const struct kind *kind,
                   const struct mig_spread_constraint *constraint, uint32_t node)
{
    int least = MOST_PODS;
    int domains = 0;

    for (uint32_t other = 0; other < NODES; other++) {
        bool is_new = is_eligible(field, kind, constraint, other);

        for (uint32_t earlier = 0; earlier < other; earlier++)
            is_new &= !is_eligible(field, kind, constraint, earlier) ||
                      !together(field, constraint->topology_key, earlier, other);
        domains += is_new;
        least = is_new ? MIN(least, count_around(field, kind, constraint, other)) : least;
    }
    return count_around(field, kind, constraint, node) +
           selects(constraint->pods, kind->labels, kind->spec.label_count) -
           (domains < MAX(constraint->min_domains, 1) ? 0 : least);
}

static bool is_peer(const struct mig_peer_spec *own, const struct mig_peer_spec *other)
{
    for (const struct mig_affinity_term *term = own->terms; term < own->terms + own->term_count;
         term++)
        if (!term->anti && !term->weight && !means(term, own, other))
            return false;
    return true;
}

static bool meets_affinity(const struct field *field, const struct mig_peer_spec *own,
                           uint32_t node)
{
    bool all_near = true;
    bool any_at_all = false;

    for (const struct mig_affinity_term *term = own->terms; term < own->terms + own->term_count;
         term++) {
        bool near = false;

        if (term->anti || term->weight)
            continue;
        if (!together(field, term->topology_key, node, node))
            return false;
        for (const struct placed *pod = field->pods; pod < field->pods + field->pod_count; pod++) {
            if (!is_peer(own, &pod->kind->spec))
                continue;
            near |= together(field, term->topology_key, node, pod->held.node);
            any_at_all |= together(field, term->topology_key, pod->held.node, pod->held.node);
        }
        all_near &= near;
    }
    return all_near || (!any_at_all && is_peer(own, own));
}

static bool avoids(const struct field *field, const struct mig_peer_spec *own, uint32_t node,
                   const struct mig_peer_spec *other, uint32_t other_node)
{
    for (const struct mig_affinity_term *term = own->terms; term < own->terms + own->term_count;
         term++)
        if (term->anti && !term->weight && means(term, own, other) &&
            together(field, term->topology_key, node, other_node))
            return true;
    return false;
}

static enum mig_fit check_naively(const struct field *field, const struct kind *kind, uint32_t node)
{
    const struct mig_peer_spec *own = &kind->spec;
    const struct placed *end = field->pods + field->pod_count;
    enum mig_fit fit = MIG_FITS;

    for (const struct placed *pod = field->pods; pod < end; pod++)
        if (pod->held.node == node && ports_clash(own, &pod->kind->spec))
            return MIG_UNFIT_HOST_PORT;
    for (const struct mig_spread_constraint *each = own->constraints;
         each < own->constraints + own->constraint_count; each++) {
        if (!each->schedule_anyway && !together(field, each->topology_key, node, node))
            return MIG_UNFIT_SPREAD_LABEL;
        if (!each->schedule_anyway && skew_on(field, kind, each, node) > each->max_skew)
            return MIG_UNFIT_SPREAD;
    }
    if (!meets_affinity(field, own, node))
        return MIG_UNFIT_POD_AFFINITY;
    for (const struct placed *pod = field->pods; pod < end; pod++) {
        if (avoids(field, own, node, &pod->kind->spec, pod->held.node))
            return MIG_UNFIT_ANTI_AFFINITY;
        if (avoids(field, &pod->kind->spec, pod->held.node, own, node))
            fit = MIG_UNFIT_REPELLED;
    }
    return fit;
}

static bool has_place(const struct field *field, const struct kind *kind, const struct mig_pod *pod,
                      uint32_t node)
{
    struct mig_pod plain = mig_pod_without_peers(*pod);

    return mig_cluster_check(field->cluster, &plain, node) == MIG_FITS &&
           check_naively(field, kind, node) == MIG_FITS;
}

/* False if the pod finds no place. */
static bool place_one(struct field *field, struct mig_scheduler *scheduler, struct kind *kind)
{
    struct placed *new = &field->pods[field->pod_count];
    bool could = false;

    if (!kind->request)
        assert_int_equal(mig_request_with_peers(field->cluster, field->bases[!below(field, 4)],
                                                &kind->spec, MIG_FILTER_ALL, &kind->request),
                         MIG_OK);
    *new = (struct placed){kind, .pod = {kind->request, 1000, .bound = false}};
    for (uint32_t node = 0; node < NODES; node++)
        could |= has_place(field, kind, &new->pod, node);
    assert_int_equal(mig_scheduler_decide(scheduler, &new->pod, &new->held),
                     could ? MIG_OK : MIG_NO_PLACE);
    if (!could)
        return false;
    assert_true(has_place(field, kind, &new->pod, new->held.node));
    assert_int_equal(mig_cluster_commit(field->cluster, &new->pod, &new->held), MIG_OK);
    mig_scheduler_observe(scheduler, MIG_POD_PLACED, &new->pod, &new->held);
    new->device = *new->held.devices;
    field->pod_count++;
    return true;
}

static const struct kind *release_one(struct field *field, struct mig_scheduler *scheduler)
{
    struct placed *slot = &field->pods[below(field, (unsigned)field->pod_count)];
    struct placed gone = *slot;

    *slot = field->pods[--field->pod_count];
    gone.held.devices = &gone.device;
    assert_int_equal(mig_cluster_release(field->cluster, &gone.pod, &gone.held), MIG_OK);
    assert_int_equal(mig_cluster_restore(field->cluster, &gone.pod, &gone.held), MIG_OK);
    assert_int_equal(mig_cluster_release(field->cluster, &gone.pod, &gone.held), MIG_OK);
    mig_scheduler_observe(scheduler, MIG_POD_RELEASED, &gone.pod, &gone.held);
    return gone.kind;
}

struct overlap {
    const struct mig_request *reader;
    const void *changed;
    bool found;
};

static void compare_count(void *data, const void *read)
{
    struct overlap *overlap = data;

    overlap->found |= read == overlap->changed;
}

static void look_for_reader(void *data, const void *changed)
{
    struct overlap *overlap = data;

    overlap->changed = changed;
    mig_peer_counts_read(overlap->reader, compare_count, overlap);
}

static bool shares_a_count(const struct mig_request *request, const struct mig_request *other)
{
    struct overlap overlap = {.reader = request};

    mig_peer_counts_changed(other, look_for_reader, &overlap);
    return overlap.found;
}

/* `moved` has just come or gone, unless it is NULL. `before` holds the last verdicts, plus one. */
static void compare_verdicts(const struct field *field, const struct kind *moved, bool came,
                             unsigned before[KINDS][NODES], unsigned *seen)
{
    for (unsigned i = 0; i < KINDS * NODES; i++) {
        const struct kind *kind = &field->kinds[i / NODES];
        unsigned *last = &before[i / NODES][i % NODES];

        if (!kind->request)
            continue;

        enum mig_fit fit = mig_check_peers(field->cluster, kind->request, i % NODES);

        assert_int_equal(fit, check_naively(field, kind, i % NODES));
        assert_true(fit == MIG_FITS || mig_request_minds_peers(kind->request));
        if (moved && i % NODES == 0)
            assert_int_equal(shares_a_count(kind->request, moved->request),
                             mig_peer_matters(kind->request, moved->request));
        if (moved && *last && *last != fit + 1) {
            assert_true(mig_peer_matters(kind->request, moved->request));
            assert_true(!came || fit != MIG_FITS || mig_request_seeks_peers(kind->request));
        }
        *last = fit + 1;
        seen[fit]++;
    }
}

static void play_field(guint32 seed, const struct mig_policy *policy, unsigned *seen)
{
    g_autofree struct field *field = field_create(seed);
    struct mig_scheduler *scheduler = NULL;
    unsigned before[KINDS][NODES] = {{0}};

    assert_int_equal(mig_scheduler_create(field->cluster,
                                          &(struct mig_scheduler_spec){.placement = policy},
                                          &scheduler),
                     MIG_OK);
    for (int step = 0; step < 80; step++) {
        unsigned action = below(field, 10);
        struct kind *kind = &field->kinds[below(field, KINDS)];
        uint32_t node = below(field, NODES);
        const struct kind *moved = NULL;

        if (action == 0)
            mig_cluster_set_service(field->cluster, node,
                                    below(field, 2) ? MIG_IN_SERVICE
                                                    : below(field, MIG_ABSENT + 1));
        else if (action < 3 && field->pod_count)
            moved = release_one(field, scheduler);
        else if (place_one(field, scheduler, kind))
            moved = kind;
        compare_verdicts(field, moved, action >= 3, before, seen);
    }
    mig_scheduler_destroy(scheduler);
    mig_cluster_destroy(field->cluster);
    g_rand_free(field->random);
}

static void every_policy_minds_the_rules_as_a_naive_twin_does(void **state)
{
    unsigned seen[MIG_UNFIT_REPELLED + 1] = {0};

    (void)state;
    for (guint32 seed = 0; seed < 3 * mig_builtin_count(); seed++)
        play_field(seed, mig_builtin_policy(seed % mig_builtin_count()), seen);
    for (enum mig_fit fit = MIG_UNFIT_HOST_PORT; fit <= MIG_UNFIT_REPELLED; fit++)
        assert_true(seen[fit] > 100);
}

static void a_pod_that_bypasses_the_scheduler_still_counts(void **state)
{
    const struct mig_label_selector all = {NULL, 0};
    const struct mig_affinity_term alone = {&all, .topology_key = HOST, .anti = true};
    const struct mig_host_port port = {.port = 80};
    const struct mig_peer_spec specs[] = {
        {"a", .terms = &alone, .term_count = 1, .ports = &port, .port_count = 1},
        {"a", .terms = &alone, .term_count = 1},
        {.space = "a"}};
    const enum mig_fit expected[][3] = {{MIG_UNFIT_HOST_PORT, MIG_UNFIT_HOST_PORT, MIG_FITS},
                                        {MIG_UNFIT_ANTI_AFFINITY, MIG_FITS, MIG_FITS},
                                        {MIG_UNFIT_REPELLED, MIG_FITS, MIG_FITS}};
    const struct mig_label host = {HOST, "n"};
    const struct mig_node_spec node = {
        .name = "n", .pod_limit = 9, .labels = &host, .label_count = 1};
    const struct mig_decision on_it = {0};
    struct mig_cluster *cluster = NULL;
    const struct mig_request *base = NULL;
    struct mig_pod pod = {0};

    (void)state;
    assert_int_equal(mig_cluster_create(&node, 1, &cluster), MIG_OK);
    assert_int_equal(mig_request_create(cluster, &(struct mig_request_spec){0}, &base), MIG_OK);
    assert_int_equal(mig_request_with_peers(cluster, base, specs, MIG_FILTER_NONE, &pod.request),
                     MIG_OK);
    assert_int_equal(mig_cluster_commit(cluster, &pod, &on_it), MIG_OK);
    assert_int_equal(mig_cluster_commit(cluster, &pod, &on_it), MIG_OK);
    for (unsigned i = 0; i < 9; i++) {
        assert_int_equal(mig_request_with_peers(cluster, base, &specs[i / 3], i % 3, &pod.request),
                         MIG_OK);
        assert_int_equal(mig_cluster_check(cluster, &pod, 0), expected[i / 3][i % 3]);
        if (expected[i / 3][i % 3] != MIG_FITS)
            assert_int_equal(mig_cluster_commit(cluster, &pod, &on_it), MIG_NODE_UNFIT);
    }
    assert_int_equal(mig_cluster_release(cluster, &pod, &on_it), MIG_DEVICE_NOT_HELD);
    assert_int_equal(mig_request_with_peers(cluster, base, &(struct mig_peer_spec){0},
                                            MIG_FILTER_ALL, &pod.request),
                     MIG_BAD_REQUEST);
    mig_cluster_destroy(cluster);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_policy_minds_the_rules_as_a_naive_twin_does),
        cmocka_unit_test(a_pod_that_bypasses_the_scheduler_still_counts),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
