# Small MIG pods scatter, and leave no whole GPU.
#
# Seven replicas of a Deployment each claim a small MIG device through DRA, and all seven fit on one
# H100. But Kubernetes 1.34 looks at the GPUs in a different order for each pod, so they land on
# most of the four, and the whole-GPU jobs that come later wait although the node is mostly free.
# Packing leaves three GPUs whole. So does Kubernetes 1.36, which sorts the GPUs.
#
#   migsim run scenarios/mig-scatter.yaml --seeds 100
#   migsim run scenarios/mig-scatter.yaml --set versions.kubernetes=1.36
version: 1
name: Small MIG pods scatter
cluster:
  - {name: h100, gpu: H100-PCIe-80GB, gpus: 4, mig: dynamic}
workload:
  - file: manifests/small-mig-service.yaml # runs to the end
  - pods:
      - {name: training, at: 10m, duration: 1h, replicas: 3, requests: {nvidia.com/gpu: 1}}
until: 4h
policies: [kube-default, random, first-fit, best-fit, replica-aware]
expect:
  - "kube-default: gpu.free_whole_at_end < 3"
  - "kube-default: pending_seconds.max >= 3600"
  - "random: gpu.free_whole_at_end < 3"
  - "best-fit: gpu.free_whole_at_end == 3"
  - "best-fit: pending_seconds.max == 0"
