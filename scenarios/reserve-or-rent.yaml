# How many nodes should be reserved, when the rest can be rented on demand? The workload is a synthetic week of
# training jobs that peaks each afternoon, and the prices are examples.
#   migsim plan scenarios/reserve-or-rent.yaml --out report
version: 1
name: Reserve or rent
currency: USD
cluster:
  - {name: reserved, count: 12, gpu: H100-SXM5-80GB, gpus: 8, price: 29} # today: enough for most peaks
  - {name: burst, gpu: H100-SXM5-80GB, gpus: 8, price: 55, autoscale: {min: 0, max: 16}}
workload:
  - generate:
      count: 3000
      arrivals: {daily: {rate: 0.005, amplitude: 0.8, peak_at: 15h}}
      duration: {lognormal: {mean: 90m, sigma: 0.8}}
      mix:
        - {weight: 55, team: serving, requests: {nvidia.com/gpu: 1}}
        - {weight: 25, team: research, requests: {nvidia.com/gpu: 2}}
        - {weight: 15, team: research, requests: {nvidia.com/gpu: 4}}
        - {weight: 5, team: research, requests: {nvidia.com/gpu: 8}}
warmup: 12h # the cluster starts empty, which would flatter it
policies: [kube-default, least-loss]
expect:
  - "pending_seconds.p95 <= 6m" # a rented node takes five and a half minutes to come
  - "cost.per_month <= 330000" # the budget
plan:
  vary: reserved
