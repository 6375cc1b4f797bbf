# A synthetic cluster, as `kubectl get nodes,pods,pdb -A -o yaml` would list it, less the fields
# that have no bearing on scheduling. docs/status.md explains what `migsim status` makes of it.
apiVersion: v1
kind: List
items:
- apiVersion: v1
  kind: Node
  metadata:
    name: h100-0
    labels:
      kubernetes.io/hostname: h100-0
      nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3
      nvidia.com/gpu.count: "8"
  status:
    allocatable: {cpu: "128", memory: 1Ti, pods: "110", nvidia.com/gpu: "8"}
    conditions: [{type: Ready, status: "True"}]
- apiVersion: v1
  kind: Node
  metadata:
    name: h100-1
    labels:
      kubernetes.io/hostname: h100-1
      nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3
      nvidia.com/gpu.count: "8"
  status:
    allocatable: {cpu: "128", memory: 1Ti, pods: "110", nvidia.com/gpu: "8"}
    conditions: [{type: Ready, status: "True"}]
- apiVersion: v1
  kind: Node
  metadata:
    name: h100-2
    labels:
      kubernetes.io/hostname: h100-2
      nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3
      nvidia.com/gpu.count: "8"
  status:
    allocatable: {cpu: "128", memory: 1Ti, pods: "110", nvidia.com/gpu: "8"}
    conditions: [{type: Ready, status: "True"}]
- apiVersion: v1
  kind: Node
  metadata:
    name: h100-3
    labels:
      kubernetes.io/hostname: h100-3
      nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3
      nvidia.com/gpu.count: "8"
  spec: {unschedulable: true, taints: [{key: node.kubernetes.io/unschedulable, effect: NoSchedule}]}
  status:
    allocatable: {cpu: "128", memory: 1Ti, pods: "110", nvidia.com/gpu: "8"}
    conditions: [{type: Ready, status: "True"}]
- apiVersion: v1
  kind: Node
  metadata:
    name: h200-0
    labels:
      kubernetes.io/hostname: h200-0
      nvidia.com/gpu.product: NVIDIA-H200
      nvidia.com/gpu.count: "2"
  spec: {taints: [{key: dedicated, value: risk, effect: NoSchedule}]}
  status:
    allocatable: {cpu: "64", memory: 512Gi, pods: "110", nvidia.com/gpu: "2"}
    conditions: [{type: Ready, status: "True"}]
- apiVersion: v1
  kind: Node
  metadata:
    name: a100-0
    labels:
      kubernetes.io/hostname: a100-0
      nvidia.com/gpu.product: NVIDIA-A100-SXM4-80GB
      nvidia.com/gpu.count: "2"
      nvidia.com/mig.strategy: mixed
  status:
    allocatable: {cpu: "48", memory: 340Gi, pods: "110", nvidia.com/mig-1g.10gb: "4", nvidia.com/mig-2g.20gb: "2", nvidia.com/mig-3g.40gb: "2"}
    conditions: [{type: Ready, status: "True"}]
- apiVersion: v1
  kind: Node
  metadata:
    name: l4-0
    labels:
      kubernetes.io/hostname: l4-0
      nvidia.com/gpu.product: NVIDIA-L4
      nvidia.com/gpu.count: "2"
      nvidia.com/gpu.replicas: "4"
      nvidia.com/gpu.sharing-strategy: time-slicing
  status:
    allocatable: {cpu: "24", memory: 96Gi, pods: "110", nvidia.com/gpu.shared: "8"}
    conditions: [{type: Ready, status: "True"}]
- apiVersion: v1
  kind: Node
  metadata:
    name: cpu-0
    labels:
      kubernetes.io/hostname: cpu-0
  status:
    allocatable: {cpu: "32", memory: 128Gi, pods: "110"}
    conditions: [{type: Ready, status: "True"}]
- apiVersion: v1
  kind: Pod
  metadata:
    name: gateway-0
    namespace: web
    creationTimestamp: "2026-03-02T08:07:00Z"
    labels: {app: gateway}
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: gateway-6d5f, controller: true}]
  spec:
    nodeName: cpu-0
    containers:
    - name: main
      image: registry.example/gateway:1
      resources: {requests: {cpu: "2", memory: 4Gi}}
  status: {phase: Running}
