# Three teams share 64 H100s, and lend each other the quota that they do not use.
#
# In a synthetic month, research often asks for more than its quota, and may borrow only
# 8 GPUs. Serving takes its own back whenever it needs them, which preempts the borrowers.
#
#   migsim run scenarios/team-quotas.yaml --out report
#   migsim run scenarios/team-quotas.yaml --set quotas.research.gpus=26 --set quotas.batch.gpus=12
#   migsim plan scenarios/team-quotas.yaml --set 'expect=by_team.*.pending_seconds.p95 <= 1h'
version: 1
name: Teams and quotas
cluster:
  - {name: h100, count: 8, gpu: H100-SXM5-80GB, gpus: 8}
workload:
  - generate:
      count: 3000
      arrivals: {poisson: 0.00125}
      duration: {lognormal: {mean: 4h, sigma: 0.5}}
      mix:
        - {weight: 2, namespace: research, requests: {gpu: 2}}
        - {weight: 2, namespace: research, requests: {gpu: 4}}
        - {weight: 4, namespace: serving, requests: {gpu: 2}}
        - {weight: 3, namespace: batch, requests: {gpu: 2}}
quotas:
  research: {gpus: 18, borrow: 8}
  serving: {gpus: 26, reclaim: true}
  batch: {gpus: 20, borrow: 8}
policies: [best-fit]
expect:
  - by_team.serving.pending_seconds.p95 <= 1m
  - by_team.research.pending_seconds.p95 <= 3h
  - by_team.*.quota.lost_gpu_hours <= 50
plan: {quotas: true}
