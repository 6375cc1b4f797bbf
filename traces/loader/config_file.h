/* A program's configuration: inline, as a file, in a ConfigMap, or in a Helm chart's values. */
#ifndef TRACES_LOADER_CONFIG_FILE_H
#define TRACES_LOADER_CONFIG_FILE_H

#include "traces/loader/loader.h"

struct config_kind {
    const char *mark;    /* Its `kind`, or else a word that only such a config has. */
    const char *pattern; /* Matches the ConfigMap entries that hold one; NULL for the mark. */
    const char *const *in_helm; /* Paths of the maps that hold it in Helm values; may be NULL. */
};

struct config_source {
    struct value *configs; /* A list. Those of a ConfigMap or chart are named, and may be text. */
    const struct value *values; /* A chart's, or the spec of a ClusterPolicy; NULL without. */
};

/* `value` is the config, a path, or {file: PATH}. */
bool config_file_list(struct loader *loader, const struct value *value,
                      const struct config_kind *kind, struct config_source *out, GError **error);

/* The config called `name`, or if that is NULL the only one. */
const struct value *config_file_pick(struct loader *loader, const struct config_source *source,
                                     const struct value *value, const struct config_kind *kind,
                                     const char *name, GError **error);

/* List and pick in one call. {file: PATH, key: NAME} picks one of a ConfigMap's entries; without
 * `key` it is the only entry whose text holds `mark`. */
const struct value *config_file_read(struct loader *loader, const struct value *value,
                                     const char *mark, GError **error);

#endif
