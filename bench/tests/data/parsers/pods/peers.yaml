apiVersion: apps/v1
kind: Deployment
metadata: {name: llm}
spec:
  replicas: 3
  selector: {matchLabels: {app: llm}}
  template:
    metadata: {labels: {app: llm}}
    spec:
      containers: [{name: model, image: llm, resources: {limits: {nvidia.com/gpu: 1}}}]
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - {labelSelector: {matchLabels: {app: llm}}, topologyKey: kubernetes.io/hostname}
      topologySpreadConstraints:
        - {maxSkew: 1, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: DoNotSchedule, labelSelector: {}, matchLabelKeys: [pod-template-hash]}
---
kind: Pod
metadata:
  name: a
spec:
  hostNetwork: true
  containers:
    - name: c
      ports:
        - containerPort: 80
---
{kind: Pod, metadata: {name: b}, spec: {containers: [{name: c, ports: [{containerPort: 1, hostPort: 80}]}]}}
---
{kind: Pod, metadata: {name: c}, spec: {containers: [{name: c, ports: [{containerPort: 1, hostPort: 80}]}]}}
