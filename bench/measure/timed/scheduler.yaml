# The stock scores, except that ties go to the node with the fewest soft taints and not to chance.
apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
clientConnection: {kubeconfig: kubeconfig}
leaderElection: {leaderElect: false}
profiles:
  - plugins:
      score:
        enabled:
          - {name: NodeResourcesFit, weight: 100}
          - {name: NodeResourcesBalancedAllocation, weight: 100}
          - {name: TaintToleration, weight: 1}
