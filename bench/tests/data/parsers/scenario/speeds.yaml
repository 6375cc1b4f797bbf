cluster: [{name: a, gpu: A30-24GB, gpus: 2, mig: dynamic}, {name: t, gpu: T4, speed: 0.4}]
workload:
  - measured_on: A30-24GB
    pods:
      - {name: a, duration: 1h, requests: {gpu: 1}, demand: 1/4, busy: 50%, gpu_memory: 4Gi}
      - {name: b, duration: 1h, requests: {gpu: 1}, speeds: {A30-24GB: {gpu: 1, 2g.12gb: 0.9}, T4: 0.2}}
  - generate: {count: 3, arrivals: {daily: {rate: 1, amplitude: 0.5, peak_at: 12h}}, duration: {pareto: {mean: 1m, shape: 2}}, mix: [{requests: {gpu: 1}}]}
right_size: {to: mig, slowdown: 1.5, gpu: A30-24GB}
