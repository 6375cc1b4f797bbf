# A pod asks for ten time-sliced devices, and sees seven.
#
# Time-slicing offers each device several times over. Kubernetes counts the replicas and does not
# know that two of them can be one device, which the container then sees once. The device plugin
# levels the load, so it gives idle devices twice before it gives a busy one at all.
# replica-aware gives a pod as many distinct devices as it asked for, or lets it wait.
# The pod log's column distinct_devices shows it:
#
#   migsim run scenarios/replica-duplicates.yaml --pods -
version: 1
name: Ten replicas, seven devices
versions: {device_plugin: "0.14"}
cluster:
  - name: mig # twelve 3g.40gb instances, offered as 48
    gpu: H100-SXM5-80GB
    gpus: 6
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
      # Earlier pods leave seven instances and two GPUs idle, and one replica in use on the rest.
      - {name: small, replicas: 5, duration: 4h, requests: {nvidia.com/mig-3g.40gb: 1}}
      - {name: inference, replicas: 6, duration: 4h, requests: {nvidia.com/gpu: 1}}
      - {name: notebook, at: 1h, duration: 2h, requests: {cpu: 18, memory: 180Gi, nvidia.com/mig-3g.40gb: 10}}
      - {name: training, at: 1h, duration: 2h, requests: {nvidia.com/gpu: 4}}
policies: [kube-default, random, first-fit, best-fit, replica-aware]
expect:
  - "kube-default: pods.short_of_devices == 2"
  - "random: pods.short_of_devices >= 1"
  - "replica-aware: pods.short_of_devices == 0"
  - "replica-aware: pods.still_pending == 0"
