# The same with four teams, whose quotas are in instructions-quotas.yaml.
cluster: [{name: h100, count: 32, gpu: H100-SXM5-80GB, gpus: 8, cpu: 384, mig: dynamic}]
quotas: {file: instructions-quotas.yaml}
workload:
  - generate:
      count: 20000
      arrivals: {poisson: 0.17}
      duration: {lognormal: {mean: 1h, sigma: 1.5}}
      mix:
        - {weight: 8, requests: {1g.10gb: 1, cpu: 2}, namespace: a}
        - {weight: 4, requests: {3g.40gb: 1, cpu: 8}, namespace: a}
        - {weight: 2, requests: {7g.80gb: 1, cpu: 16}, namespace: a}
        - {weight: 8, requests: {1g.10gb: 1, cpu: 2}, namespace: b}
        - {weight: 4, requests: {3g.40gb: 1, cpu: 8}, namespace: b}
        - {weight: 2, requests: {7g.80gb: 1, cpu: 16}, namespace: b}
        - {weight: 8, requests: {1g.10gb: 1, cpu: 2}, namespace: c}
        - {weight: 4, requests: {3g.40gb: 1, cpu: 8}, namespace: c}
        - {weight: 2, requests: {7g.80gb: 1, cpu: 16}, namespace: c}
        - {weight: 8, requests: {1g.10gb: 1, cpu: 2}, namespace: d}
        - {weight: 4, requests: {3g.40gb: 1, cpu: 8}, namespace: d}
        - {weight: 2, requests: {7g.80gb: 1, cpu: 16}, namespace: d}
