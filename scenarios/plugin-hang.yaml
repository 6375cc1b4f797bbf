# A hung device plugin leaves a node's pods Pending.
#
# A driver upgrade rolls through the GPU nodes, one every ten minutes. Where MIG is on, the device
# plugin then hangs. The node still looks Ready, so the scheduler keeps sending it pods, and the
# first that wants a GPU blocks every pod behind it, even those that want none. They all start
# when the driver is rolled back. Nodes with MIG off, and CPU-only nodes, never notice.
# No policy helps, and every second of waiting is a node_fault. The cure is the rollback; until
# then, a cordon keeps new pods off the hung nodes.
#
#   migsim explain scenarios/plugin-hang.yaml --pod exporter --policy kube-default
version: 1
name: A hung device plugin
cluster:
  - {name: mig, count: 2, gpu: A100-SXM4-80GB, gpus: 8, cpu: 96, mig: {1g.10gb: 7}, labels: {pool: gpu}}
  - {name: whole, count: 2, gpu: A100-SXM4-80GB, gpus: 8, cpu: 96, labels: {pool: gpu}}
  - {name: cpu, count: 2, cpu: 32, labels: {pool: cpu}}
events:
  - {at: 1h, do: hang-plugin, labels: {pool: gpu}, only_mig: true, every: 10m}
  - {at: 4h, do: recover, labels: {pool: gpu}} # the rollback
workload:
  - pods:
      - {name: before, replicas: 10, duration: 3h, requests: {cpu: 1, nvidia.com/mig-1g.10gb: 1}}
      - {name: inference, at: 2h, replicas: 20, duration: 1h, requests: {cpu: 1, nvidia.com/mig-1g.10gb: 1}}
      - {name: training, at: 2h, replicas: 4, duration: 1h, requests: {cpu: 16, nvidia.com/gpu: 2}}
      - {name: web, at: 2h, replicas: 4, duration: 1h, requests: {cpu: 4}, node_selector: {pool: cpu}}
      - {name: exporter, at: 3h, duration: 2h, requests: {cpu: 100m}, node: mig-0}
policies: [kube-default, best-fit]
expect:
  - "pods.started == 39"
  - "pods.waited == 21"
  - "pending_seconds.max == 7200"
  - "pending_seconds.total == 147600" # twenty pods for two hours, and one for one
  - "pending_by_cause.node_fault == 147600"
