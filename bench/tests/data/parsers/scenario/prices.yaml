cluster: [{file: second, speed: {T4: 0.1}, labels: {pool: new}, price: 2, prices: {g4dn.xlarge: 0.5}, spot: false}]
workload: [{file: second, duration: 1h}]
kinds: [{kind: Run, group: example.com, gang: {}, pods: [{replicas: spec.workers, container: spec}]}]
team_label: team
#second
--- {kind: Node, metadata: {name: a, labels: {node.kubernetes.io/instance-type: g4dn.xlarge}}, status: {allocatable: {cpu: 4, memory: 16Gi, pods: 9, nvidia.com/gpu: 1}}}
--- {apiVersion: example.com/v1, kind: Run, metadata: {name: r}, spec: {workers: 1, resources: {limits: {nvidia.com/gpu: 1}}}}
