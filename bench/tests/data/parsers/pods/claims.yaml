apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata: {name: pair}
spec:
  spec:
    devices:
      requests:
        - name: small
          exactly:
            deviceClassName: mig.nvidia.com
            count: 2
            selectors: [{cel: {expression: "device.attributes['gpu.nvidia.com'].profile == '1g.6gb'"}}]
      constraints: [{matchAttribute: gpu.nvidia.com/parentUUID}]
---
apiVersion: v1
kind: Pod
metadata: {name: claimant}
spec:
  resourceClaims: [{name: gpu, resourceClaimTemplateName: pair}]
  containers: [{name: main, resources: {claims: [{name: gpu}]}}]
