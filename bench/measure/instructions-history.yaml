# A plan on a synthetic history of 1,600 pods, as kubectl writes it.
cluster:
  - {file: ../../scenarios/teams/nodes.yaml}
  - {name: new, count: 0, gpu: H100-SXM5-80GB, gpus: 8, cpu: 128, memory: 1Ti, labels: {pool: h100}}
workload: [{file: ../../scenarios/teams/history.json.gz, as: history}]
expect: [pending_seconds.p95 <= 10m]
plan: {vary: new}
