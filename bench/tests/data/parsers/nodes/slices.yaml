kind: Node
metadata: {name: dra}
status: {allocatable: {cpu: 8, memory: 32Gi, pods: 110}}
---
apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata: {name: dra-gpus}
spec:
  driver: gpu.nvidia.com
  nodeName: dra
  pool: {name: dra, generation: 1, resourceSliceCount: 1}
  devices:
    - name: gpu-0
      attributes: {type: {string: gpu}, uuid: {string: GPU-0}, productName: &product {string: NVIDIA H100 80GB HBM3}}
      capacity: {memory: {value: 81152Mi}}
      consumesCounters: [{counterSet: gpu-0-counter-set, counters: {memory-slice-0: {value: "1"}}}]
    - name: gpu-0-mig-1g10gb-19-0
      attributes: {type: {string: mig}, parentUUID: {string: GPU-0}, profile: {string: 1g.10gb}, productName: *product}
      capacity: {memory: {value: 9984Mi}}
      consumesCounters: [{counterSet: gpu-0-counter-set, counters: {memory-slice-0: {value: "1"}}}]
