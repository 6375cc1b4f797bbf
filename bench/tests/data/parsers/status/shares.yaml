--- {kind: Node, metadata: {name: h, labels: {kubernetes.io/hostname: h}, annotations: {hami.io/node-nvidia-register: 'GPU-0,10,15360,100,NVIDIA-Tesla T4,0,true:GPU-1,10,15360,100,NVIDIA-Tesla T4,0,true:'}},
  status: {allocatable: {cpu: 8, memory: 64Gi, pods: 9, nvidia.com/gpu: 20}}}
--- {kind: Node, metadata: {name: k, labels: {kubernetes.io/hostname: k, nvidia.com/gpu.product: Tesla-T4, nvidia.com/gpu.memory: '15360'}},
  status: {allocatable: {cpu: 8, memory: 64Gi, pods: 9, nvidia.com/gpu: 1}}}
--- {kind: Pod, metadata: {name: h0, creationTimestamp: '2026-03-02T08:00:00Z', annotations: {hami.io/vgpu-devices-allocated: 'GPU-0,NVIDIA,4000,0:;'}, ownerReferences: [{kind: Job, name: o, controller: true}]},
  spec: {nodeName: h, containers: [{name: c, resources: {limits: {nvidia.com/gpu: 1, nvidia.com/gpumem: 4000}}}]}, status: {phase: Running}}
--- {kind: Pod, metadata: {name: h1, creationTimestamp: '2026-03-02T08:00:00Z', annotations: {hami.io/vgpu-devices-allocated: 'GPU-1,NVIDIA,4000,0:;'}, ownerReferences: [{kind: Job, name: o, controller: true}]},
  spec: {nodeName: h, containers: [{name: c, resources: {limits: {nvidia.com/gpu: 1, nvidia.com/gpumem: 4000}}}]}, status: {phase: Running}}
--- {kind: Pod, metadata: {name: kai, creationTimestamp: '2026-03-02T08:00:00Z', annotations: {gpu-fraction: '0.25'}, labels: {runai-gpu-group: g}},
  spec: {nodeName: k, containers: [{name: c, resources: {limits: {cpu: 1}}}]}, status: {phase: Running}}
--- {kind: Pod, metadata: {name: whole, creationTimestamp: '2026-03-02T08:00:00Z'},
  spec: {containers: [{name: c, resources: {limits: {nvidia.com/gpu: 1}}}]}, status: {phase: Pending}}
