/* Rules of Kueue's scheduler that no recording shows, its loops, and its reasons for a wait. Each
 * case is worked out by hand. */
#include "migpolicy/cluster.h"
#include "policies/tests/testing.h"
#include "sim/kueue/shortfall.h"
#include "traces/input/arena.h"

enum resource {
    GPU,
    CPU,
    MEMORY,
    WEIGHT
};
enum flavor_name {
    A100,
    H100
};
enum node_name {
    COHORT,
    FIRST,
    SECOND
};

struct fixture {
    struct arena *arena;
    struct quotas quotas;
    struct kueue *kueue;
    uint32_t specs;
    int64_t now_ms;
    GString *text;
};

struct job {
    const struct workload_spec *spec;
    const char *name;
    int64_t created_ms;
    struct kueue_workload *handle;
};

#define ASKS(...)                                                                                  \
    {                                                                                              \
        (struct quota_amount[]){__VA_ARGS__},                                                      \
            G_N_ELEMENTS(((struct quota_amount[]){__VA_ARGS__})), NULL                             \
    }
#define SET(...) (&(struct pod_set)ASKS(__VA_ARGS__))

static int set_up(void **state)
{
    static const char *const resources[] = {"nvidia.com/gpu", "cpu", "memory", GPU_WEIGHT_RESOURCE};
    static const struct flavor flavors[] = {{.name = "a100"}, {.name = "h100"}};
    struct quota_node cohort = {"all", .is_cohort = true, .parent = NO_QUOTA_NODE, .weight = 1};
    struct arena *arena = arena_create();
    struct fixture *fixture = ARENA_MAKE(arena, struct fixture, arena, .text = arena_string(arena),
                                         .quotas = {.resources = arena_pointers(arena),
                                                    .flavors = arena_array(arena, sizeof *flavors),
                                                    .nodes = arena_array(arena, sizeof cohort)});

    for (size_t i = 0; i < G_N_ELEMENTS(resources); i++)
        g_ptr_array_add(fixture->quotas.resources, (gpointer)resources[i]);
    g_array_append_vals(fixture->quotas.flavors, flavors, G_N_ELEMENTS(flavors));
    g_array_append_val(fixture->quotas.nodes, cohort);
    *state = fixture;
    return 0;
}

static int tear_down(void **state)
{
    kueue_destroy(((struct fixture *)*state)->kueue);
    arena_destroy(((struct fixture *)*state)->arena);
    return 0;
}

/* The pointer lasts until the next queue is added. */
static struct quota_node *add_queue(struct fixture *fixture, const char *name)
{
    struct quota_node node = {name, .parent = COHORT, .weight = 1,
                              .tries_next_if_preempting = true};
    GArray *nodes = g_array_append_val(fixture->quotas.nodes, node);

    return &g_array_index(nodes, struct quota_node, nodes->len - 1);
}

/* A group of one resource. With a quota of 0 for h100 it has only a100. */
static struct pair_quota *add_group(struct fixture *fixture, struct quota_node *node,
                                    uint32_t resource, int64_t a100, int64_t h100)
{
    static const uint32_t flavors[] = {A100, H100};
    struct pair_quota given[] = {{a100, NO_LIMIT, NO_LIMIT}, {h100, NO_LIMIT, NO_LIMIT}};
    struct pair_quota *quotas = arena_copy(fixture->arena, given, sizeof given);
    struct resource_group group = {arena_copy(fixture->arena, &resource, sizeof resource), 1,
                                   flavors, h100 ? 2 : 1, quotas};

    node->groups =
        arena_append(fixture->arena, node->groups, node->group_count++, &group, sizeof group);
    return quotas;
}

/* What is decided until all is at rest: "+a -b" admits a and evicts b. */
static const char *settle(struct fixture *fixture)
{
    const struct kueue_decision *decisions;
    size_t count;

    g_string_truncate(fixture->text, 0);
    while ((count = kueue_schedule(fixture->kueue, fixture->now_ms, false, &decisions)))
        for (size_t i = 0; i < count; i++) {
            struct job *job = decisions[i].tag;

            g_string_append_printf(fixture->text, "%s%c%s", fixture->text->len ? " " : "",
                                   decisions[i].preemptor ? '-' : '+', job->name);
            if (decisions[i].preemptor)
                kueue_requeue(fixture->kueue, job->handle, job->spec, job->created_ms);
            assert_true(fixture->text->len < 1000);
        }
    return fixture->text->str;
}

/* It arrives a second after the last, and the fixture's text says what came of that. */
static struct job *submit_sets(struct fixture *fixture, const char *name, uint32_t queue,
                               int32_t priority, const struct pod_set *sets, uint32_t count)
{
    struct job *job = ARENA_MAKE(fixture->arena, struct job,
                                 ARENA_MAKE(fixture->arena, struct workload_spec, fixture->specs++,
                                            queue, priority, sets, count),
                                 name, fixture->now_ms += 1000, NULL);

    if (!fixture->kueue)
        fixture->kueue = kueue_create(&fixture->quotas);
    job->handle = kueue_submit(
        fixture->kueue, &(struct workload_identity){job->spec, job->created_ms, name, 0, job});
    settle(fixture);
    return job;
}

