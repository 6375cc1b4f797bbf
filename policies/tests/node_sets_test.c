/* The shared and indexed sets of nodes against matching every node, on seeded random labels. */
#include "migpolicy/health.h"
#include "migpolicy/supply.h"
#include "policies/support/few_nodes.h"
#include "policies/tests/testing.h"

#define SEEDS 20
#define NODES 70
#define REQUESTS 150
#define KEYS 3

static const char *const keys[KEYS + 1] = {"host", "rack", "pool", NULL};
static const unsigned value_counts[KEYS + 1] = {NODES, 9, 2, NODES};

struct lab {
    GRand *random;
    char numbers[NODES + 1][4]; /* The first is empty. */
    struct mig_node_spec nodes[NODES];
    struct mig_label labels[NODES][KEYS];
    struct drawn {
        struct mig_request_spec spec;
        struct mig_label selector[2];
        struct mig_term terms[2];
        struct mig_expression expressions[2][2];
        const char *values[2][2][3];
        struct mig_toleration toleration;
        const struct mig_request *request;
    } requests[REQUESTS];
};

static unsigned below(const struct lab *lab, unsigned bound)
{
    return (unsigned)g_rand_int_range(lab->random, 0, (gint32)bound);
}

static const char *draw_value(const struct lab *lab, unsigned key)
{
    return lab->numbers[below(lab, value_counts[key] + 1)];
}

static void draw_node(struct lab *lab, unsigned node)
{
    static const struct mig_taint taint = {"reserved", "1", MIG_EFFECT_NO_SCHEDULE};

    for (unsigned key = 0; key < KEYS; key++)
        lab->labels[node][key] = (struct mig_label){keys[key], draw_value(lab, key)};
    lab->nodes[node] = (struct mig_node_spec){.name = lab->numbers[node + 1],
                                              .labels = lab->labels[node],
                                              .label_count = KEYS - !below(lab, 4),
                                              .taints = &taint,
                                              .taint_count = !below(lab, 4),
                                              .cordoned = !below(lab, 9)};
}

static void draw_term(const struct lab *lab, struct drawn *drawn, unsigned term)
{
    drawn->terms[term] = (struct mig_term){drawn->expressions[term], below(lab, 3), 0};
    for (unsigned i = 0; i < 2; i++) {
        unsigned key = below(lab, KEYS + 1);

        for (unsigned at = 0; at < 3; at++)
            drawn->values[term][i][at] = draw_value(lab, key);
        drawn->expressions[term][i] = (struct mig_expression){
            keys[key], below(lab, 2) ? MIG_IN : below(lab, MIG_LESS_THAN + 1),
            drawn->values[term][i], below(lab, 4)};
    }
}

static void draw_request(const struct lab *lab, struct drawn *drawn)
{
    for (unsigned i = 0; i < 2; i++) {
        unsigned key = below(lab, KEYS);

        drawn->selector[i] =
            (struct mig_label){keys[key], below(lab, 9) ? draw_value(lab, key) : NULL};
        draw_term(lab, drawn, i);
    }
    drawn->toleration = (struct mig_toleration){
        below(lab, 2) ? "reserved" : NULL, draw_value(lab, 2), below(lab, 2),
        below(lab, 2) ? MIG_EFFECT_ANY : MIG_EFFECT_NO_EXECUTE};
    drawn->spec = (struct mig_request_spec){.selector = drawn->selector,
                                            .selector_count = below(lab, 2) ? below(lab, 3) : 0,
                                            .affinity = drawn->terms,
                                            .affinity_count = below(lab, 3),
                                            .tolerations = &drawn->toleration,
                                            .toleration_count = below(lab, 2)};
}

/* Returns whether it has a few nodes, and not none. */
static bool check_request(const struct lab *lab, const struct mig_cluster *cluster,
                          const struct drawn *drawn)
{
    struct few_nodes few = request_few_nodes(drawn->request);
    uint32_t count = 0;

    for (uint32_t node = 0; node < NODES; node++) {
        struct mig_node_spec cordoned = lab->nodes[node];
        enum mig_service service = mig_node_service(cluster, node);
        bool passes = mig_check_constraints(&drawn->spec, &cordoned) == MIG_FITS;

        cordoned.cordoned |= service == MIG_CORDONED;
        assert_int_equal(mig_request_permits(drawn->request, node), passes);
        assert_int_equal(mig_request_allows(drawn->request, node),
                         service != MIG_DOWN &&
                             mig_check_constraints(&drawn->spec, &cordoned) == MIG_FITS);
        if (passes && few.nodes)
            assert_int_equal(few.nodes[count], node);
        count += passes;
    }
    assert_int_equal(few.nodes != NULL, count <= MOST_FEW_NODES);
    assert_int_equal(few.count, few.nodes ? count : 0);
    return few.count > 0;
}

static void a_request_gets_the_nodes_that_pass_its_constraints(void **state)
{
    static const enum mig_service services[] = {MIG_IN_SERVICE, MIG_CORDONED, MIG_DOWN};
    unsigned with_few = 0;

    (void)state;
    for (guint32 seed = 0; seed < SEEDS; seed++) {
        g_autofree struct lab *lab = g_new0(struct lab, 1);
        struct mig_cluster *cluster = NULL;

        lab->random = g_rand_new_with_seed(seed);
        for (unsigned node = 0; node < NODES; node++) {
            g_snprintf(lab->numbers[node + 1], sizeof *lab->numbers, "%u", node + 1);
            draw_node(lab, node);
        }
        assert_int_equal(mig_cluster_create(lab->nodes, NODES, &cluster), MIG_OK);
        for (struct drawn *drawn = lab->requests; drawn < lab->requests + REQUESTS; drawn++) {
            uint32_t node = below(lab, NODES);

            draw_request(lab, drawn);
            assert_int_equal(mig_request_create(cluster, &drawn->spec, &drawn->request), MIG_OK);
            mig_cluster_set_service(cluster, node, services[below(lab, G_N_ELEMENTS(services))]);
        }
        for (size_t i = 0; i < REQUESTS; i++)
            with_few += check_request(lab, cluster, &lab->requests[i]);
        mig_cluster_destroy(cluster);
        g_rand_free(lab->random);
    }
    assert_in_range(with_few, SEEDS * REQUESTS / 8, SEEDS * REQUESTS / 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_request_gets_the_nodes_that_pass_its_constraints)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
