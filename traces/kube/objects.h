/* Kubernetes objects that others refer to by name. They may come in any file and any order, so they
 * are kept until all files have been read. */
#ifndef TRACES_KUBE_OBJECTS_H
#define TRACES_KUBE_OBJECTS_H

#include "traces/loader.h"

struct priority_class {
    int32_t value;
    bool never_preempts;
};

struct kube_objects {
    GHashTable *
        specs; /* From kube_key() to a copy of the object's spec, with a claim's `results` added. */
    GHashTable *priorities; /* From a PriorityClass's name to its struct priority_class. */
    GHashTable *extended;   /* From a resource to the name of the DeviceClass that serves it. */
    GHashTable *owners;     /* From an owner's key to its number. */
    GHashTable *unmodelled; /* The fields that have had their warning. */
    GHashTable *layouts;    /* From a node's GPU labels and counts to the layout inferred. */
    GPtrArray *slices;      /* Of struct resource_slice, in the order read. */
    GPtrArray *device_sets; /* Of struct device_set. */
    GHashTable *pod_groups; /* From a gang's name to its struct pod_group. */
    GPtrArray *files;       /* Of struct workload_file, until their pods are made. */
    GHashTable *
        devices; /* What kube/slices.c keeps once: descriptions of devices, their sets and names. */
    GHashTable *kinds;         /* From a kind and group to its entry in the table of kinds. */
    GPtrArray *labelled_kinds; /* The entries that have a `label`. */
    GPtrArray *manifests;      /* Of struct manifest, in the order read. */
    GHashTable *manifests_by_key;
    GHashTable *recorded; /* From the key of a recorded pod, or of its owner, to the pod's file. */
    GHashTable *gangs;    /* From the name of an operator's gang to its struct manifest. */
    GHashTable *recorded_classes; /* The priority classes that Prometheus has named. */
    struct node_room *room;       /* NULL until a recorded pod needs it. */
    GDestroyNotify destroy_room;
    const struct value *cluster_entry; /* The last of which `is_also_workload` was asked. */
    bool is_also_workload;
    bool toleration_seen; /* See admission_observe(). */
    bool toleration_lacking;
};

#define DEFAULT_PRIORITY_CLASS "(default)" /* Stands for the one with globalDefault. */

struct kube_objects *kube_objects_create(void);
void kube_objects_destroy(struct kube_objects *objects);

/* Items of a list that came straight from the API have their kind only in the list's. */
struct phrase kube_kind(const struct value *object, const struct value *list);
const char *kube_name(const struct value *object); /* Empty if it has none. */
const char *kube_namespace(const struct value *object);
/* The same, but the entry's `namespace` stands in for a missing one, like that of `kubectl -n`. */
const char *kube_namespace_in(const struct loader *loader, const struct value *object);
char *kube_key(const char *kind, const char *space, const char *name); /* Free it with g_free(). */

/* Is the file that is being read listed under this key of the scenario? */
bool kube_file_is_under(const struct loader *loader, const char *key);

/* Keep an object that makes no pods, but that others refer to; `*kept` says if it was one. */
bool kube_objects_keep(struct loader *loader, const char *kind, const struct value *object,
                       bool *kept, GError **error);

/* The spec of an object that was kept, or NULL. The namespace of a cluster's object is ignored. */
const struct value *kube_find(const struct loader *loader, const char *kind, const char *space,
                              const char *name);
#define ALL_OF_A_KIND "*"          /* As the name: a list of the specs of a namespace. */
#define AUTOSCALER "Autoscaler"    /* As the kind: the spec of what scales the object KIND/NAME. */
#define TEMPLATE_OF "Template of " /* Before a controller's kind: its pod template. */

/* A number from 1 for the controller of this key. */
uint32_t kube_owner_number(struct loader *loader, const char *kind, const char *space,
                           const char *name);

/* Say once, for the whole scenario, that something which affects placement is not modelled. */
void kube_warn_unmodelled(struct loader *loader, struct location at, const char *what,
                          const char *consequence);

/* A map's timestamp in milliseconds since 1970; `*out` stays as it is if there is none. */
bool kube_get_time(const struct value *map, const char *key, int64_t *out, GError **error);

#endif
