# The same on instances that are time-sliced four ways.
cluster:
  - name: h100
    count: 32
    gpu: H100-SXM5-80GB
    gpus: 8
    cpu: 384
    mig: dynamic
    plugin_config:
      sharing:
        timeSlicing:
          resources:
            - {name: nvidia.com/mig-1g.10gb, replicas: 4}
            - {name: nvidia.com/mig-1g.20gb, replicas: 4}
            - {name: nvidia.com/mig-2g.20gb, replicas: 4}
            - {name: nvidia.com/mig-3g.40gb, replicas: 4}
            - {name: nvidia.com/mig-4g.40gb, replicas: 4}
            - {name: nvidia.com/mig-7g.80gb, replicas: 4}
workload:
  - generate:
      count: 20000
      arrivals: {poisson: 0.16}
      duration: {lognormal: {mean: 1h, sigma: 1.5}}
      mix:
        - {weight: 8, requests: {1g.10gb: 1, cpu: 2}}
        - {weight: 1, requests: {1g.20gb: 1, cpu: 4}}
        - {weight: 4, requests: {2g.20gb: 1, cpu: 4}}
        - {weight: 4, requests: {3g.40gb: 1, cpu: 8}}
        - {weight: 1, requests: {4g.40gb: 1, cpu: 8}}
        - {weight: 2, requests: {7g.80gb: 1, cpu: 16}}
        - {weight: 0.5, requests: {gpu: 2, cpu: 32}}
