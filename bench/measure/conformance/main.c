/* The part of `./dev conformance` that is not shell. It works in the current directory.
 *
 *   conformance write SEED NODES PODS PEERS   writes a case, with rules among pods if PEERS is 1
 *   conformance compare                       holds migsim to decided.json, kubectl's dump of the
 * pods
 *
 * compare prints: pods, agreeing, of those tied, of those placed nowhere, and migsim's seconds. */
#include <stdio.h>
#include <string.h>

#include "bench/measure/conformance/cases.h"
#include "bench/measure/conformance/kube_replay.h"
#include "bench/study/run_set.h"
#include "sim/run/replay.h"
#include "traces/input/objects.h"
#include "traces/kube/objects/store.h"

struct tally {
    struct kube_replay *replay;
    guint pods;
    guint agreeing;
    guint tied;
    guint nowhere;
};

/* kubectl lists pods by name, which is also the order in which the scheduler found them. */
static bool compare_pod(void *data, const struct value *pod, const struct value *list,
                        GError **error)
{
    struct tally *tally = data;
    const char *node = value_text(value_get(pod, "spec"), "nodeName", NULL);
    const char *message =
        value_text(value_first(value_path(pod, "status conditions")), "message", "");

    (void)list;
    if (tally->pods == tally->replay->pods->len ||
        strcmp(pod_at(tally->replay->pods, tally->pods)->name, kube_name(pod)) != 0)
        return INPUT_FAIL(error, pod->at, "the pod %s is not the next of pods.yaml",
                          kube_name(pod));

    struct kube_verdict verdict = kube_replay_step(tally->replay, tally->pods++, node, message);

    tally->agreeing += verdict.agrees;
    tally->tied += verdict.agrees && verdict.best_count > 1;
    tally->nowhere += verdict.agrees && !node;
    if (!verdict.agrees)
        (void)fprintf(stderr, "%s differs\n  real:   %s\n  migsim: %s\n", kube_name(pod),
                      node ? node : message,
                      node || !*verdict.message ? "another node" : verdict.message);
    return true;
}

static bool compare(GError **error)
{
    g_autoptr(KubeReplay) replay = kube_replay_create("scenario.yaml", error);
    g_autoptr(Stream) stream =
        replay ? stream_open("decided.json", (struct location){0}, error) : NULL;
    struct tally tally = {.replay = replay};
    struct run_result result;

    if (!stream)
        return false;

    guint residents = tally.pods = kube_replay_place_residents(replay);

    if (!objects_read(stream, &(struct object_sink){compare_pod, &tally}, error))
        return false;

    gint64 start_us = g_get_monotonic_time();
    bool ran = replay_run(&(struct replay){.scenario = replay->scenario,
                                           .pods = replay->pods,
                                           .policy = policy_at(replay->scenario, 0)},
                          &result, error);

    printf("%u %u %u %u %f\n", replay->pods->len - residents, tally.agreeing, tally.tied,
           tally.nowhere, (double)(g_get_monotonic_time() - start_us) / G_USEC_PER_SEC);
    run_result_clear(&result);
    return ran;
}

static bool write_case(char **arguments, GError **error)
{
    int64_t numbers[4];

    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        if (!field_integer((struct field){.name = "an argument", .text = arguments[i]}, 0,
                           INT32_MAX, &numbers[i], error))
            return false;
    return cases_write((guint32)numbers[0],
                       (struct case_size){(int)numbers[1], (int)numbers[2], numbers[3] != 0},
                       error);
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;

    if ((argc == 2 && strcmp(argv[1], "compare") == 0 && compare(&error)) ||
        (argc == 6 && strcmp(argv[1], "write") == 0 && write_case(argv + 2, &error)))
        return 0;
    (void)fprintf(stderr, "conformance: %s\n",
                  error ? error->message
                        : "expected \"write SEED NODES PODS PEERS\" or \"compare\"");
    return 2;
}
