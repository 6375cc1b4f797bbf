/* Users' own measurements of a kind of pod: the key `speeds`. */
#ifndef TRACES_SPEED_TABLE_H
#define TRACES_SPEED_TABLE_H

#include "traces/loader/loader.h"

/* From a map of models to a speed or to speeds by profile, or from the CSV file that it names. */
bool speed_table_read(struct loader *loader, const struct value *value,
                      const struct speed_table **out, GError **error);

#endif
