--- {kind: Node, metadata: {name: a, labels: {kubernetes.io/hostname: a, nvidia.com/gpu.product: Tesla-T4, zone: a}},
  status: {allocatable: {cpu: 8, memory: 64Gi, pods: 9, nvidia.com/gpu: 2}}}
--- {kind: Node, metadata: {name: b, labels: {kubernetes.io/hostname: b, nvidia.com/gpu.product: Tesla-T4, zone: b}},
  status: {allocatable: {cpu: 8, memory: 64Gi, pods: 9, nvidia.com/gpu: 2}}}
--- {apiVersion: scheduling.x-k8s.io/v1alpha1, kind: PodGroup, metadata: {name: g}, spec: {minMember: 2}}
--- {kind: Pod, metadata: {name: r, creationTimestamp: '2026-03-02T08:00:00Z', labels: {app: r}, ownerReferences: [{kind: Job, name: r, controller: true}]},
  spec: {nodeName: a, containers: [{name: c, resources: {limits: {nvidia.com/gpu: 1}}}]}, status: {phase: Running}}
--- {kind: Pod, metadata: {name: g0, creationTimestamp: '2026-03-02T08:00:00Z', labels: {scheduling.x-k8s.io/pod-group: g}},
  spec: {containers: [{name: c, resources: {limits: {nvidia.com/gpu: 2}}}]}, status: {phase: Pending}}
--- {kind: Pod, metadata: {name: g1, creationTimestamp: '2026-03-02T08:00:00Z', labels: {scheduling.x-k8s.io/pod-group: g}},
  spec: {containers: [{name: c, resources: {limits: {nvidia.com/gpu: 2}}}]}, status: {phase: Pending}}
--- {kind: Pod, metadata: {name: near, creationTimestamp: '2026-03-02T08:00:00Z'},
  spec: {containers: [{name: c, resources: {limits: {nvidia.com/gpu: 2}}}], affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: zone, labelSelector: {matchLabels: {app: r}}}]}}}, status: {phase: Pending}}
#second
--- {kind: Deployment, metadata: {name: d}, spec: {replicas: 4, template: {metadata: {labels: {app: r}}, spec: {containers: [{name: c, resources: {limits: {nvidia.com/gpu: 1}}}], topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: r}}}]}}}}
