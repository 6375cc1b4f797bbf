apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata: {name: t4}
spec: {nodeLabels: {pool: old}, nodeTaints: [{key: spot, effect: NoSchedule}], tolerations: [{key: gpu, operator: Exists}]}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata: {name: research}
spec:
  cohortName: lab
  namespaceSelector: {}
  queueingStrategy: StrictFIFO
  fairSharing: {weight: 1.5}
  flavorFungibility: {whenCanBorrow: TryNextFlavor, preference: PreemptionOverBorrowing}
  preemption: {withinClusterQueue: LowerPriority, reclaimWithinCohort: Any, borrowWithinCohort: {policy: LowerPriority, maxPriorityThreshold: 5}}
  resourceGroups:
    - coveredResources: [nvidia.com/gpu, cpu]
      flavors:
        - {name: t4, resources: [{name: nvidia.com/gpu, nominalQuota: 2, borrowingLimit: 1, lendingLimit: 1}, {name: cpu, nominalQuota: 500m}]}
---
{apiVersion: kueue.x-k8s.io/v1beta2, kind: Cohort, metadata: {name: lab}, spec: {parentName: all}}
---
{apiVersion: kueue.x-k8s.io/v1beta1, kind: LocalQueue, metadata: {name: default}, spec: {clusterQueue: research}}
---
{apiVersion: kueue.x-k8s.io/v1beta2, kind: WorkloadPriorityClass, metadata: {name: high}, value: 100}
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: gpus}
spec:
  hard: {requests.nvidia.com/gpu: 4, limits.memory: 1Ti, pods: 10}
  scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: NotIn, values: [low]}]}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: kueue-manager-config, namespace: kueue-system}
data:
  controller_manager_config.yaml: |
    apiVersion: config.kueue.x-k8s.io/v1beta2
    kind: Configuration
    integrations: {frameworks: [batch/job, pod]}
    fairSharing: {preemptionStrategies: [LessThanInitialShare]}
    waitForPodsReady: {timeout: 10m, requeuingStrategy: {timestamp: Creation, backoffLimitCount: 3}}
    resources:
      excludeResourcePrefixes: [memory]
      transformations: [{input: nvidia.com/mig-1g.10gb, strategy: Replace, outputs: {nvidia.com/gpu: 0.25}}]
