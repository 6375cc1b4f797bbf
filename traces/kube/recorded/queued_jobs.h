/* The jobs that a dump shows in Kueue's hands, whether by their Workload, by their own object with
 * its queue label, or by both. */
#ifndef TRACES_KUBE_RECORDED_QUEUED_JOBS_H
#define TRACES_KUBE_RECORDED_QUEUED_JOBS_H

#include "traces/kube/manifests/owners.h"

struct queued_job {
    const struct workload_file *file; /* That has its Workload, or else its own object. */
    const struct value *workload;     /* These two may each be NULL. */
    struct manifest *manifest;
    bool is_deleted;
    const char *space;

    /* The rest is set by queued_jobs_link(). */
    const char *name;           /* Of its own object, if it has one. */
    const char *group;          /* For a shape's `workload`. */
    struct queued_job *earlier; /* Whose own object had the same name; or NULL. */
    const char *queue;
    const char *workload_class;
    struct recorded_times times; /* It is scheduled when it is admitted. */
    bool awaits_checks;          /* It has its quota, but admission checks hold it. */
    struct recorded_workload *state;
    GPtrArray *pods; /* Of struct queued_pod. */
};

/* Is it a Workload of Kueue's, or a live object that Kueue keeps suspended? */
bool is_kueue_workload(const char *kind, const char *version);
bool is_suspended_in_queue(const struct value *object);

/* False if it is only a later state of one that was kept before. */
bool queued_jobs_keep(struct loader *loader, const struct workload_file *file,
                      const struct value *workload, bool deleted);

/* Once owners_link() has run. */
bool queued_jobs_link(struct loader *loader, GError **error);

const GPtrArray *queued_jobs(const struct loader *loader);  /* The oldest first. */
int64_t queued_jobs_latest_ms(const struct loader *loader); /* Of all their times. */

/* Each may return NULL. The key is one of owner_keys(). */
struct queued_job *queued_job_named(const struct loader *loader, const char *space,
                                    const char *workload);
struct queued_job *queued_job_of_owner(const struct loader *loader, const char *key);
struct queued_job *queued_job_of_pod(const struct loader *loader, const char *space,
                                     const char *pod);

#endif
