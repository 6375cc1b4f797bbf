gpu_models:
  - name: X1
    compute_slices: 4
    memory_slices: 4
    profiles:
      - {name: 1g.8gb, compute_slices: 1, memory_slices: 1, starts: [0, 1, 2, 3], max_instances: 3}
      - {name: 4g.32gb, compute_slices: 4, memory_slices: 4, starts: [0]}
cluster: [{count: 2, gpu: X1, gpus: 2, mig: dynamic, cpu: 8, memory: 8Gi}]
workload: [{pods: [{name: a, requests: {gpu: 0.3}}, {name: b, requests: {gpu: 1, cpu: 1}}]}]
fill: {to: 1.3}
