#include "bench/measure/speed/team_quotas.h"

#define OBJECT "---\n{apiVersion: kueue.x-k8s.io/v1beta2, "
#define SLICES(profile, count)                                                                     \
    "{input: nvidia.com/mig-" profile ", strategy: Replace, outputs: {example.com/slices: " #count \
    "}}, "

static const char common[] =
    "{apiVersion: config.kueue.x-k8s.io/v1beta2, kind: Configuration, fairSharing: "
    "{preemptionStrategies: [LessThanOrEqualToFinalShare, LessThanInitialShare]}, "
    "resources: {transformations: [" SLICES("1g.10gb", 1) SLICES("1g.20gb", 2) SLICES("2g.20gb", 2)
        SLICES("3g.40gb", 4) SLICES("4g.40gb", 4)
            SLICES("7g.80gb", 8) "]}}\n" OBJECT "kind: ResourceFlavor, metadata: {name: h100}}\n";

static void append_team(GString *text, unsigned team, unsigned nodes)
{
    g_string_append_printf(
        text,
        OBJECT "kind: ClusterQueue, metadata: {name: team-%u}, spec: {cohortName: cohort-%u, "
               "namespaceSelector: {}, resourceGroups: "
               "[{coveredResources: [example.com/slices, cpu, memory], flavors: [{name: h100, "
               "resources: [{name: example.com/slices, nominalQuota: %u}, {name: cpu, "
               "nominalQuota: %u}, {name: memory, nominalQuota: %uGi}]}]}]}}\n" OBJECT
               "kind: LocalQueue, metadata: {name: default, namespace: team-%u}, "
               "spec: {clusterQueue: team-%u}}\n",
        team, team % COHORTS, nodes * 8 * 8 / TEAMS, nodes * 384 / TEAMS, nodes * 2048 / TEAMS,
        team, team);
}

bool write_team_quotas(const char *path, unsigned nodes, GError **error)
{
    g_autoptr(GString) text = g_string_new(common);

    for (unsigned team = 0; team < TEAMS; team++)
        append_team(text, team, nodes);
    return g_file_set_contents(path, text->str, -1, error);
}
