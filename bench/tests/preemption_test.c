/* Preemption against its recordings, through whole runs: the node, the victims and the message. */
#include "bench/tests/recordings.h"

static bool is_listed(const struct value *list, const char *name)
{
    FOR_EACH_CHILD(item, list)
        if (g_str_equal(item->text, name))
            return true;
    return false;
}

static unsigned check_case(const struct value *recorded)
{
    write_objects("nodes.json", value_get(recorded, "nodes"), NULL);
    write_objects("running.json", value_get(recorded, "running"), NULL);
    write_objects(
        "pod.json",
        &(struct value){.first = &(struct value){.kind = VALUE_MAP, .first = recorded->first}},
        "pod");

    g_autoptr(Played) played = play(
        "cluster: [{file: nodes.json}]\nworkload: [{file: running.json}, {file: pod.json, at: 1}]",
        "kube-default");

    assert_logged(played, "preemptor", "node", value_text(recorded, "node", "-"));
    if (value_get(recorded, "message"))
        assert_contains(logged(played, "preemptor", "reason"), value_text(recorded, "message", ""));
    FOR_EACH_CHILD(pod, value_get(recorded, "running")) {
        const char *name = value_path(pod, "metadata name")->text;

        assert_logged(played, name, "state",
                      is_listed(value_get(recorded, "victims"), name) ? "preempted" : "running");
    }
    return 1;
}

static void every_recorded_preemption_matches(void **state)
{
    (void)state;
    assert_int_equal(for_each_recording(RECORDINGS "preemption.jsonl.gz", check_case), 32);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_recorded_preemption_matches),
    };

    return RUN_WITH_FILES(tests);
}
