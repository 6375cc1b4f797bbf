--- {kind: Node, metadata: {name: a, labels: {kubernetes.io/hostname: a, nvidia.com/gpu.product: Tesla-T4}},
  status: {allocatable: {cpu: 8, memory: 64Gi, pods: 9, nvidia.com/gpu: 2}}}
--- {kind: Node, metadata: {name: b, labels: {kubernetes.io/hostname: b, nvidia.com/gpu.product: Tesla-T4}},
  status: {allocatable: {cpu: 8, memory: 64Gi, pods: 9, nvidia.com/gpu: 2}}}
--- {kind: Node, metadata: {name: c, labels: {kubernetes.io/hostname: c, nvidia.com/gpu.product: Tesla-T4}}, spec: {unschedulable: true, taints: [{key: k, effect: NoSchedule}]},
  status: {allocatable: {cpu: 8, memory: 64Gi, pods: 9, nvidia.com/gpu: 2}, conditions: [{type: Ready, status: 'False'}]}}
--- {kind: Pod, metadata: {name: bare, creationTimestamp: '2026-03-02T08:00:00Z', annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict: 'false'}},
  spec: {nodeName: b, containers: [{name: c, resources: {limits: {nvidia.com/gpu: 1}}}]}, status: {phase: Running}}
--- {kind: Pod, metadata: {name: small, creationTimestamp: '2026-03-02T08:00:00Z', labels: {app: s}, ownerReferences: [{kind: ReplicaSet, name: s, controller: true}]},
  spec: {nodeName: a, containers: [{name: c, resources: {limits: {nvidia.com/gpu: 1}}}]}, status: {phase: Running}}
--- {kind: Pod, metadata: {name: going, creationTimestamp: '2026-03-02T08:00:00Z', deletionTimestamp: '2026-03-02T09:00:00Z'},
  spec: {nodeName: a, containers: [{name: c, resources: {limits: {cpu: 6}}}]}, status: {phase: Running}}
--- {kind: Pod, metadata: {name: big, creationTimestamp: '2026-03-02T08:00:00Z'},
  spec: {containers: [{name: c, resources: {limits: {nvidia.com/gpu: 2}}}], priority: 5}, status: {phase: Pending}}
--- {kind: Pod, metadata: {name: wide, creationTimestamp: '2026-03-02T08:00:00Z'},
  spec: {containers: [{name: c, resources: {limits: {cpu: 9}}}]}, status: {phase: Pending}}
--- {apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: s}, spec: {maxUnavailable: 50%, selector: {matchLabels: {app: s}}}, status: {disruptionsAllowed: 1}}