- apiVersion: v1
  kind: Pod
  metadata:
    name: finetune-a
    namespace: research
    creationTimestamp: "2026-03-02T08:14:00Z"
    labels: {app: finetune-a}
    ownerReferences: [{apiVersion: batch/v1, kind: Job, name: finetune-a, controller: true}]
  spec:
    nodeName: h100-0
    nodeSelector: {nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}
    containers:
    - name: main
      image: registry.example/finetune-a:1
      resources: {requests: {cpu: "48", memory: 400Gi}, limits: {nvidia.com/gpu: 4}}
  status: {phase: Running}
- apiVersion: v1
  kind: Pod
  metadata:
    name: chat-0
    namespace: web
    creationTimestamp: "2026-03-02T08:21:00Z"
    labels: {app: chat}
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: chat-6d5f, controller: true}]
  spec:
    nodeName: h100-0
    nodeSelector: {nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}
    containers:
    - name: main
      image: registry.example/chat:1
      resources: {requests: {cpu: "16", memory: 128Gi}, limits: {nvidia.com/gpu: 2}}
  status: {phase: Running}
- apiVersion: v1
  kind: Pod
  metadata:
    name: finetune-b
    namespace: research
    creationTimestamp: "2026-03-02T08:28:00Z"
    labels: {app: finetune-b}
    ownerReferences: [{apiVersion: batch/v1, kind: Job, name: finetune-b, controller: true}]
  spec:
    nodeName: h100-1
    nodeSelector: {nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}
    containers:
    - name: main
      image: registry.example/finetune-b:1
      resources: {requests: {cpu: "48", memory: 400Gi}, limits: {nvidia.com/gpu: 4}}
  status: {phase: Running}
- apiVersion: v1
  kind: Pod
  metadata:
    name: embed-0
    namespace: web
    creationTimestamp: "2026-03-02T08:35:00Z"
    labels: {app: embed}
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: embed-6d5f, controller: true}]
  spec:
    nodeName: h100-1
    nodeSelector: {nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}
    containers:
    - name: main
      image: registry.example/embed:1
      resources: {requests: {cpu: "8", memory: 32Gi}, limits: {nvidia.com/gpu: 1}}
  status: {phase: Running}
- apiVersion: v1
  kind: Pod
  metadata:
    name: debug
    namespace: research
    creationTimestamp: "2026-03-02T08:42:00Z"
    labels: {app: debug}
  spec:
    nodeName: h100-2
    nodeSelector: {nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}
    containers:
    - name: main
      image: registry.example/debug:1
      resources: {requests: {cpu: "32", memory: 256Gi}, limits: {nvidia.com/gpu: 4}}
  status: {phase: Running}
- apiVersion: v1
  kind: Pod
  metadata:
    name: chat-1
    namespace: web
    creationTimestamp: "2026-03-02T08:49:00Z"
    labels: {app: chat}
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: chat-6d5f, controller: true}]
  spec:
    nodeName: h100-2
    nodeSelector: {nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}
    containers:
    - name: main
      image: registry.example/chat:1
      resources: {requests: {cpu: "16", memory: 128Gi}, limits: {nvidia.com/gpu: 2}}
  status: {phase: Running}
- apiVersion: v1
  kind: Pod
  metadata:
    name: embed-1
    namespace: web
    creationTimestamp: "2026-03-02T08:56:00Z"
    labels: {app: embed}
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: embed-6d5f, controller: true}]
  spec:
    nodeName: h100-2
    nodeSelector: {nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}
    containers:
    - name: main
      image: registry.example/embed:1
      resources: {requests: {cpu: "8", memory: 32Gi}, limits: {nvidia.com/gpu: 1}}
  status: {phase: Pending, containerStatuses: [{name: main, image: "registry.example/embed:1", imageID: "", ready: false, restartCount: 0,
    state: {waiting: {reason: ImagePullBackOff}}}]}
- apiVersion: v1
  kind: Pod
  metadata:
    name: rerank-0
    namespace: web
    creationTimestamp: "2026-03-02T09:03:00Z"
    labels: {app: rerank}
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: rerank-6d5f, controller: true}]
  spec:
    nodeName: a100-0
    containers:
    - name: main
      image: registry.example/rerank:1
      resources: {requests: {cpu: "4", memory: 32Gi}, limits: {nvidia.com/mig-3g.40gb: 1}}
  status: {phase: Running}
