# Each node has one more soft taint than the last, which breaks the scheduler's ties.
apiVersion: v1
kind: Node
metadata: {name: gpu-0, labels: {nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}}
spec:
  taints:
    - {key: a, effect: PreferNoSchedule}
status:
  allocatable: {cpu: "96", memory: 768Gi, pods: "110", nvidia.com/gpu: "8"}
---
apiVersion: v1
kind: Node
metadata: {name: gpu-1, labels: {nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}}
spec:
  taints:
    - {key: a, effect: PreferNoSchedule}
    - {key: b, effect: PreferNoSchedule}
status:
  allocatable: {cpu: "96", memory: 768Gi, pods: "110", nvidia.com/gpu: "8"}
---
apiVersion: v1
kind: Node
metadata: {name: gpu-2, labels: {nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}}
spec:
  taints:
    - {key: a, effect: PreferNoSchedule}
    - {key: b, effect: PreferNoSchedule}
    - {key: c, effect: PreferNoSchedule}
status:
  allocatable: {cpu: "96", memory: 768Gi, pods: "110", nvidia.com/gpu: "8"}
---
apiVersion: v1
kind: Node
metadata: {name: gpu-3, labels: {nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}}
spec:
  taints:
    - {key: a, effect: PreferNoSchedule}
    - {key: b, effect: PreferNoSchedule}
    - {key: c, effect: PreferNoSchedule}
    - {key: d, effect: PreferNoSchedule}
status:
  allocatable: {cpu: "96", memory: 768Gi, pods: "110", nvidia.com/gpu: "8"}
