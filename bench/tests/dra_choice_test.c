/* The DRA allocator against its recordings, given the order in which it saw the slices. */
#include <string.h>

#include "bench/tests/recordings.h"
#include "policies/kube/dra.h"

#define MOST_CLAIMS 64
#define MOST_DEVICES 16

struct grant {
    const char *claim;
    struct mig_decision decision;
    struct mig_device devices[MOST_DEVICES];
};

static void write_scenario(const struct value *recorded)
{
    g_autoptr(GString) pods = g_string_new(NULL);
    g_autofree char *scenario =
        g_strdup_printf("cluster: [{file: '" RECORDINGS "%s.gz'}, {file: '" RECORDINGS
                        "slices/deviceclasses.json.gz'}]\n"
                        "workload: [{file: pods.yaml}, {file: claims.json}]",
                        value_text(recorded, "slices", ""));

    FOR_EACH_CHILD(step, value_get(recorded, "steps")) {
        const char *name = value_text(value_path(step, "claim metadata"), "name", NULL);

        if (name)
            g_string_append_printf(
                pods,
                "---\nkind: Pod\nmetadata: {name: %s}\nspec: {containers: [{name: c}], "
                "resourceClaims: [{name: c, resourceClaimName: %s}]}\n",
                name, name);
    }
    write_objects("claims.json", value_get(recorded, "steps"), "claim");
    write_file("pods.yaml", pods->str);
    write_file("s.yaml", scenario);
}

static void check_device(const struct mig_model *model, struct mig_device device,
                         const struct value *recorded)
{
    g_autoptr(GString) name = g_string_new(NULL);

    g_string_printf(name, "gpu-%u", device.gpu);
    if (device.profile != MIG_WHOLE_GPU)
        g_string_append_printf(name, "-mig-%s-%d-%u", model->profiles[device.profile].name,
                               model->profiles[device.profile].id, device.start);
    g_string_replace(name, ".", "", 0);
    g_string_replace(name, "+", "-", 0);
    assert_string_equal(name->str, value_text(recorded, "device", ""));
}

static void check_claim(struct kube_replay *replay, const struct value *step,
                        const struct mig_pod *pod, struct grant *grant)
{
    struct mig_cluster *cluster = replay->compiled->cluster;
    const struct value *first_slice = value_first(value_get(step, "slice_order"));
    const char *message = value_text(step, "message", NULL);
    bool feasible = mig_devices_fit(cluster, pod->request, 0);
    size_t at = 0;
    char text[1024];

    /* Only the leak may refuse a claim that has a solution. */
    assert_int_equal(feasible,
                     !message || strcmp(value_text(step, "counter_leak", ""), "true") == 0);
    grant->decision = (struct mig_decision){.devices = grant->devices};
    assert_int_equal(feasible &&
                         dra_attempt(scheduler_placement_context(replay->scheduler), pod,
                                     &grant->decision, (unsigned)MAX(number_of(first_slice), 0)),
                     !message);
    if (message) {
        assert_true(mig_scheduler_explain(replay->scheduler, pod, text, sizeof text));
        assert_string_equal(text, message);
        return;
    }
    FOR_EACH_CHILD(device, value_get(step, "devices"))
        check_device(mig_node_spec(cluster, 0)->model, grant->devices[at++], device);
    assert_int_equal(at, grant->decision.device_count);
    assert_int_equal(mig_cluster_commit(cluster, pod, &grant->decision), MIG_OK);
}

static unsigned check_case(const struct value *recorded)
{
    struct grant grants[MOST_CLAIMS] = {0};
    guint claims = 0;

    write_scenario(recorded);

    g_autoptr(KubeReplay) replay = kube_replay_create("s.yaml", NULL);

    assert_non_null(replay);
    FOR_EACH_CHILD(step, value_get(recorded, "steps")) {
        for (guint i = 0; i < claims; i++)
            if (g_strcmp0(grants[i].claim, value_text(step, "release", "")) == 0)
                assert_int_equal(mig_cluster_release(replay->compiled->cluster,
                                                     kube_replay_pod(replay, i),
                                                     &grants[i].decision),
                                 MIG_OK);
        if (value_get(step, "claim")) {
            grants[claims].claim = value_text(value_path(step, "claim metadata"), "name", "");
            check_claim(replay, step, kube_replay_pod(replay, claims), &grants[claims]);
            claims++;
        }
    }
    return claims;
}

static void every_recorded_claim_gets_the_same_devices(void **state)
{
    (void)state;
    assert_int_equal(for_each_recording(RECORDINGS "dra_choice.jsonl.gz", check_case), 874);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_recorded_claim_gets_the_same_devices),
    };

    return RUN_WITH_FILES(tests);
}
