/* Kubernetes objects that others refer to by name. They may come in any file and any order, so they
 * are kept until all files have been read. */
#ifndef TRACES_KUBE_OBJECTS_STORE_H
#define TRACES_KUBE_OBJECTS_STORE_H

#include "traces/loader/loader.h"

struct priority_class {
    int32_t value;
    bool never_preempts;
};

#define DEFAULT_PRIORITY_CLASS "(default)" /* Stands for the one with globalDefault. */

/* Items of a list that came straight from the API have their kind only in the list's. */
struct phrase kube_kind(const struct value *object, const struct value *list);
const char *kube_name(const struct value *object); /* Empty if it has none. */
/* The entry's `namespace` stands in for a missing one, like that of `kubectl -n`. */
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
#define WHOLE_OBJECT "Whole "      /* Before a controller's kind: its whole object. */

/* By kube_key(). */
const struct value *kube_find_key(const struct loader *loader, const char *key);
GHashTable *kube_specs(const struct loader *loader); /* All of them by key, to search through. */

/* Keep a spec that is in no file of its own. It must last as the loader does. */
void kube_keep(struct loader *loader, const char *kind, const char *space, const char *name,
               const struct value *spec);

/* The name of the DeviceClass that serves an extended resource, or NULL. */
const char *kube_class_of_resource(const struct loader *loader, const char *resource);

/* NULL if it is neither built in nor kept. */
const struct priority_class *kube_priority_class(const struct loader *loader, const char *name);
void kube_keep_priority_class(struct loader *loader, const char *name, struct priority_class class);

/* A number from 1 for the controller of this key. */
uint32_t kube_owner_number(struct loader *loader, const char *kind, const char *space,
                           const char *name);

/* Say once, for the whole scenario, that something which affects placement is not modelled. */
void kube_warn_unmodelled(struct loader *loader, struct location at, const char *what,
                          const char *consequence);

#endif
