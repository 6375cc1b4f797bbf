#include "bench/measure/speed/inputs.h"

#include <errno.h>
#include <stdio.h>

#include "sim/results/json_writer.h"
#include "traces/input/document.h"

#define MEAN_SECONDS 3600
#define MOST_CPUS 16
#define SINGLE_KINDS 6

static const struct {
    const char *request;
    double weight;
    unsigned slices;
} mix[] = {{"1g.10gb: 1", 8, 1}, {"1g.20gb: 1", 1, 2}, {"2g.20gb: 1", 4, 2},
           {"3g.40gb: 1", 4, 4}, {"4g.40gb: 1", 1, 4}, {"7g.80gb: 1", 2, 8},
           {"gpu: 2", 0.6, 16},  {"gpu: 4", 0.3, 32},  {"gpu: 8", 0.1, 64}};

static void append_entry(GString *text, const struct benchmark *benchmark, size_t kind, int cpus,
                         unsigned memory_size)
{
    for (unsigned team = 0; team < MAX(benchmark->teams, 1); team++)
        g_string_append_printf(text,
                               "    - {weight: %g, requests: {%s, cpu: %d, memory: %uGi}%s}\n",
                               mix[kind].weight, mix[kind].request, cpus, 4 * memory_size,
                               benchmark->teams ? FORMATTED(", namespace: team-%u", team) : "");
}

static void append_generator(GString *text, const struct benchmark *benchmark)
{
    size_t kinds = benchmark->has_multi_gpu_pods ? G_N_ELEMENTS(mix) : SINGLE_KINDS;
    double weights = 0;
    double slices = 0;

    for (size_t i = 0; i < kinds; i++) {
        weights += mix[i].weight;
        slices += mix[i].weight * mix[i].slices;
    }
    g_string_append_printf(
        text,
        "workload:\n- generate:\n    name: pod\n    count: %u\n    arrivals: {poisson: %.9g}\n"
        "    duration: {lognormal: {mean: %d, sigma: 1.5}}\n    mix:\n",
        benchmark->pods,
        benchmark->load * benchmark->nodes * 8 * 8 / (slices / weights) / MEAN_SECONDS,
        MEAN_SECONDS);
    for (size_t i = 0; i < kinds; i++)
        for (int cpus = 1; cpus <= MOST_CPUS; cpus++)
            for (unsigned size = benchmark->memory_sizes > 0; size <= benchmark->memory_sizes;
                 size++)
                append_entry(text, benchmark, i, cpus, size);
}

bool write_benchmark_scenarios(const struct benchmark *benchmark, GError **error)
{
    g_autoptr(GString) generated = g_string_new(NULL);

    g_string_printf(generated,
                    "policies: [best-fit]\ncluster: [{name: h100, count: %u, gpu: H100-SXM5-80GB, "
                    "gpus: 8, cpu: 384, memory: 2Ti, mig: dynamic}]\n",
                    benchmark->nodes);

    g_autofree char *replay =
        g_strdup_printf("%sworkload: [{file: %s.csv}]\n", generated->str, benchmark->name);

    append_generator(generated, benchmark);
    return g_file_set_contents(FORMATTED("%s-generated.yaml", benchmark->name), generated->str, -1,
                               error) &&
           g_file_set_contents(FORMATTED("%s.yaml", benchmark->name), replay, -1, error);
}

/* A running pod of a Deployment, with the fields that the API server and kubelet add. */
static const char pod_yaml[] =
    "items: [{apiVersion: v1, kind: Pod, metadata: {creationTimestamp: '2026-03-01T10:00:00Z', "
    "generateName: serve-, "
    "labels: {app: serve, pod-template-hash: 5785f57c76}, name: serve-NUMBER, namespace: "
    "inference, resourceVersion: '371', "
    "uid: NUMBER, ownerReferences: [{apiVersion: apps/v1, blockOwnerDeletion: true, controller: "
    "true, kind: ReplicaSet, "
    "name: serve-5785f57c76, uid: b4a769fc}]}, spec: {containers: [{image: 'serve:3', "
    "imagePullPolicy: IfNotPresent, name: main, "
    "env: [{name: MODEL, value: small}, {name: PORT, value: '8080'}], resources: {limits: "
    "{nvidia.com/mig-1g.10gb: '1'}, "
    "requests: {cpu: '2', memory: 8Gi, nvidia.com/mig-1g.10gb: '1'}}, terminationMessagePath: "
    "/dev/termination-log, "
    "volumeMounts: [{mountPath: /var/run/secrets, name: api-access, readOnly: true}]}], dnsPolicy: "
    "ClusterFirst, nodeName: h100-0, "
    "preemptionPolicy: PreemptLowerPriority, priority: 0, restartPolicy: Always, schedulerName: "
    "default-scheduler, "
    "serviceAccountName: default, terminationGracePeriodSeconds: 30, tolerations: [{effect: "
    "NoExecute, "
    "key: node.kubernetes.io/not-ready, operator: Exists, tolerationSeconds: 300}, {effect: "
    "NoExecute, "
    "key: node.kubernetes.io/unreachable, operator: Exists, tolerationSeconds: 300}], volumes: "
    "[{name: api-access, "
    "projected: {defaultMode: 420, sources: [{serviceAccountToken: {expirationSeconds: 3607, path: "
    "token}}, "
    "{configMap: {name: kube-root-ca.crt, items: [{key: ca.crt, path: ca.crt}]}}]}}]}, status: "
    "{conditions: ["
    "{lastTransitionTime: '2026-03-01T10:00:02Z', status: 'True', type: Initialized}, "
    "{lastTransitionTime: '2026-03-01T10:00:09Z', status: 'True', type: Ready}, "
    "{lastTransitionTime: '2026-03-01T10:00:01Z', status: 'True', type: PodScheduled}], "
    "containerStatuses: [{image: 'serve:3', "
    "name: main, ready: true, restartCount: 0, state: {running: {startedAt: "
    "'2026-03-01T10:00:08Z'}}}], hostIP: 192.0.2.13, "
    "phase: Running, qosClass: Burstable, startTime: '2026-03-01T10:00:01Z'}}]";

const struct value *sample_pod(struct arena *arena)
{
    return document_from_text(pod_yaml, "", (struct location){0}, arena, NULL)->first->first;
}

char *as_kubectl_prints(const struct value *object)
{
    yajl_gen json = json_begin();

    yajl_gen_config(json, yajl_gen_indent_string, "    ");
    json_value(json, NULL, object);
    return json_finish(json);
}

bool write_pod_list(GError **error)
{
    g_autoptr(Arena) arena = arena_create();
    g_autofree char *pod = as_kubectl_prints(sample_pod(arena));
    g_auto(GStrv) parts = g_strsplit(pod, "NUMBER", 3);
    FILE *file = fopen("pods.json", "w");
    int length = 1;

    for (int written = 0, number = 0; file && length > 0 && written < POD_LIST_BYTES;
         written += length, number++)
        length =
            fprintf(file, "%s%s%d%s%d%s", number ? "," : "{\"apiVersion\": \"v1\", \"items\": [",
                    parts[0], number, parts[1], number, parts[2]);
    if (file && (fputs("], \"kind\": \"List\"}\n", file) >= 0) + (fclose(file) == 0) == 2 &&
        length > 0)
        return true;
    return INPUT_FAIL(error, ((struct location){"pods.json", 0}), "%s", g_strerror(errno));
}
