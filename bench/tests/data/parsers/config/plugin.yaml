version: v1
flags: {migStrategy: mixed}
sharing:
  timeSlicing: {renameByDefault: false, resources: [{name: nvidia.com/gpu, replicas: 4}]}
