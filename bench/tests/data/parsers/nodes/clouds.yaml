--- {kind: Node, metadata: {name: gke, labels: {kubernetes.io/hostname: gke, cloud.google.com/gke-accelerator: nvidia-tesla-t4, cloud.google.com/gke-gpu-sharing-strategy: time-sharing, cloud.google.com/gke-max-shared-clients-per-gpu: '4'}},
  status: {allocatable: {cpu: 8, memory: 64Gi, pods: 9, nvidia.com/gpu: 8}}}
--- {kind: Node, metadata: {name: mig, labels: {kubernetes.io/hostname: mig, cloud.google.com/gke-accelerator: nvidia-tesla-a100, cloud.google.com/gke-gpu-partition-size: 1g.5gb}},
  status: {allocatable: {cpu: 8, memory: 64Gi, pods: 9, nvidia.com/gpu: 7}}}
--- {kind: Node, metadata: {name: eks, labels: {kubernetes.io/hostname: eks, node.kubernetes.io/instance-type: g5.12xlarge}},
  status: {allocatable: {cpu: 8, memory: 64Gi, pods: 9, nvidia.com/gpu: 4}}}
--- {kind: Node, metadata: {name: aks, labels: {kubernetes.io/hostname: aks, node.kubernetes.io/instance-type: Standard_NC4as_T4_v3}},
  status: {allocatable: {cpu: 8, memory: 64Gi, pods: 9, nvidia.com/gpu: 1}}}
