# The nodes of the synthetic cluster in docs/teams.md.
apiVersion: v1
kind: List
items:
- apiVersion: v1
  kind: Node
  metadata:
    name: h100-0
    labels:
      nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3
      nvidia.com/gpu.count: '8'
  status:
    allocatable:
      cpu: '96'
      memory: 1Ti
      nvidia.com/gpu: '8'
      pods: '110'
- apiVersion: v1
  kind: Node
  metadata:
    name: h100-1
    labels:
      nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3
      nvidia.com/gpu.count: '8'
  status:
    allocatable:
      cpu: '96'
      memory: 1Ti
      nvidia.com/gpu: '8'
      pods: '110'
- apiVersion: v1
  kind: Node
  metadata:
    name: h100-2
    labels:
      nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3
      nvidia.com/gpu.count: '8'
  status:
    allocatable:
      cpu: '96'
      memory: 1Ti
      nvidia.com/gpu: '8'
      pods: '110'
- apiVersion: v1
  kind: Node
  metadata:
    name: h100-3
    labels:
      nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3
      nvidia.com/gpu.count: '8'
  status:
    allocatable:
      cpu: '96'
      memory: 1Ti
      nvidia.com/gpu: '8'
      pods: '110'
- apiVersion: v1
  kind: Node
  metadata:
    name: h100-4
    labels:
      nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3
      nvidia.com/gpu.count: '8'
  status:
    allocatable:
      cpu: '96'
      memory: 1Ti
      nvidia.com/gpu: '8'
      pods: '110'
- apiVersion: v1
  kind: Node
  metadata:
    name: h100-5
    labels:
      nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3
      nvidia.com/gpu.count: '8'
  status:
    allocatable:
      cpu: '96'
      memory: 1Ti
      nvidia.com/gpu: '8'
      pods: '110'
- apiVersion: v1
  kind: Node
  metadata:
    name: h100-6
    labels:
      nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3
      nvidia.com/gpu.count: '8'
  status:
    allocatable:
      cpu: '96'
      memory: 1Ti
      nvidia.com/gpu: '8'
      pods: '110'
- apiVersion: v1
  kind: Node
  metadata:
    name: h100-7
    labels:
      nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3
      nvidia.com/gpu.count: '8'
  status:
    allocatable:
      cpu: '96'
      memory: 1Ti
      nvidia.com/gpu: '8'
      pods: '110'
