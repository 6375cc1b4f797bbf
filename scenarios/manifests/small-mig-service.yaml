# Seven replicas, each of which claims any MIG device with over 10 multiprocessors and over 9Gi.
apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata:
  name: at-least-10gb
spec:
  spec:
    devices:
      requests:
        - name: mig-10gb
          exactly:
            deviceClassName: mig.nvidia.com
            selectors:
              - cel:
                  expression: |
                    device.capacity['gpu.nvidia.com'].multiprocessors.isGreaterThan(quantity("10")) &&
                    device.capacity['gpu.nvidia.com'].memory.isGreaterThan(quantity("9Gi"))
      constraints:
        - matchAttribute: gpu.nvidia.com/parentUUID
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: service
spec:
  replicas: 7
  selector:
    matchLabels: {app: service}
  template:
    metadata:
      labels: {app: service}
    spec:
      containers:
        - name: main
          image: service
          resources:
            claims: [{name: device}]
      resourceClaims:
        - {name: device, resourceClaimTemplateName: at-least-10gb}
