/* Decides what to answer the scheduler, and books it. */
#ifndef SERVE_EXTENDER_VERDICT_H
#define SERVE_EXTENDER_VERDICT_H

#include "serve/extender/hearing.h"

/* Any thread may call it, without the lock of the books. The verdict points into `arena`. */
struct verdict verdict_reach(struct extender *extender, const struct call *call,
                             struct arena *arena);

#endif
