/* pai_job_table of Alibaba's 2020 trace, which alone says when and by whom a job was submitted. */
#ifndef TRACES_PODS_PAI_JOBS_H
#define TRACES_PODS_PAI_JOBS_H

#include "traces/loader.h"

#define PAI_STATUS "(terminated|failed|running|waiting|ready|interrupted|cancelled)"

struct pai_job {
    int64_t submitted_ms; /* Or NOT_RECORDED. */
    const char *user;
    char text[]; /* Its name, and then its user. */
};

/* A table from a job's name to its struct pai_job. */
GHashTable *pai_jobs_read(struct loader *loader, const struct value *path, GError **error);

#endif
