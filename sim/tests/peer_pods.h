/* Manifests of pods with peer rules, for the tests of the engine. */
#ifndef SIM_TESTS_PEER_PODS_H
#define SIM_TESTS_PEER_PODS_H

#include <glib.h>

#define HOST "kubernetes.io/hostname"
#define REQUIRED(kind, app, key)                                                                   \
    "affinity: {" kind ": {requiredDuringSchedulingIgnoredDuringExecution: [{labelSelector: "      \
    "{matchLabels: {app: " app "}}, topologyKey: " key "}]}}, "
#define NEAR(app, key) REQUIRED("podAffinity", app, key)
#define AWAY_FROM(app, key) REQUIRED("podAntiAffinity", app, key)
#define SPREAD(app, key, more)                                                                     \
    "topologySpreadConstraints: [{maxSkew: 1, whenUnsatisfiable: DoNotSchedule, labelSelector: "   \
    "{matchLabels: {app: " app "}}, topologyKey: " key more "}], "

struct peer_pod {
    const char *name;
    const char *app;  /* Its label. */
    const char *spec; /* Keys of its spec, each with a comma after it. May be NULL. */
    int at;
    int duration;
    int gpus;
    int host_port;
    const char *gang; /* The name of a PodGroup, or NULL. */
};

/* Write the pod's manifest, and append its entry to a workload. */
void append_peer_pod(GString *workload, struct peer_pod pod);

/* With a label, rules and a priority from 0 to 2, on nodes with the label "zone". */
void append_random_peer_pod(GString *workload, GRand *random, int number, const char *gang);

#endif
