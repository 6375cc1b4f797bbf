/* GPU models by name, and those that a scenario defines itself. */
#ifndef TRACES_LOADER_GPU_MODELS_H
#define TRACES_LOADER_GPU_MODELS_H

#include "traces/loader/loader.h"

/* Read the scenario's `gpu_models`, which may be NULL. They take precedence over the catalogue. */
bool models_define(struct loader *loader, const struct value *list, GError **error);

/* NULL if no model is called so. */
const struct mig_model *models_lookup(const struct loader *loader, const char *name);
/* The same, with an error that names the nearest. */
const struct mig_model *models_find(const struct loader *loader, struct field name, GError **error);

/* For node lists, which may give any name: an unknown one becomes a GPU without MIG. */
const struct mig_model *models_find_or_add(struct loader *loader, const char *name);

#endif
