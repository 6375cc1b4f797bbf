/* Writes the policy's devices into a pod's claims, and takes back those that no pod came to use. */
#ifndef SERVE_EXTENDER_ALLOCATION_H
#define SERVE_EXTENDER_ALLOCATION_H

#include "serve/api/client.h"
#include "serve/books/books.h"

/* The write of one claim. */
struct allocation {
    const char *claim;
    const char *version; /* The write fails if the claim has changed since. */
    char **devices;
    const char *json;
    struct allocation *next;
};

/* One for each of the pod's claims, in `arena`; NULL if a device or a class is not to be found. The
 * pod's demand must be `is_allocatable`. It needs the lock. */
struct allocation *allocations_plan(const struct books *books, const struct live_pod *pod,
                                    const struct mig_decision *decision, struct arena *arena);

/* Write them in order, until one fails or the time is up. The books must hold their devices
 * already, and let go of those that are known not to be written. Call it without the lock. */
bool allocations_write(struct books *books, struct api_client *client,
                       const struct allocation *first, const char *pod_uid, int64_t until_us,
                       struct phrase *problem);

/* Take back those that are due, and those on a node where two claims clash. Call it without the
 * lock. */
void allocations_revoke(struct books *books, struct api_client *client);

/* Touch a claim of each pod that we deferred and that has not come again, so that the scheduler
 * tries it once more. Call it without the lock. */
void allocations_wake_pods(struct books *books, struct api_client *client);

#endif
