apiVersion: batch/v1
kind: Job
metadata:
  name: render
spec:
  parallelism: 6
  completions: 6
  template:
    spec:
      restartPolicy: Never
      nodeSelector:
        server-type: render
      containers:
        - name: render
          image: render
          resources:
            limits:
              nvidia.com/gpu: 2
