/* The clock: it takes one run from each event to the next. */
#ifndef SIM_ENGINE_ENGINE_H
#define SIM_ENGINE_ENGINE_H

#include "sim/engine/seams.h"

/* Of `setup`, give `scenario`, `pods`, `submitted`, `seed`, `is_part`, `compiled`, `scheduler` and
 * `policy`, and leave the rest zero. */
struct engine *engine_create(const struct engine *setup);
void engine_destroy(struct engine *engine); /* Accepts NULL. */

/* Add the observers first. Agents add their own figures to `result`. */
bool engine_run(struct engine *engine, struct run_result *result, GError **error);

typedef struct engine Engine;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Engine, engine_destroy)

#endif
