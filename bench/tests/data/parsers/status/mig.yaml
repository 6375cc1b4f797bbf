--- {kind: Node, metadata: {name: a, labels: {kubernetes.io/hostname: a, nvidia.com/gpu.product: NVIDIA-A30, nvidia.com/gpu.count: '2', nvidia.com/mig.strategy: mixed}},
  status: {allocatable: {cpu: 8, memory: 64Gi, pods: 9, nvidia.com/mig-1g.6gb: 4, nvidia.com/mig-2g.12gb: 2}}}
--- {kind: Node, metadata: {name: s, labels: {kubernetes.io/hostname: s, nvidia.com/gpu.product: Tesla-T4, nvidia.com/gpu.count: '2', nvidia.com/gpu.replicas: '2', nvidia.com/gpu.sharing-strategy: time-slicing}},
  status: {allocatable: {cpu: 8, memory: 64Gi, pods: 9, nvidia.com/gpu.shared: 4}}}
--- {kind: Pod, metadata: {name: one, creationTimestamp: '2026-03-02T08:00:00Z', ownerReferences: [{kind: Job, name: o, controller: true}]},
  spec: {nodeName: a, containers: [{name: c, resources: {limits: {nvidia.com/mig-1g.6gb: 1}}}]}, status: {phase: Running}}
--- {kind: Pod, metadata: {name: two, creationTimestamp: '2026-03-02T08:00:00Z'},
  spec: {nodeName: a, containers: [{name: c, resources: {limits: {nvidia.com/mig-2g.12gb: 2}}}]}, status: {phase: Running}}
--- {kind: Pod, metadata: {name: more, creationTimestamp: '2026-03-02T08:00:00Z'},
  spec: {containers: [{name: c, resources: {limits: {nvidia.com/mig-2g.12gb: 1}}}]}, status: {phase: Pending}}
--- {kind: Pod, metadata: {name: whole, creationTimestamp: '2026-03-02T08:00:00Z'},
  spec: {containers: [{name: c, resources: {limits: {nvidia.com/gpu: 1}}}]}, status: {phase: Pending}}
--- {kind: Pod, metadata: {name: lab, creationTimestamp: '2026-03-02T08:00:00Z'},
  spec: {nodeName: s, containers: [{name: c, resources: {limits: {nvidia.com/gpu.shared: 1}}}]}, status: {phase: Running}}
--- {kind: Pod, metadata: {name: render, creationTimestamp: '2026-03-02T08:00:00Z'},
  spec: {containers: [{name: c, resources: {limits: {nvidia.com/gpu.shared: 4}}}]}, status: {phase: Pending}}
