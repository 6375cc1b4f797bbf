apiVersion: batch/v1
kind: Job
metadata: {name: train}
spec:
  parallelism: 2
  activeDeadlineSeconds: 600
  template:
    spec:
      priorityClassName: high
      tolerations: [{key: gpu, operator: Exists, effect: NoSchedule}]
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [a30-0]}]}]
          preferredDuringSchedulingIgnoredDuringExecution:
            - {weight: 5, preference: {matchExpressions: [{key: rank, operator: Gt, values: ["3"]}]}}
      initContainers: [{name: fetch, restartPolicy: Always, resources: {requests: {cpu: 500m}}}]
      containers: [{name: main, resources: {limits: {nvidia.com/gpu: 1, memory: 8Gi}}}]
---
kind: List
items:
  - {kind: PriorityClass, metadata: {name: high}, value: 1000}
  - kind: Deployment
    metadata: {name: serve}
    spec:
      replicas: 3
      selector: {matchLabels: &app {app: serve}}
      template:
        metadata: {labels: *app}
        spec: {containers: [{name: main, resources: {limits: {nvidia.com/mig-1g.6gb: 1}}}]}
