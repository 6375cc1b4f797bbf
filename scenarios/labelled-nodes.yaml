# GPU pods wait for the device plugin, and keep to the labelled nodes that work.
#
# Three render nodes join a small cluster. A node offers its GPUs only once the driver and the
# device plugin are up. render-2 has two drivers installed, so its plugin never starts. The pods
# set only limits, which count as their requests. They wait for the plugins, get two GPUs each,
# and go neither to the broken node nor to those without the label. Two more wait for the first to
# finish, and would not if render-2 were repaired, so that wait is a node_fault.
#
#   migsim run scenarios/labelled-nodes.yaml --pods -
#   migsim explain scenarios/labelled-nodes.yaml --pod render-5 --policy kube-default
version: 1
name: Labelled nodes, one of them broken
cluster:
  - name: control-plane
    cpu: 8
    taints: [{key: node-role.kubernetes.io/control-plane, effect: NoSchedule}]
  - {name: storage, cpu: 16, labels: {server-type: storage}}
  - {name: render, count: 3, gpu: A100-PCIe-40GB, gpus: 4, cpu: 64, labels: {server-type: render}}
delays: {node_startup: 4m}
events:
  - {at: 0, do: add-nodes, nodes: [render]}
  - {at: 0, do: stop-plugin, nodes: [render-2]}
workload:
  - {file: manifests/render-job.yaml, duration: 30m}
policies: [kube-default, best-fit]
expect:
  - "pods.started == 6"
  - "pods.short_of_devices == 0"
  - "pending_seconds.p50 == 240"
  - "pending_seconds.max == 2040"
