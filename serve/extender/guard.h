/* Which of the nodes on offer the stock scheduler may have for a pod that we leave to it. It is
 * kept from a node where it may have lost track of a pod or of an allocation, unless the books show
 * that no harm can come. */
#ifndef SERVE_EXTENDER_GUARD_H
#define SERVE_EXTENDER_GUARD_H

#include "serve/books/books.h"
#include "serve/extender/call.h"

#define UNSEEN_ALLOCATION                                                                          \
    "the scheduler may not have seen the devices that another pod just got there"

struct offer {
    struct books *books;
    const struct call *call;
    struct live_pod *pod;
    const struct pod_demand *demand; /* NULL if it is not known. */
    int64_t now_us;
    bool *kept; /* By node of the call. */
};

/* Fill in `kept`, and count the pod on each unsettled node that is. Returns why the pod must wait
 * if no node is left, and otherwise NULL. It needs the lock. */
const char *guard_nodes(const struct offer *offer);

#endif
