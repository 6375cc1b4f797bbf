# Four equal teams in one cohort under fair sharing, with quotas in memory slices.
apiVersion: config.kueue.x-k8s.io/v1beta2
kind: Configuration
fairSharing: {preemptionStrategies: [LessThanOrEqualToFinalShare, LessThanInitialShare]}
resources:
  excludeResourcePrefixes: [cpu]
  transformations:
    - {input: nvidia.com/mig-1g.10gb, strategy: Replace, outputs: {example.com/slices: 1}}
    - {input: nvidia.com/mig-3g.40gb, strategy: Replace, outputs: {example.com/slices: 4}}
    - {input: nvidia.com/mig-7g.80gb, strategy: Replace, outputs: {example.com/slices: 8}}
---
{apiVersion: kueue.x-k8s.io/v1beta2, kind: ResourceFlavor, metadata: {name: h100}}
---
{apiVersion: kueue.x-k8s.io/v1beta2, kind: LocalQueue, metadata: {name: default, namespace: a}, spec: {clusterQueue: a}}
---
{apiVersion: kueue.x-k8s.io/v1beta2, kind: ClusterQueue, metadata: {name: a}, spec: {cohortName: all, namespaceSelector: {},
 resourceGroups: [{coveredResources: [example.com/slices], flavors: [{name: h100, resources: [{name: example.com/slices, nominalQuota: 512}]}]}]}}
---
{apiVersion: kueue.x-k8s.io/v1beta2, kind: LocalQueue, metadata: {name: default, namespace: b}, spec: {clusterQueue: b}}
---
{apiVersion: kueue.x-k8s.io/v1beta2, kind: ClusterQueue, metadata: {name: b}, spec: {cohortName: all, namespaceSelector: {},
 resourceGroups: [{coveredResources: [example.com/slices], flavors: [{name: h100, resources: [{name: example.com/slices, nominalQuota: 512}]}]}]}}
---
{apiVersion: kueue.x-k8s.io/v1beta2, kind: LocalQueue, metadata: {name: default, namespace: c}, spec: {clusterQueue: c}}
---
{apiVersion: kueue.x-k8s.io/v1beta2, kind: ClusterQueue, metadata: {name: c}, spec: {cohortName: all, namespaceSelector: {},
 resourceGroups: [{coveredResources: [example.com/slices], flavors: [{name: h100, resources: [{name: example.com/slices, nominalQuota: 512}]}]}]}}
---
{apiVersion: kueue.x-k8s.io/v1beta2, kind: LocalQueue, metadata: {name: default, namespace: d}, spec: {clusterQueue: d}}
---
{apiVersion: kueue.x-k8s.io/v1beta2, kind: ClusterQueue, metadata: {name: d}, spec: {cohortName: all, namespaceSelector: {},
 resourceGroups: [{coveredResources: [example.com/slices], flavors: [{name: h100, resources: [{name: example.com/slices, nominalQuota: 512}]}]}]}}
