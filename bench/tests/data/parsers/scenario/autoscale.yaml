currency: USD
cluster:
  - {name: a, count: 2, gpu: T4, gpus: 2, price: 1.5, speed: 0.5}
  - name: burst
    gpu: A30-24GB
    gpus: 2
    price: 3
    spot: true
    autoscale: {min: 0, max: 2, startup: 4m, priority: 1, scale_up_delay: 1m, utilization_threshold: 0.4,
                unneeded_time: 5m, unready_time: 1m, delay_after_add: 5m}
workload:
  - pods:
      - {name: s, replicas: 4, duration: 1h, team: red, requests: {gpu: 1}, recreated_by: job}
      - {name: big, at: 5m, duration: 1h, team: blue, requests: {gpu: 2}}
defragment: {after: 2m, moves: 3, checkpoint: 30s}
quotas: {red: {gpus: 2, borrow: 2}, blue: {gpus: 2, reclaim: true}}
preemption: true
until: 5h
