# Kueue frees the quota for a pod, but no node for it (kubernetes-sigs/kueue#5243).
#
# Four nodes have 8 GPUs each. Research owns 24 of them and serving 8. Research has borrowed those 8
# too, for four synthetic jobs of 2 GPUs that the default scheduler has spread over the four nodes.
# When serving asks for 8 GPUs in one pod, Kueue preempts those four jobs and admits it. But Kueue
# sees no nodes: the 8 GPUs are now free two to a node, and the pod waits for `fragmentation` while
# it holds its quota and the GPUs stand idle.
#
#   migsim run scenarios/admitted-not-placed.yaml
#   migsim explain scenarios/admitted-not-placed.yaml --pod llm
#   migsim run scenarios/admitted-not-placed.yaml --set defragment=true    # moving pods clears a node
version: 1
name: Admitted, but not placed
cluster:
  - {name: h100, count: 4, gpu: H100-SXM5-80GB, gpus: 8, cpu: 96}
quotas:
  research: {gpus: 24}
  serving: {gpus: 8, reclaim: true}
workload:
  - namespace: research
    pods:
      - {name: train, replicas: 12, duration: 8h, requests: {gpu: 2, cpu: 8}, recreated_by: job}
      - {name: sweep, replicas: 4, at: 10m, duration: 8h, requests: {gpu: 2, cpu: 8}, recreated_by: job}
  - namespace: serving
    pods:
      - {name: llm, at: 1h, duration: 4h, requests: {gpu: 8, cpu: 32}}
policies: [kube-default]
expect:
  - disruption.preempted == 4
  - by_team.serving.pending_by_cause.quota == 0
  - by_team.serving.pending_by_cause.fragmentation == 7h
