/* A small random scenario with all features at once: mixed models, teams under Kueue, gangs,
 * priorities, shared GPUs, anti-affinity, an autoscaled group and faults. */
#ifndef SIM_TESTS_SMALL_MONTH_H
#define SIM_TESTS_SMALL_MONTH_H

#include <glib.h>

#define SMALL_MONTH_GPUS 4 /* On a node, at most. */
#define SMALL_MONTH_QUOTA_NODES 6
#define SMALL_MONTH_FLAVORS 5
#define SMALL_MONTH_RESOURCES 8

/* A Deployment's name begins with one of these, and has no hyphen. Those of the second kind
 * shun each other's replicas too. */
#define ONE_PER_NODE "spread"
#define ONE_PER_ZONE "zonal"

#define OUTSIDE_KUEUE "serving" /* A namespace. */

/* It writes the files that the scenario names. Free the text with g_free(). */
char *small_month(guint32 seed);

#endif
