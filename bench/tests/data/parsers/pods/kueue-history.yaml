--- {apiVersion: kueue.x-k8s.io/v1beta2, kind: ResourceFlavor, metadata: {name: f}}
--- {apiVersion: kueue.x-k8s.io/v1beta2, kind: ClusterQueue, metadata: {name: q}, spec: {namespaceSelector: {}, cohortName: lab, preemption: {withinClusterQueue: LowerPriority},
  resourceGroups: [{coveredResources: [nvidia.com/gpu], flavors: [{name: f, resources: [{name: nvidia.com/gpu, nominalQuota: 2}]}]}]}}
--- {apiVersion: kueue.x-k8s.io/v1beta2, kind: LocalQueue, metadata: {name: q}, spec: {clusterQueue: q}}
--- {kind: Pod, metadata: {name: a-x, creationTimestamp: '2026-03-02T08:00:00Z', ownerReferences: [{kind: Job, name: a, controller: true}]},
  spec: {nodeName: t4-0, containers: [{name: c, resources: {limits: {nvidia.com/gpu: 1}}}]}, status: {phase: Succeeded, startTime: '2026-03-02T08:01:00Z', containerStatuses: [{state: {terminated: {finishedAt: '2026-03-02T09:00:00Z'}}}]}}
--- {apiVersion: kueue.x-k8s.io/v1beta2, kind: Workload, metadata: {name: job-a, creationTimestamp: '2026-03-02T07:00:00Z', ownerReferences: [{kind: Job, name: a, controller: true}]}, spec: {queueName: q,
  podSets: [{name: main, count: 1, template: {spec: {containers: [{name: c, resources: {limits: {nvidia.com/gpu: 1}}}]}}}]},
  status: {admission: {clusterQueue: q, podSetAssignments: [{name: main, flavors: {nvidia.com/gpu: f}}]}, conditions: [{type: Admitted, status: 'True', lastTransitionTime: '2026-03-02T08:00:00Z'}, {type: Finished, status: 'True', lastTransitionTime: '2026-03-02T09:00:00Z'}]}}
--- {apiVersion: kueue.x-k8s.io/v1beta2, kind: Workload, metadata: {name: job-b, creationTimestamp: '2026-03-02T07:00:00Z', ownerReferences: [{kind: Job, name: b, controller: true}]}, spec: {queueName: q,
  podSets: [{name: main, count: 2, template: {spec: {containers: [{name: c, resources: {limits: {nvidia.com/gpu: 1}}}]}}}]},
  status: {admission: {clusterQueue: q, podSetAssignments: [{name: main, flavors: {nvidia.com/gpu: f}}]}, conditions: [{type: Admitted, status: 'True', lastTransitionTime: '2026-03-02T08:00:00Z'}, {type: Finished, status: 'True', lastTransitionTime: '2026-03-02T10:00:00Z'}]}}
