kind: Node
metadata:
  name: sliced
  labels: {nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3, nvidia.com/gpu.count: "2", nvidia.com/mig.strategy: mixed}
spec: {taints: [{key: gpu, effect: PreferNoSchedule}]}
status:
  allocatable: {cpu: "64", memory: 256Gi, pods: "110", nvidia.com/mig-1g.10gb: "6", nvidia.com/mig-3g.40gb: "2"}
---
kind: Node
metadata:
  name: shared
  labels: {nvidia.com/gpu.product: Tesla-T4-SHARED, nvidia.com/gpu.count: "1", nvidia.com/gpu.replicas: "4"}
status: {allocatable: {cpu: 8, memory: 32Gi, pods: 110, nvidia.com/gpu: 4}}
