/* A request for parts of GPUs in one scheme's words, and the want that it comes to. */
#ifndef TRACES_PODS_PART_REQUEST_H
#define TRACES_PODS_PART_REQUEST_H

#include "migpolicy/parts.h"
#include "traces/loader.h"
#include "traces/sharing_schemes.h"

/* Start zeroed. */
struct part_request {
    const struct sharing_scheme *scheme; /* NULL while it is empty. */
    int64_t amounts[PART_KEYS];          /* A fraction is in millionths. */
    bool has_count;
};

/* `amount.name` need not be the key's. */
bool part_request_read(struct part_request *request, const struct loader *loader,
                       const struct sharing_scheme *scheme, enum part_key key, struct field amount,
                       GError **error);

/* The same for an amount that has been read already. */
bool part_request_set(struct part_request *request, const struct loader *loader,
                      const struct sharing_scheme *scheme, enum part_key key, int64_t amount,
                      struct location at, GError **error);

/* What a want with details points to. */
struct want_storage {
    struct mig_want_details details;
    struct mig_claim_match match;
};

/* Give the want the details that `storage` holds. */
void want_attach_details(struct mig_want *want, struct want_storage *storage);

/* Its count is 0 if the request is for nothing. */
struct mig_want part_request_want(const struct part_request *request, const struct loader *loader,
                                  struct want_storage *storage);

/* The other way round, for a want with a share that is no claim. The scheme is NULL if the want is
 * a plain share of one GPU. */
struct part_request part_request_of(const struct mig_want *want, const struct loader *loader);

#endif
