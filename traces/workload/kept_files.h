/* What the workload's files came to when a scenario was loaded. A plan loads the scenario again for
 * each trial, and takes them from here in place of parsing them.
 *
 * That is exact because the reader of a table sees only which kinds of node there are, not how
 * many. All that follows the parsing, such as growth and the splitting of jobs, is done anew.
 * Nothing is used again if any file is a pipe, holds Kubernetes objects, or names the nodes of a
 * group. */
#ifndef TRACES_WORKLOAD_KEPT_FILES_H
#define TRACES_WORKLOAD_KEPT_FILES_H

#include "traces/history/trace.h"

/* Have the files that this loader is going to read kept. */
void kept_files_begin(struct loader *loader);

/* Have it use those that `earlier` has kept, if its nodes are of the same kinds. The caller knows
 * that the scenarios differ in nothing else that a reader looks at. `earlier` must outlive it. */
void kept_files_inherit(struct loader *loader, const struct loader *earlier);

/* Call this in place of reading the file of the workload's entry at `position`. `trace` has its
 * loader and an empty list of pods. False if the file has to be read. */
bool kept_files_restore(struct trace *trace, unsigned position);

/* After it has been read, and again when its pods are cut to the start of the recording. */
void kept_files_note_read(const struct trace *trace, unsigned position);
void kept_files_note_pods(const struct trace *trace, unsigned position);

#endif
