---
apiVersion: v1
kind: Node
metadata:
  name: gpu-1
  labels: {node.kubernetes.io/instance-type: a2-highgpu-1g}
status:
  allocatable: {cpu: "8", memory: 32Gi, pods: "110", nvidia.com/gpu: "1"}
---
apiVersion: v1
kind: Node
metadata:
  name: gpu-2
  labels: {node.kubernetes.io/instance-type: a2-highgpu-1g}
status:
  allocatable: {cpu: "8", memory: 32Gi, pods: "110", nvidia.com/gpu: "1"}
---
apiVersion: v1
kind: Node
metadata:
  name: system
  labels: {node.kubernetes.io/instance-type: e2-standard-8}
status:
  allocatable: {cpu: "8", memory: 32Gi, pods: "110"}
