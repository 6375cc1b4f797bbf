# How many nodes do two synthetic days of inference need, so that 19 pods in 20 start within a minute?
#   migsim plan scenarios/capacity-plan.yaml --seeds 5 --out report
#   migsim sweep scenarios/capacity-plan.yaml --seeds 5 --out sweep
version: 1
name: Sizing an H100 pool
cluster:
  - {name: h100, count: 16, gpu: H100-SXM5-80GB, gpus: 8, cpu: 192, memory: 2Ti, mig: dynamic, price: 30}
workload:
  - generate:
      count: 20000
      arrivals: {poisson: 0.12}
      duration: {lognormal: {mean: 30m, sigma: 1}}
      mix:
        - {weight: 45, requests: {nvidia.com/mig-1g.10gb: 1, cpu: 2}}
        - {weight: 20, requests: {nvidia.com/mig-2g.20gb: 1, cpu: 4}}
        - {weight: 20, requests: {nvidia.com/mig-3g.40gb: 1, cpu: 8}}
        - {weight: 15, requests: {nvidia.com/gpu: 1, cpu: 16}}
warmup: 3h # the cluster starts empty, which would flatter it
policies: [kube-default, best-fit, least-loss]
expect:
  - "pending_seconds.p95 <= 1m"
plan:
  vary: h100
  growth: [1, 1.5] # today, and with half as many pods again
  spare: [0, 1] # with every node up, and with one down
sweep:
  cluster.h100.count: {from: 9, to: 16}
