# A small month with all features at once: 20,000 synthetic pods, which are replayed as they stand here.
cluster:
  - {name: h100, count: 16, gpu: H100-SXM5-80GB, gpus: 8, cpu: 192, labels: {pool: h100}}
  - {name: a100, count: 10, gpu: A100-SXM4-80GB, gpus: 8, cpu: 128, mig: dynamic, labels: {pool: a100}}
  - {name: burst, count: 4, gpu: H100-SXM5-80GB, gpus: 8, cpu: 192, labels: {pool: burst}, autoscale: {max: 6}}
  - {name: l40s, count: 6, gpu: L40S, gpus: 4, cpu: 96, labels: {pool: l40s}}
quotas: {file: instructions-month-quotas.yaml}
events:
  - {do: fail-node, nodes: all, mtbf: 30d, for: 4h}
  - {do: fail-gpu, nodes: all, mtbf: 30d, for: 12h, evict: true}
workload:
  - namespace: a
    generate: &jobs
      count: 4980
      arrivals: {daily: {rate: 0.0102, amplitude: 0.4}}
      duration: {lognormal: {mean: 1h, sigma: 1.5, max: 2d}}
      mix:
        - {weight: 1, requests: {gpu: 8, cpu: 96}, gpu_spec: [H100-SXM5-80GB]}
        - {weight: 2, requests: {gpu: 4, cpu: 32}, gpu_spec: &large [H100-SXM5-80GB, A100-SXM4-80GB], priority: 100}
        - {weight: 4, requests: {gpu: 1, cpu: 8}, gpu_spec: *large}
        - {weight: 2, requests: {gpu: 1, cpu: 16}, gpu_spec: *large, priority: 200}
        - {weight: 4, requests: {3g.40gb: 1, cpu: 4}, gpu_spec: [A100-SXM4-80GB], priority: 100}
        - {weight: 4, requests: {1g.10gb: 1, cpu: 1}, gpu_spec: [A100-SXM4-80GB]}
        - {weight: 3, requests: {gpu: 0.5, cpu: 4}, gpu_spec: [L40S]}
  - {namespace: b, generate: *jobs}
  - {namespace: c, generate: *jobs}
  - {namespace: d, generate: *jobs}
  - pods:
      - &gang {name: w, gang: w, namespace: a, at: 6h, replicas: 4, duration: 20h, priority: 100, recreated_by: deployment,
               requests: {gpu: 8, cpu: 96}, gpu_spec: [H100-SXM5-80GB]}
      - {<<: *gang, name: x, gang: x, namespace: b, at: 36h}
      - {<<: *gang, name: y, gang: y, namespace: c, at: 60h, replicas: 6}
      - {<<: *gang, name: z, gang: z, namespace: d, at: 84h, replicas: 6}
  - {file: instructions-month-service.yaml, namespace: s, at: 0, duration: 2d}
  - {file: instructions-month-service.yaml, namespace: t, at: 1d, duration: 2d}
  - {file: instructions-month-service.yaml, namespace: u, at: 60h, duration: 2d}
  - {file: instructions-month-service.yaml, namespace: v, at: 84h, duration: 2d}