- apiVersion: v1
  kind: Pod
  metadata:
    name: rerank-1
    namespace: web
    creationTimestamp: "2026-03-02T09:10:00Z"
    labels: {app: rerank}
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: rerank-6d5f, controller: true}]
  spec:
    nodeName: a100-0
    containers:
    - name: main
      image: registry.example/rerank:1
      resources: {requests: {cpu: "4", memory: 32Gi}, limits: {nvidia.com/mig-3g.40gb: 1}}
  status: {phase: Running}
- apiVersion: v1
  kind: Pod
  metadata:
    name: speech-0
    namespace: web
    creationTimestamp: "2026-03-02T09:17:00Z"
    labels: {app: speech}
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: speech-6d5f, controller: true}]
  spec:
    nodeName: a100-0
    containers:
    - name: main
      image: registry.example/speech:1
      resources: {requests: {cpu: "2", memory: 8Gi}, limits: {nvidia.com/mig-1g.10gb: 1}}
  status: {phase: Running}
- apiVersion: v1
  kind: Pod
  metadata:
    name: lab-0
    namespace: notebooks
    creationTimestamp: "2026-03-02T09:24:00Z"
    labels: {app: lab}
    ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: lab, controller: true}]
  spec:
    nodeName: l4-0
    containers:
    - name: main
      image: registry.example/lab:1
      resources: {requests: {cpu: "2", memory: 8Gi}, limits: {nvidia.com/gpu.shared: 1}}
  status: {phase: Running}
- apiVersion: v1
  kind: Pod
  metadata:
    name: lab-1
    namespace: notebooks
    creationTimestamp: "2026-03-02T09:31:00Z"
    labels: {app: lab}
    ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: lab, controller: true}]
  spec:
    nodeName: l4-0
    containers:
    - name: main
      image: registry.example/lab:1
      resources: {requests: {cpu: "2", memory: 8Gi}, limits: {nvidia.com/gpu.shared: 1}}
  status: {phase: Running}
- apiVersion: v1
  kind: Pod
  metadata:
    name: lab-2
    namespace: notebooks
    creationTimestamp: "2026-03-02T09:38:00Z"
    labels: {app: lab}
    ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: lab, controller: true}]
  spec:
    nodeName: l4-0
    containers:
    - name: main
      image: registry.example/lab:1
      resources: {requests: {cpu: "2", memory: 8Gi}, limits: {nvidia.com/gpu.shared: 1}}
  status: {phase: Running}
- apiVersion: v1
  kind: Pod
  metadata:
    name: lab-3
    namespace: notebooks
    creationTimestamp: "2026-03-02T09:45:00Z"
    labels: {app: lab}
    ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: lab, controller: true}]
  spec:
    nodeName: l4-0
    containers:
    - name: main
      image: registry.example/lab:1
      resources: {requests: {cpu: "2", memory: 8Gi}, limits: {nvidia.com/gpu.shared: 1}}
  status: {phase: Running}
- apiVersion: v1
  kind: Pod
  metadata:
    name: lab-4
    namespace: notebooks
    creationTimestamp: "2026-03-02T09:52:00Z"
    labels: {app: lab}
    ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: lab, controller: true}]
  spec:
    nodeName: l4-0
    containers:
    - name: main
      image: registry.example/lab:1
      resources: {requests: {cpu: "2", memory: 8Gi}, limits: {nvidia.com/gpu.shared: 1}}
  status: {phase: Running}
- apiVersion: v1
  kind: Pod
  metadata:
    name: train-0
    namespace: research
    creationTimestamp: "2026-03-02T09:59:00Z"
    labels: {app: train}
    ownerReferences: [{apiVersion: batch/v1, kind: Job, name: train, controller: true}]
  spec:
    nodeSelector: {nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}
    containers:
    - name: main
      image: registry.example/train:1
      resources: {requests: {cpu: "32", memory: 256Gi}, limits: {nvidia.com/gpu: 4}}
  status: {phase: Pending, conditions: [{type: PodScheduled, status: "False", reason: Unschedulable}]}
