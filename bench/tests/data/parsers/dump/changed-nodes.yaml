kind: List
items:
- kind: Node
  metadata: {name: a, labels: {pool: x, nvidia.com/gpu.product: Tesla-T4, nvidia.com/gpu.count: "2"}}
  spec: {}
  status: {allocatable: {cpu: 8, memory: 8Gi, pods: 9, nvidia.com/gpu: 2}}
- kind: Node
  metadata: {name: b, labels: {pool: y, nvidia.com/gpu.product: Tesla-T4, nvidia.com/gpu.count: "2"}}
  spec: {unschedulable: true, taints: [{key: repair, effect: NoExecute, timeAdded: "2026-03-02T04:00:00Z"}]}
  status: {allocatable: {cpu: 8, memory: 8Gi, pods: 9, nvidia.com/gpu: 2}}
- kind: Node
  metadata: {name: c, labels: {pool: x, nvidia.com/gpu.product: Tesla-T4, nvidia.com/gpu.count: "2"}}
  spec: {}
  status: {allocatable: {cpu: 8, memory: 8Gi, pods: 9, nvidia.com/gpu: 2}, conditions: [{type: Ready, status: Unknown, lastTransitionTime: "2026-03-02T06:00:00Z"}]}
- kind: Pod
  metadata: {name: old, uid: old, creationTimestamp: "2026-01-01T00:00:00Z"}
  spec: {nodeName: a, containers: [{resources: {limits: {nvidia.com/gpu: 1}}}]}
  status: {phase: Running, startTime: "2026-01-01T00:00:00Z"}
- kind: Pod
  metadata: {name: older, uid: older, creationTimestamp: "2025-12-01T00:00:00Z"}
  spec: {nodeName: c, containers: [{resources: {limits: {nvidia.com/gpu: 1}}}]}
  status: {phase: Succeeded, startTime: "2025-12-01T00:00:00Z", containerStatuses: [{state: {terminated: {finishedAt: "2026-03-02T02:00:00Z"}}}]}
- kind: Pod
  metadata: {name: p, uid: p, creationTimestamp: "2026-03-02T01:00:00Z"}
  spec: {nodeName: b, nodeSelector: {pool: x}, containers: [{resources: {limits: {nvidia.com/gpu: 2}}}]}
  status: {phase: Succeeded, startTime: "2026-03-02T01:00:00Z", containerStatuses: [{state: {terminated: {finishedAt: "2026-03-02T03:00:00Z"}}}]}
- kind: Pod
  metadata: {name: q, uid: q, creationTimestamp: "2026-03-02T01:00:00Z"}
  spec: {nodeName: c, containers: [{resources: {limits: {nvidia.com/gpu: 1}}}]}
  status: {phase: Succeeded, startTime: "2026-03-02T01:00:00Z", containerStatuses: [{state: {terminated: {finishedAt: "2026-03-02T05:00:00Z"}}}]}
- kind: Pod
  metadata: {name: r, uid: r, creationTimestamp: "2026-03-02T08:00:00Z"}
  spec: {nodeName: a, containers: [{resources: {limits: {nvidia.com/gpu: 1}}}]}
  status: {phase: Succeeded, startTime: "2026-03-02T08:00:00Z", containerStatuses: [{state: {terminated: {finishedAt: "2026-03-02T09:00:00Z"}}}]}
