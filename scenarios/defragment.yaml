# Moving a few running pods does what no placement can.
#
# A synthetic week of MIG pods keeps 32 H100s three quarters busy. Small pods outlive their neighbours
# and leave no GPU whole, so the large ones wait. Here a pod that has waited two minutes has up to
# three others moved for it, each of which pauses for 30 seconds.
#
#   migsim run scenarios/defragment.yaml
#   migsim run scenarios/defragment.yaml --set defragment=false
#   migsim run scenarios/defragment.yaml --set defragment.checkpoint=null    # moved jobs start over
version: 1
name: Defragmentation
cluster:
  - {name: h100, count: 4, gpu: H100-SXM5-80GB, gpus: 8, mig: dynamic}
workload:
  - generate:
      count: 10000
      arrivals: {poisson: 0.0165}
      duration: {lognormal: {mean: 1h, sigma: 1.2}}
      mix:
        - {weight: 6, requests: {1g.10gb: 1}}
        - {weight: 3, requests: {2g.20gb: 1}}
        - {weight: 3, requests: {3g.40gb: 1}}
        - {weight: 2, requests: {4g.40gb: 1}}
        - {weight: 3, requests: {gpu: 1}}
defragment: {after: 2m, moves: 3, checkpoint: 30s}
policies: [kube-default, least-loss]
expect:
  - by_resource.nvidia.com/gpu.pending_seconds.p95 <= 5m # without moves it is 19 to 49 minutes
  - disruption.gpu_seconds_lost == 0
  - "least-loss: disruption.moved <= 300"
