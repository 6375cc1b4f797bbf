/* Pods and branches of lines by their place in the queue, as a binary heap in an array. */
#ifndef SIM_QUEUE_TURNS_H
#define SIM_QUEUE_TURNS_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct turn {
    uint64_t order;
    uint32_t line;   /* Of the pod, or any in the branch's tree. */
    uint32_t branch; /* 0 for a pod. */
    uint32_t pod;
};

void turns_add(GArray *turns, struct turn turn);
bool turns_take(GArray *turns, struct turn *first); /* False if there is none. */

#endif
