#include "sim/engine/seams.h"
#include "sim/tests/playing.h"

#define FIRST_QUESTION_MS 20000

static GString *seen;

static void list_pods(void *state, const struct engine *engine, const struct pod_record *pod)
{
    (void)state, (void)pod;
    if (engine->now_ms < FIRST_QUESTION_MS)
        return;
    FOR_EACH_POD_ON(each, engine, 0)
        g_string_append(seen, pod_at(engine->pods, each->number)->name);
    g_string_append_c(seen, '.');
}

static void *create_and_watch(struct engine *engine)
{
    engine_watch(engine,
                 &(struct observer){.on = {[STEP_BOUND] = list_pods, [STEP_RELEASED] = list_pods}},
                 NULL);
    return queue_kubernetes.create(engine);
}

static void use_queue(struct scenario *scenario, void *queue)
{
    scenario->twin_queue = queue;
}

/* b waits for a, and so is bound after c. The first question comes while d is being released. */
static void lists_that_begin_late_are_in_the_order_of_binding(void **state)
{
    g_autoptr(GString) text = seen = g_string_new(NULL);
    struct queue_kind queue = queue_kubernetes;

    (void)state;
    queue.create = create_and_watch;
    played_destroy(play_changed("cluster: [{cpu: 10}]\nworkload:\n- pods:\n"
                                "  - {name: a, at: 0, duration: 10, requests: {cpu: 6}}\n"
                                "  - {name: b, at: 1, duration: 90, requests: {cpu: 6}}\n"
                                "  - {name: c, at: 2, duration: 40, requests: {cpu: 2}}\n"
                                "  - {name: d, at: 3, duration: 20, requests: {cpu: 1}}\n"
                                "  - {name: e, at: 30, duration: 20, requests: {cpu: 1}}\n",
                                "best-fit", 1, use_queue, &queue));
    assert_string_equal(text->str, "cb.cbe.be.b..");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lists_that_begin_late_are_in_the_order_of_binding),
    };

    return RUN_WITH_FILES(tests);
}
