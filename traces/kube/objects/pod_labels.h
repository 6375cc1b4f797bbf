/* The labels of pods. They are kept apart from shapes, since many labels are unique to one pod or
 * Job, and would give each a shape of its own. What selects pods by label runs when all files have
 * been read, and puts only its outcome into the shapes. */
#ifndef TRACES_KUBE_OBJECTS_POD_LABELS_H
#define TRACES_KUBE_OBJECTS_POD_LABELS_H

#include "traces/loader/loader.h"

/* Pods that follow each other in a list, and have the same labels. */
struct labelled_pods {
    GArray *list;
    guint first;
    guint count;
    const char *labels; /* Empty if they have none. */
};

/* A map of labels as one text, which lasts as the loader does; NULL if it is empty. Equal maps in
 * equal order give the same pointer. */
const char *pod_labels_intern(struct loader *loader, const struct value *map);

/* The pods of the list from `first` to its present end have these labels. */
void pod_labels_note(struct loader *loader, GArray *list, guint first, const char *labels);

/* Of struct labelled_pods. It holds until a list of pods is sorted, cut or replaced. */
const GArray *pod_labels_noted(const struct loader *loader);

/* As kube-scheduler matches: an empty selector matches nothing. */
bool pod_labels_match(const struct loader *loader, const char *labels,
                      const struct mig_term *selector);

/* Warn if the scenario has a `team_label` that none of these pods has. */
void pod_labels_check_team(struct loader *loader);

#endif
