# A sweep as a Kubernetes Indexed Job. It needs an image with migsim on its PATH, and a ReadWriteMany
# claim "migsim" that holds scenario.yaml and its inputs. When the Job has ended, run
# "migsim merge /data/sweep" wherever the volume is mounted.
apiVersion: batch/v1
kind: Job
metadata:
  name: migsim-sweep
spec:
  completionMode: Indexed
  completions: 8 # the number of shards; keep it equal to the N of --shard below
  parallelism: 8
  backoffLimitPerIndex: 3 # a shard that is run again keeps what it has done
  podFailurePolicy:
    rules:
      - action: FailJob # bad input would fail every time
        onExitCodes: {containerName: migsim, operator: In, values: [2]}
      - action: Ignore
        onPodConditions: [{type: DisruptionTarget, status: "True"}]
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: migsim
          image: migsim:latest # your build of the Containerfile
          command: [migsim, sweep, /data/scenario.yaml, --out, /data/sweep, --seeds, "10", --jobs, "2", --shard, $(SHARD)/8]
          env:
            - name: SHARD
              valueFrom:
                fieldRef:
                  fieldPath: metadata.annotations['batch.kubernetes.io/job-completion-index']
          resources:
            requests: {cpu: "2", memory: 1Gi}
          volumeMounts: [{name: data, mountPath: /data}]
      volumes:
        - name: data
          persistentVolumeClaim: {claimName: migsim}
