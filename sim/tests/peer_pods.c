#include "sim/tests/peer_pods.h"

#include "sim/tests/playing.h"

void append_peer_pod(GString *workload, struct peer_pod pod)
{
    g_autofree char *file = g_strconcat(pod.name, ".yaml", NULL);
    g_autoptr(GString) text = g_string_new(NULL);

    g_string_printf(text, "kind: Pod\nmetadata: {name: %s, labels: {app: %s%s%s}}\n", pod.name,
                    pod.app, pod.gang ? ", scheduling.x-k8s.io/pod-group: " : "",
                    pod.gang ? pod.gang : "");
    g_string_append_printf(text, "spec: {%scontainers: [{name: c, ", pod.spec ? pod.spec : "");
    if (pod.host_port)
        g_string_append_printf(text, "ports: [{containerPort: 80, hostPort: %d}], ", pod.host_port);
    g_string_append_printf(text, "resources: {limits: {nvidia.com/gpu: %d}}}]}\n", pod.gpus);
    write_file(file, text->str);
    g_string_append_printf(workload, "- {file: %s, at: %d, duration: %d}\n", file, pod.at,
                           pod.duration);
}

void append_random_peer_pod(GString *workload, GRand *random, int number, const char *gang)
{
    g_autofree char *name = g_strdup_printf("p%d", number);
    const char *rule =
        any_of(random, KEYS("", "", NEAR("a", "zone"), NEAR("b", HOST), AWAY_FROM("a", "zone"),
                            AWAY_FROM("b", HOST), AWAY_FROM("c", "zone"), SPREAD("a", "zone", ""),
                            SPREAD("b", HOST, ", nodeTaintsPolicy: Honor"),
                            SPREAD("c", "zone", "") AWAY_FROM("c", HOST),
                            "nodeName: n-1, " AWAY_FROM("a", "zone")));
    g_autofree char *spec =
        g_strdup_printf("%spriority: %s, ", rule, any_of(random, KEYS("0", "0", "0", "1", "2")));
    struct peer_pod pod = {name, any_of(random, KEYS("a", "b", "c")), spec, .gang = gang};

    pod.at = g_rand_int_range(random, 0, 100);
    pod.duration = g_rand_int_range(random, 0, 12);
    pod.gpus = g_rand_int_range(random, 0, 3);
    pod.host_port = g_rand_int_range(random, 0, 6) ? 0 : 80;
    append_peer_pod(workload, pod);
}