#define submit(fixture, name, queue, priority, set)                                                \
    submit_sets(fixture, name, queue, priority, set, 1)

static const char *reason_for(struct fixture *fixture, const struct job *job)
{
    kueue_describe_wait(fixture->kueue, job->handle, g_string_truncate(fixture->text, 0));
    return fixture->text->str;
}

static void each_pod_set_and_group_gets_its_own_flavor(void **state)
{
    struct fixture *fixture = *state;
    struct quota_node *queue = add_queue(fixture, "a");
    const struct pod_set sets[] = {ASKS({GPU, 3}), ASKS({GPU, 2}, {CPU, 1000})};
    struct job *job;

    add_group(fixture, queue, GPU, 4, 4);
    add_group(fixture, queue, CPU, 1000, 1000);
    job = submit_sets(fixture, "x", FIRST, 0, sets, 2);
    assert_string_equal(fixture->text->str, "+x");
    assert_int_equal(kueue_flavor(job->handle, 0, 0), A100);
    assert_int_equal(kueue_flavor(job->handle, 0, 1), NO_FLAVOR);
    assert_int_equal(kueue_flavor(job->handle, 1, 0), H100);
    assert_int_equal(kueue_flavor(job->handle, 1, 1), A100);
}

static void quota_that_is_given_back_admits_another(void **state)
{
    struct fixture *fixture = *state;
    struct job *job;

    add_group(fixture, add_queue(fixture, "a"), GPU, 4, 0);
    job = submit(fixture, "x", FIRST, 0, SET({GPU, 4}));
    submit(fixture, "y", FIRST, 0, SET({GPU, 2}));
    kueue_reclaim(fixture->kueue, job->handle, 0, &(struct quota_amount){GPU, 1}, 1);
    assert_string_equal(settle(fixture), "");
    kueue_reclaim(fixture->kueue, job->handle, 0, &(struct quota_amount){GPU, 1}, 1);
    assert_string_equal(settle(fixture), "+y");
    kueue_finish(fixture->kueue, job->handle);
    assert_int_equal(kueue_balance(fixture->kueue, COHORT, A100, GPU).used, 2);
}

/* A wake finds 2 of the 4 GPUs that each of two workloads needs. So does the next, but by then
 * their queue has a victim with the other 2. */
static void a_victim_that_came_since_the_last_wake_is_found(void **state)
{
    struct fixture *fixture = *state;
    struct quota_node *queue = add_queue(fixture, "a");

    queue->within_queue = PREEMPT_LOWER_PRIORITY;
    add_group(fixture, queue, GPU, 4, 0);
    add_group(fixture, add_queue(fixture, "b"), GPU, 4, 0);
    submit(fixture, "lasting", SECOND, 0, SET({GPU, 4}));

    struct job *longer = submit(fixture, "longer", SECOND, 0, SET({GPU, 2}));
    struct job *brief = submit(fixture, "brief", SECOND, 0, SET({GPU, 1}));

    submit(fixture, "first", FIRST, 1, SET({GPU, 4}));
    submit(fixture, "second", FIRST, 1, SET({GPU, 4}));
    kueue_finish(fixture->kueue, brief->handle);
    assert_string_equal(settle(fixture), "");
    submit(fixture, "low", FIRST, 0, SET({GPU, 2}));
    assert_string_equal(fixture->text->str, "+low");
    kueue_finish(fixture->kueue, longer->handle);
    assert_string_equal(settle(fixture), "-low +first");
}

static void an_adopted_workload_may_exceed_the_quota(void **state)
{
    struct fixture *fixture = *state;
    struct workload_spec spec = {fixture->specs++, FIRST, 0, SET({GPU, 6}), 1};
    struct kueue_workload *adopted;

    add_group(fixture, add_queue(fixture, "a"), GPU, 4, 0);
    fixture->kueue = kueue_create(&fixture->quotas);
    adopted = kueue_adopt(fixture->kueue, &(struct workload_identity){.spec = &spec},
                          (uint32_t[]){A100}, -5000);
    submit(fixture, "x", FIRST, 0, SET({GPU, 1}));
    assert_string_equal(fixture->text->str, "");
    assert_int_equal(kueue_balance(fixture->kueue, FIRST, A100, GPU).used, 6);
    assert_int_equal(kueue_balance(fixture->kueue, FIRST, A100, GPU).available, 0);
    kueue_finish(fixture->kueue, adopted);
    assert_string_equal(settle(fixture), "+x");
}

/* With z, b would borrow 1, and so does a. The tie picks the other queue first, where x is set
 * aside, and then b's own w. Now b borrows nothing, so the second strategy takes x, and the trim
 * puts w back. In the next cycle x and z would again each borrow 1, and the older x wins. */
