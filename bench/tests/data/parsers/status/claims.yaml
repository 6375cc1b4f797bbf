--- {kind: Node, metadata: {name: a, labels: {kubernetes.io/hostname: a}},
  status: {allocatable: {cpu: 8, memory: 64Gi, pods: 9}}}
--- {apiVersion: resource.k8s.io/v1, kind: ResourceSlice, metadata: {name: a}, spec: {nodeName: a, driver: gpu.nvidia.com, pool: {name: a, generation: 1, resourceSliceCount: 1}, devices: [
  {name: gpu-0, attributes: {type: {string: gpu}, productName: {string: NVIDIA A30}}},
  {name: gpu-1, attributes: {type: {string: gpu}, productName: {string: NVIDIA A30}}, capacity: {memory: {value: 24Gi}}}]}}
--- {apiVersion: resource.k8s.io/v1, kind: ResourceSlice, metadata: {name: n}, spec: {nodeName: a, driver: net.example.com, pool: {name: a}, devices: [{name: nic-0}]}}
--- {apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: net}, spec: {selectors: [{cel: {expression: "device.driver == 'net.example.com'"}}]}}
--- {apiVersion: resource.k8s.io/v1, kind: ResourceClaim, metadata: {name: held}, spec: {devices: {requests: [{name: r, exactly: {deviceClassName: gpu.nvidia.com}}]}},
  status: {allocation: {devices: {results: [{request: r, driver: gpu.nvidia.com, pool: a, device: gpu-0}]}}}}
--- {apiVersion: resource.k8s.io/v1, kind: ResourceClaimTemplate, metadata: {name: t}, spec: {spec: {devices: {requests: [{name: n, exactly: {deviceClassName: net}},
  {name: r, firstAvailable: [{name: x, deviceClassName: gpu.nvidia.com, count: 3}, {name: y, deviceClassName: gpu.nvidia.com, count: 2}]}]}}}}
--- {kind: Pod, metadata: {name: r, creationTimestamp: '2026-03-02T08:00:00Z', ownerReferences: [{kind: Job, name: o, controller: true}]},
  spec: {nodeName: a, containers: [{name: c, resources: {limits: {cpu: 1}}}], resourceClaims: [{name: c, resourceClaimName: held}]}, status: {phase: Running}}
--- {kind: Pod, metadata: {name: p, creationTimestamp: '2026-03-02T08:00:00Z'},
  spec: {containers: [{name: c, resources: {limits: {cpu: 1}}}], resourceClaims: [{name: c, resourceClaimTemplateName: t}]}, status: {phase: Pending}}
