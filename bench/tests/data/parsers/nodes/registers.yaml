--- {kind: Node, metadata: {name: h, labels: {kubernetes.io/hostname: h}, annotations: {hami.io/node-nvidia-register: 'GPU-0,10,15360,100,NVIDIA-Tesla T4,0,true:GPU-1,10,15360,100,NVIDIA-Tesla T4,0,true:'}},
  status: {allocatable: {cpu: 8, memory: 64Gi, pods: 9, nvidia.com/gpu: 20}}}
--- {kind: Node, metadata: {name: j, labels: {kubernetes.io/hostname: j}, annotations: {hami.io/node-nvidia-register: '[{"id": "GPU-0", "count": 10, "devmem": 15360, "devcore": 100, "type": "NVIDIA-Tesla T4", "health": true}]'}},
  status: {allocatable: {cpu: 8, memory: 64Gi, pods: 9, nvidia.com/gpu: 10}}}
--- {kind: Node, metadata: {name: v, labels: {kubernetes.io/hostname: v}, annotations: {volcano.sh/node-vgpu-register: 'GPU-0,10,15360,NVIDIA-Tesla T4,true,hami-core:'}},
  status: {allocatable: {cpu: 8, memory: 64Gi, pods: 9, volcano.sh/vgpu-number: 10, volcano.sh/vgpu-memory: 15360}}}
--- {kind: Node, metadata: {name: y, labels: {kubernetes.io/hostname: y}},
  status: {allocatable: {cpu: 8, memory: 64Gi, pods: 9, aliyun.com/gpu-count: 2, aliyun.com/gpu-mem: 30}}}
