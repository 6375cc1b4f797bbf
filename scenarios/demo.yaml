# A synthetic week on a shared inference and training cluster: mostly small MIG pods, some whole
# GPUs, a few multi-GPU jobs, and more of everything by day than by night.
version: 1
name: A week on 12 H100 nodes
cluster:
  - name: h100
    count: 12
    gpu: H100-SXM5-80GB
    gpus: 8
    cpu: 192
    memory: 2Ti
    mig: dynamic # an instance is cut when a pod needs one, and removed when the pod leaves
workload:
  - generate:
      count: 47000
      arrivals: {daily: {rate: 0.078, amplitude: 0.15, peak_at: 14h}}
      duration: {lognormal: {mean: 40m, sigma: 1.2}}
      mix:
        - {weight: 40, requests: {nvidia.com/mig-1g.10gb: 1, cpu: 2, memory: 16Gi}}
        - {weight: 22, requests: {nvidia.com/mig-2g.20gb: 1, cpu: 4, memory: 32Gi}}
        - {weight: 16, requests: {nvidia.com/mig-3g.40gb: 1, cpu: 8, memory: 64Gi}}
        - {weight: 6, requests: {nvidia.com/mig-4g.40gb: 1, cpu: 8, memory: 64Gi}}
        - {weight: 13, requests: {nvidia.com/gpu: 1, cpu: 16, memory: 128Gi}}
        - {weight: 3, requests: {nvidia.com/gpu: 2, cpu: 32, memory: 256Gi}}
policies: [random, first-fit, best-fit, replica-aware, least-loss]
expect:
  - "pods.started == 47000"
  - "best-fit: pending_seconds.p95 <= 300"
