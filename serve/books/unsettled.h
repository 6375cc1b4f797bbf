/* The nodes on which the scheduler may have lost track of a pod. When the reply to a binding is
 * lost, it forgets the pod, and offers its room again until its own watch catches up. Nothing tells
 * us of that in time, so a node is unsettled for a while after any pod has gone there.
 *
 * Each node that we send a pod to is also noted as an empty file, so that a server that restarts
 * while the API server is away knows them before it knows the cluster. */
#ifndef SERVE_BOOKS_UNSETTLED_H
#define SERVE_BOOKS_UNSETTLED_H

#include "serve/model/settings.h"

/* Kubernetes' watches pause for up to a minute before they try again, and again before they list.
 */
#define UNSETTLED_US (120 * G_TIME_SPAN_SECOND)

struct unsettled *unsettled_create(const struct serve_settings *settings);
void unsettled_destroy(struct unsettled *nodes);

/* Read the notes of earlier servers of this cluster, and keep notes from now on. */
void unsettled_open_notes(struct unsettled *nodes, const char *api_url);

/* A pod is seen bound there. */
void unsettled_add(struct unsettled *nodes, const char *node);

/* We are about to give a pod that node, or devices on it. */
void unsettled_note(struct unsettled *nodes, const char *node);

bool unsettled_has(const struct unsettled *nodes, const char *node);
bool unsettled_has_inherited(const struct unsettled *nodes, const char *node);

/* Forget the nodes that have settled, and remove their notes. */
void unsettled_prune(struct unsettled *nodes);

#endif