- apiVersion: v1
  kind: Pod
  metadata:
    name: pretrain-0
    namespace: research
    creationTimestamp: "2026-03-02T10:06:00Z"
    labels: {app: pretrain}
    ownerReferences: [{apiVersion: batch/v1, kind: Job, name: pretrain, controller: true}]
  spec:
    nodeSelector: {nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}
    containers:
    - name: main
      image: registry.example/pretrain:1
      resources: {requests: {cpu: "96", memory: 768Gi}, limits: {nvidia.com/gpu: 8}}
  status: {phase: Pending, conditions: [{type: PodScheduled, status: "False", reason: Unschedulable}]}
- apiVersion: v1
  kind: Pod
  metadata:
    name: rerank-2
    namespace: web
    creationTimestamp: "2026-03-02T10:13:00Z"
    labels: {app: rerank}
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: rerank-6d5f, controller: true}]
  spec:
    containers:
    - name: main
      image: registry.example/rerank:1
      resources: {requests: {cpu: "4", memory: 32Gi}, limits: {nvidia.com/mig-3g.40gb: 1}}
  status: {phase: Pending, conditions: [{type: PodScheduled, status: "False", reason: Unschedulable}]}
- apiVersion: v1
  kind: Pod
  metadata:
    name: rerank-3
    namespace: web
    creationTimestamp: "2026-03-02T10:20:00Z"
    labels: {app: rerank}
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: rerank-6d5f, controller: true}]
  spec:
    containers:
    - name: main
      image: registry.example/rerank:1
      resources: {requests: {cpu: "4", memory: 32Gi}, limits: {nvidia.com/mig-3g.40gb: 1}}
  status: {phase: Pending, conditions: [{type: PodScheduled, status: "False", reason: Unschedulable}]}
- apiVersion: v1
  kind: Pod
  metadata:
    name: etl-0
    namespace: analytics
    creationTimestamp: "2026-03-02T10:27:00Z"
    labels: {app: etl}
    ownerReferences: [{apiVersion: batch/v1, kind: Job, name: etl, controller: true}]
  spec:
    nodeSelector: {nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}
    containers:
    - name: main
      image: registry.example/etl:1
      resources: {requests: {cpu: "96", memory: 128Gi}, limits: {nvidia.com/gpu: 1}}
  status: {phase: Pending, conditions: [{type: PodScheduled, status: "False", reason: Unschedulable}]}
- apiVersion: v1
  kind: Pod
  metadata:
    name: forecast-0
    namespace: analytics
    creationTimestamp: "2026-03-02T10:34:00Z"
    labels: {app: forecast}
    ownerReferences: [{apiVersion: batch/v1, kind: Job, name: forecast, controller: true}]
  spec:
    nodeSelector: {nvidia.com/gpu.product: NVIDIA-H200}
    containers:
    - name: main
      image: registry.example/forecast:1
      resources: {requests: {cpu: "8", memory: 64Gi}, limits: {nvidia.com/gpu: 1}}
  status: {phase: Pending, conditions: [{type: PodScheduled, status: "False", reason: Unschedulable}]}
- apiVersion: v1
  kind: Pod
  metadata:
    name: render
    namespace: notebooks
    creationTimestamp: "2026-03-02T10:41:00Z"
    labels: {app: render}
  spec:
    containers:
    - name: main
      image: registry.example/render:1
      resources: {requests: {cpu: "4", memory: 16Gi}, limits: {nvidia.com/gpu.shared: 4}}
  status: {phase: Pending, conditions: [{type: PodScheduled, status: "False", reason: Unschedulable}]}
- apiVersion: v1
  kind: Pod
  metadata:
    name: eval-0
    namespace: research
    creationTimestamp: "2026-03-02T10:48:00Z"
    labels: {app: eval}
    ownerReferences: [{apiVersion: batch/v1, kind: Job, name: eval, controller: true}]
  spec:
    schedulingGates: [{name: example.com/data-ready}]
    containers:
    - name: main
      image: registry.example/eval:1
      resources: {requests: {cpu: "8", memory: 64Gi}, limits: {nvidia.com/gpu: 1}}
  status: {phase: Pending, conditions: [{type: PodScheduled, status: "False", reason: SchedulingGated}]}
- apiVersion: policy/v1
  kind: PodDisruptionBudget
  metadata: {name: chat, namespace: web}
  spec: {minAvailable: 2, selector: {matchLabels: {app: chat}}}
