# A synthetic week on a shared cluster: mostly small MIG pods, some whole GPUs, a few jobs of two
# GPUs, notebooks on time-sliced GPUs, and more of everything by day than by night.
#
#   kube-default   is Kubernetes as shipped. It spreads pods, so that few GPUs stay whole.
#   first-fit      shows how much comes from not spreading them.
#   best-fit       packs tightly, and so fragments less. It also crowds the notebooks onto few GPUs.
#   replica-aware  packs MIG likewise, but spreads the notebooks and never gives one a GPU twice.
#   least-loss     keeps room for the pods to come, and so has the lowest p95 wait.
version: 1
name: A week on 14 H100 nodes
currency: USD
cluster:
  - name: h100
    count: 12
    gpu: H100-SXM5-80GB
    gpus: 8
    cpu: 192
    memory: 2Ti
    price: 24
    mig: dynamic # an instance is cut when a pod needs one, and removed when the pod leaves
  - name: shared # each GPU is offered four times
    count: 2
    gpu: H100-SXM5-80GB
    gpus: 8
    cpu: 192
    memory: 2Ti
    price: 24
    plugin_config:
      sharing:
        timeSlicing: {renameByDefault: true, resources: [{name: nvidia.com/gpu, replicas: 4}]}
workload:
  - generate:
      count: 47000
      arrivals: {daily: {rate: 0.078, amplitude: 0.15, peak_at: 14h}}
      duration: {lognormal: {mean: 40m, sigma: 1.2}}
      mix:
        - {weight: 40, team: serving, requests: {nvidia.com/mig-1g.10gb: 1, cpu: 2, memory: 16Gi}}
        - {weight: 22, team: serving, requests: {nvidia.com/mig-2g.20gb: 1, cpu: 4, memory: 32Gi}}
        - {weight: 16, team: batch, requests: {nvidia.com/mig-3g.40gb: 1, cpu: 8, memory: 64Gi}}
        - {weight: 6, team: batch, requests: {nvidia.com/mig-4g.40gb: 1, cpu: 8, memory: 64Gi}}
        - {weight: 13, team: training, requests: {nvidia.com/gpu: 1, cpu: 16, memory: 128Gi}}
        - {weight: 3, team: training, requests: {nvidia.com/gpu: 2, cpu: 32, memory: 256Gi}}
  - name: notebooks
    team: research
    generate:
      count: 3000
      arrivals: {daily: {rate: 0.005, amplitude: 0.2, peak_at: 14h}}
      duration: {lognormal: {mean: 1h, sigma: 0.8}}
      mix: # `busy` is the share of the time for which a notebook keeps its GPU at work
        - {weight: 3, busy: 0.4, requests: {nvidia.com/gpu.shared: 1, cpu: 2, memory: 16Gi}}
        - {weight: 1, busy: 0.5, requests: {nvidia.com/gpu.shared: 2, cpu: 4, memory: 32Gi}}
policies: [kube-default, first-fit, best-fit, replica-aware, least-loss]
expect:
  - "pods.started == 50000"
  - "best-fit: pending_seconds.p95 <= 300"
  - "best-fit: pods.short_of_devices > 0"
  - "replica-aware: pods.short_of_devices == 0"
