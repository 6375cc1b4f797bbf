# Scenarios that between them reach every object and list of choices in the schema, for schema_test.py.
currency: USD
gpu_models:
  - name: X1
    architecture: hopper
    compute_slices: 2
    memory_slices: 2
    memory_mib: 16000
    profiles: [{name: 1g.8gb, compute_slices: 1, memory_slices: 1, starts: [0, 1], max_instances: 2, media_extension: false}]
cluster:
  - name: a
    count: 2
    gpu: H100-SXM5-80GB
    gpus: 2
    cpu: 8
    memory: 1Gi
    pods: 110
    resources: {rdma/hca: 4}
    labels: {pool: old}
    taints: [{key: gpu, value: any, effect: PreferNoSchedule}]
    mig: [dynamic, {3g.40gb: 2}]
    plugin_config: {flags: {migStrategy: mixed}}
    topology: {pcie: [[X, PIX], [PIX, X]], nvlink: [[0, 12], [12, 0]]}
    price: 30
    spot: true
    speed: 0.9
  - {name: b, gpu: A30-24GB, gpus: 2, mig: {file: mig-parted.yaml, config: mine}}
  - name: burst
    gpu: T4
    autoscale: {min: 0, max: 2, startup: 4m, priority: 1, scale_up_delay: 1m, utilization_threshold: 0.4,
                unneeded_time: 5m, unready_time: 1m, delay_after_add: 5m}
  - {name: c, file: nodes.yaml, speed: {T4: 0.1}, labels: {pool: new}, price: 2, prices: {p5.48xlarge: 98.32}, spot: false}
workload:
  - {file: plain.csv, name: recorded, speedup: 2, at: 1m, duration: 1h, dates: day-first, split_job: false, namespace: ml, team: vision, queue: main}
  - {file: watch.json, as: history, from: "2026-03-01T10:00:00Z"}
  - pods:
      - name: p
        at: 5
        duration: 1h
        replicas: 1
        requests: {gpu: 0.5, cpu: 500m}
        priority: 5
        namespace: web
        team: serving
        queue: main
        node: a-0
        node_selector: {pool: old}
        tolerations: [{key: gpu, operator: Equal, value: any, effect: NoSchedule}]
        gpu_spec: [H100-SXM5-80GB]
        demand: 3/7
        busy: 0.5
        measured_on: A100-SXM4-80GB
        speeds: {H100-SXM5-80GB: {gpu: 1.5, 3g.40gb: 1}}
        gpu_memory: 8Gi
        preempts: false
        recreated_by: job
        active_deadline: 2h
    as_mig: true
    demand: 0.3
    busy: 1
    measured_on: H100-SXM5-80GB
    speeds: {T4: 0.2}
    gpu_memory: 4Gi
    recreated_by: deployment
    pending_timeout: 1h
  - generate:
      count: 2
      arrivals: {bursty: {rate: 1, size: 2, within: 5s}}
      duration: {lognormal: {mean: 1m, sigma: 1, max: 1h}}
      mix: [{weight: 2, requests: {gpu: 1}, recreated_by: none}]
  - generate:
      count: 2
      arrivals: {daily: {rate: 1, amplitude: 0.5, peak_at: 12h}}
      duration: {pareto: {mean: 1m, shape: 2}}
      mix: [{requests: {gpu: 1}}]
events:
  - {at: 1m, do: hang-plugin, nodes: [a-0], for: 1m, only_mig: true}
  - {at: 2m, do: drain, labels: {pool: old}, every: 1m, batch: 1, for: 1m}
  - {do: fail-gpu, nodes: a, mtbf: 1d, for: 1m, gpus: [0], evict: true}
  - {at: 5m, do: recover, nodes: all}
  - {at: 6m, do: add-nodes, like: a, count: 1}
  - {at: 7m, do: set-mig, nodes: [b-0], mig: dynamic, if_busy: wait}
  - {at: 8m, do: delete-pod, pods: [p]}
delays: {published: true, pod_startup: 5s}
queue: backfill
speed: true
right_size: {to: mig, slowdown: 1.5, gpu: H100-SXM5-80GB}
preemption: true
defragment: {after: 2m, moves: 3, checkpoint: 30s}
until: 1d
warmup: 1s
growth: 1
ignore: [SparkApplication]
team_label: team
quotas: {serving: {gpus: 2, borrow: 1, reclaim: true}}
extended_resource_toleration: false
kinds: [{kind: TrainingRun, pods: [{template: spec.template}]}]
policies: [kube-scheduler]
scheduler_config: scheduler.yaml
versions: {kubernetes: "1.34", device_plugin: "0.20"}
expect: [pods.submitted > 0, kube-scheduler: pods.started > 0]
tolerances: {pending_seconds: 10%}
---
version: 1
name: A fill
cluster: [{gpu: T4}]
workload: [{pods: [{requests: {gpu: 1}}]}]
fill: {to: 1.3}
expect: pods.submitted > 0
---
cluster: [{name: a, gpu: T4}]
workload: [{generate: {count: 2, arrivals: {poisson: 1}, duration: 1, mix: [{requests: {gpu: 1}}]}}]
policies: best-fit
delays: published
quotas: {file: kueue.yaml}
sweep: {cluster.a.count: {from: 1, to: 2, step: 1}, queue: [fifo]}
---
cluster: [{name: a30, gpu: A30-24GB, gpus: 4, mig: dynamic}, {name: t4, gpu: T4, gpus: 4}]
workload: [{file: dated.csv}]
policies: best-fit
resample: days
expect: [pods.started > 0]
plan: {vary: [a30], min: 1, max: {a30: 3}, growth: [1], spare: 0}
---
cluster: [{gpu: A30-24GB, price: 1}]
workload: [{pods: [{duration: 1, requests: {gpu: 1}}]}]
policies: best-fit
expect: [pods.started > 0]
plan: {right_size: {slowdown: 2, replicas: [2]}}
---
cluster: [{gpu: A30-24GB}]
workload: [{pods: [{duration: 1, requests: {gpu: 1}}]}]
plan: {scheduler_config: true}
