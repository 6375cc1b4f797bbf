# Four equal teams in one cohort that reclaim and preempt, with a flavor for each group of nodes.
apiVersion: v1
kind: List
items:
  - apiVersion: config.kueue.x-k8s.io/v1beta2
    kind: Configuration
    resources:
      excludeResourcePrefixes: [cpu]
      transformations:
        - {input: nvidia.com/gpu, strategy: Replace, outputs: {example.com/eighths: 8}}
        - {input: nvidia.com/mig-3g.40gb, strategy: Replace, outputs: {example.com/eighths: 4}}
        - {input: nvidia.com/mig-1g.10gb, strategy: Replace, outputs: {example.com/eighths: 1}}
  - {apiVersion: kueue.x-k8s.io/v1beta2, kind: ResourceFlavor, metadata: {name: h100}, spec: {nodeLabels: {pool: h100}}}
  - {apiVersion: kueue.x-k8s.io/v1beta2, kind: ResourceFlavor, metadata: {name: a100}, spec: {nodeLabels: {pool: a100}}}
  - {apiVersion: kueue.x-k8s.io/v1beta2, kind: ResourceFlavor, metadata: {name: burst}, spec: {nodeLabels: {pool: burst}}}
  - {apiVersion: kueue.x-k8s.io/v1beta2, kind: ResourceFlavor, metadata: {name: l40s}, spec: {nodeLabels: {pool: l40s}}}
  - {apiVersion: kueue.x-k8s.io/v1beta2, kind: LocalQueue, metadata: {name: default, namespace: a}, spec: {clusterQueue: a}}
  - {apiVersion: kueue.x-k8s.io/v1beta2, kind: LocalQueue, metadata: {name: default, namespace: b}, spec: {clusterQueue: b}}
  - {apiVersion: kueue.x-k8s.io/v1beta2, kind: LocalQueue, metadata: {name: default, namespace: c}, spec: {clusterQueue: c}}
  - {apiVersion: kueue.x-k8s.io/v1beta2, kind: LocalQueue, metadata: {name: default, namespace: d}, spec: {clusterQueue: d}}
  - apiVersion: kueue.x-k8s.io/v1beta2
    kind: ClusterQueue
    metadata: {name: a}
    spec: &team
      cohortName: all
      namespaceSelector: {}
      preemption: {reclaimWithinCohort: Any, withinClusterQueue: LowerPriority}
      resourceGroups:
        - coveredResources: [example.com/eighths]
          flavors:
            - {name: h100, resources: [{name: example.com/eighths, nominalQuota: 232}]}
            - {name: a100, resources: [{name: example.com/eighths, nominalQuota: 144}]}
            - {name: burst, resources: [{name: example.com/eighths, nominalQuota: 96}]}
            - {name: l40s, resources: [{name: example.com/eighths, nominalQuota: 32}]}
  - {apiVersion: kueue.x-k8s.io/v1beta2, kind: ClusterQueue, metadata: {name: b}, spec: *team}
  - {apiVersion: kueue.x-k8s.io/v1beta2, kind: ClusterQueue, metadata: {name: c}, spec: *team}
  - {apiVersion: kueue.x-k8s.io/v1beta2, kind: ClusterQueue, metadata: {name: d}, spec: *team}
