/* Pods in the books: those that the watch shows, and those that the scheduler asks about. */
#ifndef SERVE_BOOKS_PODS_H
#define SERVE_BOOKS_PODS_H

#include "serve/books/books.h"

/* In a dump, a claim's template stands in for it under this prefix and its NAMESPACE/NAME. */
#define TEMPLATE_PREFIX "template "

char *object_path(const struct value *object); /* NAMESPACE/NAME. Free it with g_free(). */
char *live_pod_key(const struct value *object);

/* The record of a pod that the scheduler has sent. It is made if there is none. */
struct live_pod *live_pod_of_call(struct books *books, const struct value *object);

/* Take in what the API server says of a pod. NULL if it has finished. */
struct record *live_pod_take(struct books *books, const struct value *object);
void live_pod_remove(struct books *books, struct live_pod *pod);

/* Bring its holding into line with its node and its claims. */
void live_pod_settle(struct books *books, struct live_pod *pod);

/* Book the policy's decision, in place of any earlier one. */
void live_pod_book(struct books *books, struct live_pod *pod, const struct mig_decision *decision);

/* The pod is no longer meant for its booked node. If a binding may have landed there, the room
 * stays taken until the watch shows where the pod is. */
void live_pod_unbook(struct books *books, struct live_pod *pod);

/* Count it on one of several nodes among which the scheduler may choose. */
void live_pod_book_maybe(struct books *books, struct live_pod *pod, const char *node);

bool live_pod_is_booked_elsewhere(const struct live_pod *pod, const char *node);
void live_pod_end_elsewhere(struct books *books, struct live_pod *pod);

/* Undo the handing over of its devices, since its claims did not get them. */
void live_pod_book_again(struct books *books, struct live_pod *pod);

/* `constraints` may be NULL. */
GRefString *live_pod_demand(const struct books *books, const struct live_pod *pod,
                            const char *constraints);

/* Has it claims, and does the watch show all of them allocated? */
bool live_pod_is_allocated(const struct books *books, const struct live_pod *pod);

/* From now on the stock allocator may be at work for it: on `node`, or on any if that is NULL. */
void live_pod_send(struct live_pod *pod, const char *node);

#endif
