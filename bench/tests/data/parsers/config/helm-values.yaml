mig: {strategy: single}
devicePlugin:
  config:
    default: two
    data:
      two: |-
        version: v1
        sharing: {timeSlicing: {resources: [{name: nvidia.com/gpu, replicas: 2}]}}
