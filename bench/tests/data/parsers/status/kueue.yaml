--- {kind: Node, metadata: {name: a, labels: {kubernetes.io/hostname: a, nvidia.com/gpu.product: Tesla-T4}},
  status: {allocatable: {cpu: 8, memory: 64Gi, pods: 9, nvidia.com/gpu: 4}}}
--- {apiVersion: kueue.x-k8s.io/v1beta2, kind: ResourceFlavor, metadata: {name: f}}
--- {apiVersion: kueue.x-k8s.io/v1beta2, kind: ClusterQueue, metadata: {name: q}, spec: {namespaceSelector: {}, cohortName: lab, preemption: {withinClusterQueue: LowerPriority},
  resourceGroups: [{coveredResources: [nvidia.com/gpu], flavors: [{name: f, resources: [{name: nvidia.com/gpu, nominalQuota: 2}]}]}]}}
--- {apiVersion: kueue.x-k8s.io/v1beta2, kind: LocalQueue, metadata: {name: q}, spec: {clusterQueue: q}}
--- {kind: Pod, metadata: {name: a-x, creationTimestamp: '2026-03-02T08:00:00Z', ownerReferences: [{kind: Job, name: a, controller: true}]},
  spec: {nodeName: a, containers: [{name: c, resources: {limits: {nvidia.com/gpu: 1}}}]}, status: {phase: Running}}
--- {apiVersion: kueue.x-k8s.io/v1beta2, kind: Workload, metadata: {name: job-a, creationTimestamp: '2026-03-02T07:00:00Z', ownerReferences: [{kind: Job, name: a, controller: true}]}, spec: {queueName: q,
  podSets: [{name: main, count: 1, template: {spec: {containers: [{name: c, resources: {limits: {nvidia.com/gpu: 1}}}]}}}]},
  status: {admission: {clusterQueue: q, podSetAssignments: [{name: main, flavors: {nvidia.com/gpu: f}}]}, conditions: [{type: Admitted, status: 'True', lastTransitionTime: '2026-03-02T08:00:00Z'}]}}
--- {apiVersion: kueue.x-k8s.io/v1beta2, kind: Workload, metadata: {name: job-b, creationTimestamp: '2026-03-02T07:00:00Z', ownerReferences: [{kind: Job, name: b, controller: true}]}, spec: {queueName: q,
  podSets: [{name: main, count: 2, template: {spec: {containers: [{name: c, resources: {limits: {nvidia.com/gpu: 1}}}]}}}]},
  status: {conditions: [{type: QuotaReserved, status: 'False', lastTransitionTime: '2026-03-02T07:00:00Z'}]}}
--- {apiVersion: batch/v1, kind: Job, metadata: {name: c, creationTimestamp: '2026-03-02T07:00:00Z', labels: {kueue.x-k8s.io/queue-name: q}}, spec: {suspend: true, parallelism: 2, template: {spec: {containers: [{name: c, resources: {limits: {nvidia.com/gpu: 1}}}]}}}}
--- {kind: Pod, metadata: {name: gated, creationTimestamp: '2026-03-02T08:00:00Z', labels: {kueue.x-k8s.io/queue-name: q}},
  spec: {containers: [{name: c, resources: {limits: {nvidia.com/gpu: 1}}}], schedulingGates: [{name: kueue.x-k8s.io/admission}]}, status: {phase: Pending}}
#second
--- {apiVersion: batch/v1, kind: Job, metadata: {name: d, labels: {kueue.x-k8s.io/queue-name: q}}, spec: {template: {spec: {containers: [{name: c, resources: {limits: {nvidia.com/gpu: 1}}}]}}}}
