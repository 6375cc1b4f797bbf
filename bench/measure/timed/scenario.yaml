# Synthetic pods that offer 95% of 32 GPUs for nine minutes. Both migsim and a real scheduler play it.
version: 1
name: Timed waits
cluster: [{file: nodes.yaml}]
workload:
  - generate:
      count: 300
      arrivals: {poisson: 0.557}
      duration: {lognormal: {mean: 30, sigma: 0.8}}
      mix:
        - {weight: 60, requests: {gpu: 1, cpu: 4, memory: 32Gi}}
        - {weight: 25, requests: {gpu: 2, cpu: 8, memory: 64Gi}}
        - {weight: 12, requests: {gpu: 4, cpu: 16, memory: 128Gi}}
        - {weight: 3, requests: {gpu: 8, cpu: 32, memory: 256Gi}}
policies: [kube-scheduler]
scheduler_config: scheduler.yaml
queue: kube-scheduler
