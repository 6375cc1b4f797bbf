/* Where and when a waiting pod or gang will first fit, if running pods end when they are due. */
#ifndef SIM_QUEUE_FIT_FORECAST_H
#define SIM_QUEUE_FIT_FORECAST_H

#include "sim/queue/waiting.h"

struct fit_forecast *fit_forecast_create(struct engine *engine, const struct waiting *waiting);

/* Set the nodes of `places`, which are the line's struct member_place, and return the time. NO_END
 * if no number of finishes would make room. */
int64_t fit_forecast_make(struct fit_forecast *forecast, uint32_t line, GArray *places);

#endif
