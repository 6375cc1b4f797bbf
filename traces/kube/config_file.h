/* A program's configuration, given inline, as a file, or as a file with its ConfigMap. */
#ifndef TRACES_KUBE_CONFIG_FILE_H
#define TRACES_KUBE_CONFIG_FILE_H

#include "traces/loader.h"

/* `value` is the config, a path, or {file: PATH, key: NAME} to pick one of a ConfigMap's entries.
 * Otherwise the entry is the only one whose text holds `mark`. */
const struct value *config_file_read(struct loader *loader, const struct value *value,
                                     const char *mark, GError **error);

#endif