static void a_loop_ends_and_names_its_queues(void **state)
{
    struct fixture *fixture = *state;
    struct quota_node *queue;
    const struct preemption_loop *loop;

    fixture->quotas.fair_strategies = AT_MOST_FINAL_SHARE | BELOW_INITIAL_SHARE;
    add_group(fixture, add_queue(fixture, "a"), GPU, 3, 0);
    queue = add_queue(fixture, "b");
    add_group(fixture, queue, GPU, 3, 0);
    queue->within_queue = PREEMPT_LOWER_PRIORITY;
    queue->reclaim = PREEMPT_ANY;
    add_group(fixture, add_queue(fixture, "bystander"), GPU, 0, 0);
    submit(fixture, "v", SECOND, 1, SET({GPU, 1}));
    submit(fixture, "w", SECOND, 0, SET({GPU, 1}));
    submit(fixture, "x", FIRST, 1, SET({GPU, 4}));
    submit(fixture, "z", SECOND, 1, SET({GPU, 2}));
    assert_string_equal(fixture->text->str, "-x +x -x +x -x +x");
    assert_int_equal(kueue_loops(fixture->kueue)->len, 1);
    loop = &g_array_index(kueue_loops(fixture->kueue), struct preemption_loop, 0);
    assert_int_equal(loop->queue_count, 2);
    assert_int_equal(loop->queues[0], FIRST);
    assert_int_equal(loop->queues[1], SECOND);
    assert_int_equal(loop->first_ms, 4000);
}

static void a_shortfall_names_the_borrowers(void **state)
{
    struct fixture *fixture = *state;
    struct job *job;

    add_group(fixture, add_queue(fixture, "a"), GPU, 8, 0);
    add_group(fixture, add_queue(fixture, "b"), GPU, 2, 0)->borrowing_limit = 4;
    submit(fixture, "w", FIRST, 0, SET({GPU, 2}));
    submit(fixture, "x", SECOND, 0, SET({GPU, 6}));
    job = submit(fixture, "y", FIRST, 0, SET({GPU, 5}));
    assert_string_equal(reason_for(fixture, job),
                        "ClusterQueue a is short of 3 nvidia.com/gpu in flavor a100 (the workload "
                        "asks for 5, with 2 to be had): it uses 2 with a quota of 8, and b borrows "
                        "4");
    job = submit(fixture, "z", SECOND, 0, SET({GPU, 1}));
    assert_contains(reason_for(fixture, job),
                    "it may borrow at most 4, and no other queue borrows");
}

static void every_other_reason_is_named(void **state)
{
    struct fixture *fixture = *state;
    struct quota_node *queue = add_queue(fixture, "a");
    struct pod_set barred = ASKS({GPU, 1});

    add_group(fixture, queue, GPU, 4, 2);
    queue->is_strict = true;
    add_queue(fixture, "b")->inactive = "its stopPolicy is Hold";
    barred.barred_flavors = (bool[]){true, true};
    assert_string_equal(reason_for(fixture, submit(fixture, "big", FIRST, 0, SET({GPU, 5}))),
                        "it asks for 5 nvidia.com/gpu, and ClusterQueue a can never have more than "
                        "4 in flavor a100; it asks for 5 nvidia.com/gpu, and ClusterQueue a can "
                        "never have more than 2 in flavor h100");
    assert_string_equal(reason_for(fixture, submit(fixture, "x", FIRST, 0, SET({GPU, 1}))),
                        "it is behind big in ClusterQueue a, which is StrictFIFO");
    assert_string_equal(reason_for(fixture, submit(fixture, "y", FIRST, 1, SET({CPU, 1}))),
                        "it asks for cpu, which no resource group of ClusterQueue a covers");
    assert_string_equal(
        reason_for(fixture, submit(fixture, "z", FIRST, 2, &barred)),
        "its pods' selectors or tolerations rule out every flavor of ClusterQueue a: a100, h100");
    assert_string_equal(reason_for(fixture, submit(fixture, "held", SECOND, 0, SET({GPU, 1}))),
                        "ClusterQueue b admits nothing, since its stopPolicy is Hold");
}

static void amounts_have_their_usual_units(void **state)
{
    GString *text = ((struct fixture *)*state)->text;

    describe_quota_amount(GPU_WEIGHT_RESOURCE, MIG_GPU_UNITS * 3 / 2, text);
    describe_quota_amount(GPU_WEIGHT_RESOURCE, MIG_GPU_UNITS, g_string_append(text, ", "));
    describe_quota_amount("cpu", 250, g_string_append(text, ", "));
    describe_quota_amount("memory", INT64_C(100) << 30, g_string_append(text, ", "));
    assert_string_equal(text->str, "1.5 GPUs, 1 GPU, 0.25 CPU cores, 100Gi of memory");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(each_pod_set_and_group_gets_its_own_flavor),
        TEST(quota_that_is_given_back_admits_another),
        TEST(a_victim_that_came_since_the_last_wake_is_found),
        TEST(an_adopted_workload_may_exceed_the_quota),
        TEST(a_loop_ends_and_names_its_queues),
        TEST(a_shortfall_names_the_borrowers),
        TEST(every_other_reason_is_named),
        TEST(amounts_have_their_usual_units),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
