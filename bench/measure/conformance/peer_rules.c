#include "bench/measure/conformance/peer_rules.h"

#define TOPOLOGY_KEYS "kubernetes.io/hostname", "topology.kubernetes.io/zone", "pool"

void put_peer_labels(const struct writer *out)
{
    if (chance(out, 85))
        put_number(out, "role: r", 1, 5, ", ");
    if (chance(out, 60))
        put_number(out, "rev: v", 1, 3, ", ");
    if (chance(out, 30))
        put_number(out, "tier: t", 1, 4, ", ");
}

static void put_selector(const struct writer *out, const char *const *own_keys)
{
    if (chance(out, 4))
        return;
    put(out, "labelSelector: {");
    if (chance(out, 65))
        put_number(out, "matchLabels: {role: r", 1, 5, "}");
    else
        put_any(out, KEYS("", "matchLabels: {app: r0}",
                          "matchExpressions: [{key: role, operator: In, values: [r1, r2]}]",
                          "matchExpressions: [{key: role, operator: NotIn, values: [r1, r2, r3]}]",
                          "matchExpressions: [{key: tier, operator: Exists}]",
                          "matchExpressions: [{key: role, operator: DoesNotExist}]",
                          "matchLabels: {tier: t1}, matchExpressions: [{key: role, operator: "
                          "NotIn, values: [r4]}]"));
    put(out, "}, ");
    if (chance(out, 25))
        put_any(out, own_keys);
}

/* Required anti-affinity across a zone would soon shut most pods out of the whole cluster. */
static void put_pod_term(const struct writer *out, int percent_by_node)
{
    put(out, "{");
    put_selector(out, KEYS("matchLabelKeys: [rev], ", "mismatchLabelKeys: [rev], "));
    if (chance(out, 40))
        put_any(out, KEYS("namespaceSelector: {}, ", "namespaces: [default, team-b], ",
                          "namespaceSelector: {matchLabels: {stage: test}}, ",
                          "namespaces: [default], namespaceSelector: {matchExpressions: [{key: "
                          "kubernetes.io/metadata.name, operator: In, values: [team-a]}]}, "));
    put(out, "topologyKey: ");
    put_any(out,
            chance(out, percent_by_node) ? KEYS("kubernetes.io/hostname") : KEYS(TOPOLOGY_KEYS));
    put(out, "}");
}

void put_pod_affinity(const struct writer *out)
{
    for (int anti = 0; anti < 2; anti++) {
        put(out, anti ? "podAntiAffinity: {" : "podAffinity: {");
        put(out, "requiredDuringSchedulingIgnoredDuringExecution: [");
        while (chance(out, 14)) {
            put_pod_term(out, anti ? 90 : 0);
            put(out, ", ");
        }
        put(out, "], preferredDuringSchedulingIgnoredDuringExecution: [");
        while (chance(out, 20)) {
            put_number(out, "{weight: ", 1, 100, ", podAffinityTerm: ");
            put_pod_term(out, 0);
            put(out, "}, ");
        }
        put(out, "]}, ");
    }
}

void put_ports(const struct writer *out)
{
    if (!chance(out, 15))
        return;

    int port = g_rand_int_range(out->random, 8000, 8003);

    g_string_append_printf(out->text, "ports: [{containerPort: %d, ", port);
    if (chance(out, 70))
        g_string_append_printf(out->text, "hostPort: %d, ", port);
    put_any(out, KEYS("", "", "protocol: UDP, ", "protocol: TCP, "));
    put_any(out, KEYS("", "", "hostIP: 0.0.0.0", "hostIP: 192.0.2.1", "hostIP: 192.0.2.2"));
    put(out, "}], ");
}

void put_spread_constraints(const struct writer *out)
{
    if (!chance(out, 35))
        return;
    put(out, "  topologySpreadConstraints: [");
    for (const char *const *key = KEYS(TOPOLOGY_KEYS); *key; key++) {
        for (int anyway = 0; anyway < 2; anyway++) {
            if (!chance(out, 28))
                continue;
            g_string_append_printf(out->text, "{topologyKey: %s, whenUnsatisfiable: %s, ", *key,
                                   anyway ? "ScheduleAnyway" : "DoNotSchedule");
            put_selector(out, KEYS("matchLabelKeys: [rev], "));
            if (!anyway && chance(out, 20))
                put_number(out, "minDomains: ", 1, 5, ", ");
            put_any(out, KEYS("", "", "nodeAffinityPolicy: Ignore, "));
            put_any(out, KEYS("", "", "nodeTaintsPolicy: Honor, "));
            put_number(out, "maxSkew: ", 1, 3, "}, ");
        }
    }
    put(out, "]\n");
}
