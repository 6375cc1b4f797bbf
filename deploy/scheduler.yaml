# A second kube-scheduler with "migsim serve" beside it, for the pods that say "schedulerName: migsim".
# It starts in shadow mode. Set the two images, and follow docs/deploying.md.
apiVersion: v1
kind: Namespace
metadata:
  name: migsim
  labels: {pod-security.kubernetes.io/enforce: restricted}
---
# The scheduler has the rights of the cluster's own, which Kubernetes keeps up to date, and its own lease.
apiVersion: v1
kind: ServiceAccount
metadata: {name: scheduler, namespace: migsim}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: migsim-scheduler}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "system:kube-scheduler"}
subjects: [{kind: ServiceAccount, name: scheduler, namespace: migsim}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: migsim-volume-scheduler}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "system:volume-scheduler"}
subjects: [{kind: ServiceAccount, name: scheduler, namespace: migsim}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: lease, namespace: migsim}
rules:
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [scheduler], verbs: [get, update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: lease, namespace: migsim}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: lease}
subjects: [{kind: ServiceAccount, name: scheduler, namespace: migsim}]
---
# migsim has an account of its own, which can neither bind nor delete a pod. A pod is issued tokens for
# one account only, so this one's is in a Secret.
apiVersion: v1
kind: ServiceAccount
metadata: {name: extender, namespace: migsim}
---
apiVersion: v1
kind: Secret
metadata:
  name: extender-token
  namespace: migsim
  annotations: {kubernetes.io/service-account.name: extender}
type: kubernetes.io/service-account-token
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: migsim-extender}
rules:
  - {apiGroups: [""], resources: [nodes, pods], verbs: [list, watch]}
  # Only for pods with DRA claims.
  - {apiGroups: [resource.k8s.io], resources: [deviceclasses, resourceclaims, resourceslices], verbs: [list, watch]}
  # Only to choose their devices.
  - {apiGroups: [resource.k8s.io], resources: [resourceclaims, resourceclaims/status], verbs: [patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: migsim-extender}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: migsim-extender}
subjects: [{kind: ServiceAccount, name: extender, namespace: migsim}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: scheduler, namespace: migsim}
data:
  config.yaml: |
    apiVersion: kubescheduler.config.k8s.io/v1
    kind: KubeSchedulerConfiguration
    profiles: [{schedulerName: migsim}]
    # Under the default name it would compete with the cluster's own scheduler for one lease.
    leaderElection: {leaderElect: true, resourceNamespace: migsim, resourceName: scheduler}
    # The policy is offered every node that fits, as in the simulator, and not a sample.
    percentageOfNodesToScore: 100
    # A pod with a claim takes several writes, and the default allows 50 a second.
    clientConnection: {qps: 200, burst: 400}
    # With managedResources, pods that have only DRA claims would never reach migsim.
    extenders:
      - urlPrefix: http://127.0.0.1:8888
        filterVerb: filter
        preemptVerb: preempt
        nodeCacheCapable: true
        ignorable: true # without an answer, the scheduler decides alone
        httpTimeout: 1s
---
# The pods that it schedules must not preempt it.
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: migsim-scheduler}
value: 1000000000
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: scheduler, namespace: migsim}
spec:
  selector: {matchLabels: {app.kubernetes.io/name: migsim-scheduler}}
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: scheduler, namespace: migsim}
spec:
  # Each scheduler asks only the migsim in its own pod, so its lease also decides which migsim chooses.
  replicas: 2
  selector: {matchLabels: {app.kubernetes.io/name: migsim-scheduler}}
  template:
    metadata:
      labels: {app.kubernetes.io/name: migsim-scheduler}
    spec:
      serviceAccountName: scheduler
      priorityClassName: migsim-scheduler
      nodeSelector: {kubernetes.io/os: linux}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector: {matchLabels: {app.kubernetes.io/name: migsim-scheduler}}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: kube-scheduler
          image: registry.k8s.io/kube-scheduler:v1.34.3 # the newest patch release of your API server's version
          command:
            - kube-scheduler
            - --config=/etc/scheduler/config.yaml
            - --feature-gates=DRAPartitionableDevices=true # for dynamic MIG
            - --authentication-skip-lookup # its port serves only the probes, so it need not know its callers
          livenessProbe:
            httpGet: {scheme: HTTPS, port: 10259, path: /livez}
            initialDelaySeconds: 15
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {scheme: HTTPS, port: 10259, path: /readyz}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 500m, memory: 512Mi}
          securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
          volumeMounts: [{name: config, mountPath: /etc/scheduler, readOnly: true}]
        # Not an init container, which the scheduler would have to wait for.
        - name: migsim
          image: migsim:latest # your build of the Containerfile
          args: [serve, --policy, least-loss, --shadow]
          # Not /healthz, which fails while the API server is away. A restart would not help then.
          livenessProbe:
            exec: {command: [curl, -fsS, -o, /dev/null, --noproxy, "*", "http://127.0.0.1:8888/metrics"]}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 250m, memory: 256Mi}
          securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
          env: [{name: XDG_RUNTIME_DIR, value: /run/notes}]
          volumeMounts:
            # A mount at this path keeps the scheduler's token out of the container.
            - {name: extender-token, mountPath: /var/run/secrets/kubernetes.io/serviceaccount, readOnly: true}
            # Here it notes the nodes that it has just given pods, in case it restarts.
            - {name: notes, mountPath: /run/notes}
      volumes:
        - {name: notes, emptyDir: {medium: Memory, sizeLimit: 1Mi}}
        - {name: config, configMap: {name: scheduler}}
        - {name: extender-token, secret: {secretName: extender-token, optional: true}}
