cluster:
  - &node {name: a, count: 2, gpu: A30-24GB, gpus: 2, cpu: 16, mig: dynamic, labels: {pool: old}}
  - {<<: *node, name: b, gpu: A100-SXM4-40GB, mig: [{3g.20gb: 2}, "off"]}
workload:
  - pods:
      - {name: ring, replicas: 2, gang: ring, duration: 2h, requests: {gpu: 2}, recreated_by: job}
      - {name: urgent, at: 5m, priority: 9, duration: 1h, requests: {2g.12gb: 1}, pending_timeout: 1h}
  - generate:
      count: 20
      arrivals: {bursty: {rate: 0.01, size: 3}}
      duration: {lognormal: {mean: 10m, sigma: 1, max: 1h}}
      mix: [{weight: 3, requests: {1g.6gb: 1, cpu: 2}}, {requests: {gpu: 0.5}}]
events:
  - {at: 10m, do: drain, labels: {pool: old}, every: 5m, for: 3m}
  - {do: fail-node, nodes: all, mtbf: 9h, for: 10m}
  - {at: 1h, do: set-mig, nodes: [a-0], mig: {1g.6gb: 4}, if_busy: evict}
  - {at: 1h, do: add-nodes, like: a, count: 1}
delays: {published: true, pod_startup: 5s}
queue: backfill
warmup: 1m
until: 1d
