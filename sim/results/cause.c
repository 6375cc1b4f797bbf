#include "sim/results/cause.h"

const char *const cause_names[CAUSES] = {
    [CAUSE_GATED] = "gated",           [CAUSE_QUOTA] = "quota",
    [CAUSE_NODE_FAULT] = "node_fault", [CAUSE_RECONFIGURATION] = "reconfiguration",
    [CAUSE_STARTUP] = "startup",       [CAUSE_QUEUE] = "queue",
    [CAUSE_POLICY] = "policy",         [CAUSE_CPU_MEMORY] = "cpu_memory",
    [CAUSE_GEOMETRY] = "geometry",     [CAUSE_FRAGMENTATION] = "fragmentation",
    [CAUSE_LAYOUT] = "layout",         [CAUSE_CONSTRAINTS] = "constraints",
    [CAUSE_CAPACITY] = "capacity",
};

const char *const cause_meanings[CAUSES] = {
    [CAUSE_GATED] = "a scheduling gate, or a volume claim that cannot bind, holds it",
    [CAUSE_QUOTA] = "its workload is not admitted for lack of quota",
    [CAUSE_NODE_FAULT] = "a node or GPU is out of service, or a plugin hangs",
    [CAUSE_RECONFIGURATION] = "a GPU is being reconfigured",
    [CAUSE_STARTUP] = "the pod, or a new node's driver, is starting",
    [CAUSE_QUEUE] = "the queue's order, or the rest of its gang, holds it back",
    [CAUSE_POLICY] = "it fits, but the policy declines",
    [CAUSE_CPU_MEMORY] = "a node has its devices, but not the CPU, memory or pod slot",
    [CAUSE_GEOMETRY] = "a GPU has enough free slices, but no legal start",
    [CAUSE_FRAGMENTATION] = "enough is free in all, but split across GPUs or nodes",
    [CAUSE_LAYOUT] = "enough is free, but as other fixed profiles",
    [CAUSE_CONSTRAINTS] = "it would fit on a node that it may not use",
    [CAUSE_CAPACITY] = "too little is free",
};
