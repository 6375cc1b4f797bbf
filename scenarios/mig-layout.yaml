# The nodes have a balanced layout, but few of these synthetic pods want half a GPU. What would serve them better?
#   migsim plan scenarios/mig-layout.yaml --out report     writes report/mig-parted.yaml
version: 1
name: Choosing a fixed MIG layout
cluster:
  - name: h100
    count: 6
    gpu: H100-SXM5-80GB
    gpus: 8
    mig: # today: one entry for each GPU
      - &balanced {1g.10gb: 2, 2g.20gb: 1, 3g.40gb: 1}
      - *balanced
      - *balanced
      - *balanced
      - *balanced
      - *balanced
      - off
      - off
workload:
  - generate:
      count: 20000
      arrivals: {poisson: 0.06}
      duration: {lognormal: {mean: 30m, sigma: 1}}
      mix:
        - {weight: 55, requests: {nvidia.com/mig-1g.10gb: 1}}
        - {weight: 30, requests: {nvidia.com/mig-2g.20gb: 1}}
        - {weight: 7, requests: {nvidia.com/mig-3g.40gb: 1}}
        - {weight: 8, requests: {nvidia.com/gpu: 1}}
policies: [best-fit]
expect:
  - "pods.started == 20000"
  - "pending_seconds.p95 <= 30m"
plan:
  layout: h100
  train: 0.5 # choose on the first half of the pods, and check on the second
