/* Lists a live cluster's objects with `kubectl get`, and asks it nothing else. */
#ifndef CLI_FILES_KUBECTL_H
#define CLI_FILES_KUBECTL_H

#include "cli/files/input_copies.h"

/* Each may be NULL. */
struct kubectl_options {
    char *context;
    char *kubeconfig;
};

/* Returns the names of the copies, to free with g_strfreev(). What could not be listed, and what
 * may be wrong for that, is added to `warnings`. */
char **kubectl_list(const struct kubectl_options *options, struct input_copies *copies,
                    GPtrArray *warnings, GError **error);

/* Are the claims and their templates among those copies? */
bool kubectl_listed_claims(char *const *names);

#endif
