apiVersion: v1
kind: Pod
metadata:
  name: cuda-vector-add
spec:
  restartPolicy: OnFailure
  containers:
    - name: cuda-vector-add
      image: cuda-vector-add
      resources:
        limits:
          nvidia.com/gpu: 1
