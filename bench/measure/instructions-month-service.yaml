# A service outside Kueue, with at most one replica on a node.
apiVersion: apps/v1
kind: Deployment
metadata: {name: serve}
spec:
  replicas: 15
  selector: {matchLabels: {app: serve}}
  template:
    metadata: {labels: {app: serve}}
    spec:
      priority: 1000
      containers: [{name: model, resources: {limits: {nvidia.com/gpu: 1, cpu: 8}}}]
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - {labelSelector: {matchLabels: {app: serve}}, topologyKey: kubernetes.io/hostname}
