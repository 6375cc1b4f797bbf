--- {kind: Node, metadata: {name: a, labels: {kubernetes.io/hostname: a, nvidia.com/gpu.product: Tesla-T4}},
  status: {allocatable: {cpu: 8, memory: 64Gi, pods: 9, nvidia.com/gpu: 4}}}
--- {kind: Pod, metadata: {name: a, creationTimestamp: '2026-03-02T08:00:00Z'},
  spec: {nodeName: a, containers: [{name: c, resources: {limits: {nvidia.com/gpu: 2}}}]}, status: {phase: Running}}
--- {apiVersion: batch/v1, kind: Job, metadata: {name: refused, creationTimestamp: '2026-03-02T07:00:00Z'}, spec: {parallelism: 2, template: {spec: {containers: [{name: c, resources: {limits: {nvidia.com/gpu: 1}}}]}}}}
--- {apiVersion: v1, kind: ResourceQuota, metadata: {name: cap}, spec: {hard: {requests.nvidia.com/gpu: 2, pods: 5}, scopes: [NotTerminating]}, status: {used: {requests.nvidia.com/gpu: 2}}}
#second
--- {kind: Deployment, metadata: {name: d}, spec: {replicas: 3, template: {spec: {containers: [{name: c, resources: {limits: {nvidia.com/gpu: 1}}}]}}}}
