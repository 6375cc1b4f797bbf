/* The labels of pods. They are kept apart from shapes, since many labels are unique to one pod or
 * Job, and would give each a shape of its own. What selects pods by label runs when all files have
 * been read, and puts only its outcome into the shapes. */
#ifndef TRACES_KUBE_OBJECTS_POD_LABELS_H
#define TRACES_KUBE_OBJECTS_POD_LABELS_H

#include "traces/loader/loader.h"

enum label_ending {
    ENDS_THERE,
    ENDS_WITH_RUN,    /* The "-MINUTE" in the name of a CronJob's pod. */
    ENDS_WITH_GROUP,  /* The pod's serial number, divided by `group`. */
    ENDS_WITH_MEMBER, /* What that division leaves, plus one. */
};

/* A label that differs among the pods of one template. Its value is `text` and an ending. */
struct varying_label {
    const char *key;
    const char *text;
    enum label_ending ending;
    uint32_t group;
};

/* What selectors see of a pod, and its own. All of it lasts as the loader does. */
struct pod_traits {
    const char *labels;
    const struct varying_label *varying;
    uint32_t varying_count;
    bool terminating;
    const struct mig_peer_spec *rules; /* See kube/peers/rules.h. */
};

/* Pods that follow each other in a list, and have the same traits. */
struct labelled_pods {
    GArray *list;
    guint first;
    guint count;
    struct pod_traits traits; /* Its `labels` are empty if they have none. */
};

/* A map of labels as one text, which lasts as the loader does; NULL if it is empty. Equal maps in
 * equal order give the same pointer. */
const char *pod_labels_intern(struct loader *loader, const struct value *map);

/* The pods of the list from `first` to its present end have these traits. */
void pod_labels_note(struct loader *loader, GArray *list, guint first, struct pod_traits traits);

/* Of struct labelled_pods. It holds until a list of pods is sorted, cut or replaced. */
const GArray *pod_labels_noted(const struct loader *loader);

/* As kube-scheduler matches: an empty selector matches nothing. */
bool pod_labels_match(const struct loader *loader, const char *labels,
                      const struct mig_term *selector);

/* Of struct mig_label: those of the pod's labels whose keys are in the set. The array holds until
 * the next call of this or of pod_labels_match(), and points into `scratch`. */
const GArray *pod_labels_among(const struct loader *loader, const struct pod_traits *traits,
                               const struct pod *pod, GHashTable *keys, struct arena *scratch);

/* Can those differ from one pod with these traits to the next? */
bool pod_labels_vary(const struct pod_traits *traits, GHashTable *keys);

/* Warn if the scenario has a `team_label` that none of these pods has. */
void pod_labels_check_team(struct loader *loader);

#endif
