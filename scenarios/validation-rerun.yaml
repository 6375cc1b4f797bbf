# A validation pod cannot be run a second time.
#
# The pod completes and is not deleted. It holds no GPU any more, as the pod in between shows, but
# it still holds its name, so the second submission is rejected with AlreadyExists. The cure is to
# delete it: the third submission runs.
#
#   migsim explain scenarios/validation-rerun.yaml --pod cuda-vector-add
version: 1
name: Running a validation pod again
cluster:
  - {name: gpu, gpu: A100-SXM4-40GB, gpus: 1}
events:
  - {at: 15m, do: delete-pod, pods: [cuda-vector-add]}
workload:
  - {file: manifests/cuda-vector-add.yaml, at: 0, duration: 20s}
  - pods: [{name: in-between, at: 5m, duration: 1m, requests: {nvidia.com/gpu: 1}}]
  - {file: manifests/cuda-vector-add.yaml, at: 10m, duration: 20s}
  - {file: manifests/cuda-vector-add.yaml, at: 20m, duration: 20s}
policies: [kube-default]
expect:
  - "pods.started == 3"
  - "pods.rejected == 1"
  - "pending_seconds.max == 0"
  - "end_seconds == 1220"
