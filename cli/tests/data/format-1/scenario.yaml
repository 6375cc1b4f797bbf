# On the only GPU, "whole" waits from 10 s until "small" ends at 100 s, and "half" passes it.
version: 1
name: Format 1
cluster:
  - {name: h100, count: 1, gpu: H100-SXM5-80GB, gpus: 1, cpu: 64, memory: 256Gi, mig: dynamic, price: 4}
workload:
  - file: trace.csv
queue: kubernetes
policies: [first-fit, best-fit]
sweep: {queue: [kubernetes]}
expect:
  - pods.started == 3
  - pending_seconds.total == 90
  - "best-fit: end_seconds == 150"
