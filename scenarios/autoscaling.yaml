# yaml-language-server: $schema=schema.json
# Six reserved nodes, and more on demand for the daily peak. A rented node goes only when it is
# empty, so the policy decides the bill. The pods are synthetic, and the prices are examples.
name: Reserved nodes, and more on demand
currency: USD
cluster:
  - {name: reserved, count: 6, gpu: H100-SXM5-80GB, gpus: 8, cpu: 192, price: 20}
  - {name: burst, count: 0, gpu: H100-SXM5-80GB, gpus: 8, cpu: 192, price: 55, autoscale: {min: 0, max: 30}}
workload:
  - generate:
      count: 5000
      arrivals: {daily: {rate: 0.0073, amplitude: 0.7}}
      duration: {lognormal: {mean: 2h, sigma: 1}}
      mix:
        - {weight: 12, requests: {gpu: 1, cpu: 14}}
        - {weight: 4, requests: {gpu: 2, cpu: 28}}
        - {weight: 2, requests: {gpu: 4, cpu: 56}}
        - {weight: 1, requests: {gpu: 8, cpu: 112}}
warmup: 1d
policies: [kube-default, best-fit, least-loss]
expect:
  - pending_seconds.p95 <= 10m
  - cluster.peak_nodes < 36
