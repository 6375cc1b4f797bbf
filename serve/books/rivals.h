/* Keeps us and the stock allocator from giving away one device at the same time. Kubernetes checks
 * neither's write, and each learns of the other's only through a watch. So we do not write on a
 * node where the stock allocator may be at work, and we do not send it to a node where it may not
 * have seen an allocation: one of ours, or one of its own whose reply was lost. */
#ifndef SERVE_BOOKS_RIVALS_H
#define SERVE_BOOKS_RIVALS_H

#include "serve/books/books.h"

/* A pod of a scheduler that never calls us, which may be given GPUs at any time; or NULL. */
const struct live_pod *rival_of_other_scheduler(struct books *books);

/* A pod other than `own` that the stock allocator may be serving on the node now; or NULL. */
const struct live_pod *rival_on_node(struct books *books, const struct live_pod *own,
                                     const char *node);

/* The set of the nodes with an allocation that the scheduler may not have seen, other than one for
 * `own`. Its texts last while the lock is held. */
GHashTable *nodes_with_unseen_allocations(const struct books *books, const struct live_pod *own);

/* The scheduler may have written an allocation for the pod without learning that it has. */
void rivals_suspect_lost_reply(struct live_pod *pod);
void rivals_suspect_lost_replies(struct books *books); /* For each pod that is not bound. */

/* Any pod that waits may have been scheduled without us, as before our start. */
void rivals_suspect_all(struct books *books);

/* If we have not run for a while, the scheduler has given up on its calls and gone on alone. */
void rivals_note_stall(struct books *books);

#endif
