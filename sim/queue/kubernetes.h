#ifndef SIM_QUEUE_KUBERNETES_H
#define SIM_QUEUE_KUBERNETES_H

#include "sim/queue/waiting.h"

/* The lines of a `queue_kubernetes`, for a queue that builds on it and orders them otherwise. */
struct waiting *kubernetes_queue_lines(void *queue);

#endif
