/* When a recording began, judged by its pods. Of the time before, it has only those that lived on.
 */
#ifndef TRACES_HISTORY_RECORDING_START_H
#define TRACES_HISTORY_RECORDING_START_H

#include "traces/model/pod.h"

/* Both sort the pods, whose arrivals count from 1970. */

/* Where their steady arrivals begin, or 0 if they are too few to tell. */
int64_t recording_start_estimate(GArray *pods);

/* Refuse a history that old pods stretch, and suggest that start. */
bool recording_check_stretch(GArray *pods, struct location at, GError **error);

#endif
