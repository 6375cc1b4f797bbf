# A pod asks for ten time-sliced devices, and sees fewer.
#
# Time-slicing offers each device several times over. Kubernetes counts the replicas and does not
# know that two of them can be one device, which the container then sees once. replica-aware gives
# a pod as many distinct devices as it asked for, or lets it wait. See distinct_devices in:
#
#   migsim run scenarios/replica-duplicates.yaml --pods -
version: 1
name: Ten replicas, fewer devices
cluster:
  - name: mig # sixteen 3g.40gb instances, offered as 64
    gpu: H100-SXM5-80GB
    gpus: 8
    cpu: 128
    memory: 1Ti
    mig: {3g.40gb: 2}
    plugin_config: &time-slicing
      version: v1
      sharing:
        timeSlicing:
          resources:
            - {name: nvidia.com/gpu, replicas: 2}
            - {name: nvidia.com/mig-1g.10gb, replicas: 4}
            - {name: nvidia.com/mig-2g.20gb, replicas: 4}
            - {name: nvidia.com/mig-3g.40gb, replicas: 4}
  - name: whole # eight GPUs, offered as 16
    gpu: H100-SXM5-80GB
    gpus: 8
    cpu: 128
    memory: 1Ti
    plugin_config: *time-slicing
workload:
  - pods:
      - {name: notebook, duration: 2h, requests: {cpu: 18, memory: 180Gi, nvidia.com/mig-3g.40gb: 10}}
      - {name: training, duration: 2h, requests: {nvidia.com/gpu: 4}}
expect:
  - "random: pods.short_of_devices >= 1"
  - "replica-aware: pods.short_of_devices == 0"
  - "replica-aware: pods.started == 2"
