--- {kind: PersistentVolume, metadata: {name: disk}, spec: {nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [t4-0]}]}]}}}}
--- {kind: PersistentVolumeClaim, metadata: {name: data-db-1}, spec: {volumeName: disk}}
--- {kind: LimitRange, metadata: {name: l}, spec: {limits: [{type: Container, default: {cpu: 2}, defaultRequest: {memory: 1Gi}}]}}
--- {kind: RuntimeClass, metadata: {name: r}, overhead: {podFixed: {cpu: 100m}}, scheduling: {tolerations: [{operator: Exists}]}}
--- {kind: Namespace, metadata: {name: default, labels: {tier: a}}}
--- {kind: StatefulSet, metadata: {name: db}, spec: {replicas: 2, ordinals: {start: 1}, volumeClaimTemplates: [{metadata: {name: data}}],
  template: {metadata: {labels: {app: db}}, spec: {containers: [{name: c, resources: {limits: {nvidia.com/gpu: 1}}}], runtimeClassName: r,
  affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, namespaceSelector: {matchLabels: {tier: a}},
  labelSelector: {matchExpressions: [{key: app, operator: In, values: [db]}]}}],
  preferredDuringSchedulingIgnoredDuringExecution: [{weight: 5, podAffinityTerm: {topologyKey: zone, labelSelector: {}, mismatchLabelKeys: [app]}}]}}}}}}
