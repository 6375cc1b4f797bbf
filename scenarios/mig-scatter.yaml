# Small MIG pods scatter, and leave no whole GPU.
#
# Seven replicas of a service each need a 1g.10gb instance, so all seven fit on one H100. Placed at
# random they land on most of the four GPUs, and the whole-GPU jobs that come later wait, although
# over three quarters of the node are free. Packing leaves three GPUs whole.
#
#   migsim run scenarios/mig-scatter.yaml --pods -
version: 1
name: Small MIG pods scatter
cluster:
  - {name: h100, gpu: H100-PCIe-80GB, gpus: 4, mig: dynamic}
workload:
  - pods:
      - {name: service, replicas: 7, requests: {nvidia.com/mig-1g.10gb: 1}} # runs to the end
      - {name: training, at: 10m, duration: 1h, replicas: 3, requests: {nvidia.com/gpu: 1}}
until: 4h
expect:
  - "random: gpu.free_whole_at_end < 3"
  - "random: pending_seconds.max >= 3600"
  - "best-fit: gpu.free_whole_at_end == 3"
  - "best-fit: pending_seconds.max == 0"
