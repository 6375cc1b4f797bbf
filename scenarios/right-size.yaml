# Whole GPUs, MIG or time-slicing? Every pod of these two synthetic days asks for a whole H100, and few need one.
#   migsim plan scenarios/right-size.yaml --out report
version: 1
name: Whole GPUs, MIG or time-slicing
currency: USD
cluster:
  - {name: h100, count: 16, gpu: H100-SXM5-80GB, gpus: 8, price: 30}
workload:
  - generate:
      count: 8000
      arrivals: {poisson: 0.045}
      duration: {lognormal: {mean: 40m, sigma: 1}}
      mix:
        # These are mostly idle, but use much of a GPU when they work.
        - {weight: 25, team: notebooks, requests: {nvidia.com/gpu: 1}, demand: 0.5, busy: 0.1, gpu_memory: 16Gi}
        # These are always at work, on a small part of it.
        - {weight: 45, team: serving, requests: {nvidia.com/gpu: 1}, demand: 0.15, gpu_memory: 8Gi}
        # These would be fast enough on a 2g.20gb, but need the memory of a 3g.40gb.
        - {weight: 15, team: serving, requests: {nvidia.com/gpu: 1}, demand: 0.3, gpu_memory: 30Gi}
        - {weight: 15, team: training, requests: {nvidia.com/gpu: 1}, demand: 0.9, gpu_memory: 60Gi}
warmup: 3h # the cluster starts empty, which would flatter it
policies: [best-fit]
expect:
  - "pending_seconds.p95 <= 1m"
  - "slowdown.p95 <= 1.25"
plan:
  right_size: {slowdown: 1.25}
