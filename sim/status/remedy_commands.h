/* The kubectl commands that carry out a plan. migsim only prints them. */
#ifndef SIM_STATUS_REMEDY_COMMANDS_H
#define SIM_STATUS_REMEDY_COMMANDS_H

#include "sim/status/remedy.h"

/* Lines for a POSIX shell, in an array that owns them. */
GPtrArray *remedy_commands(const struct status *status, const struct move_plan *plan);

/* Have the commands name this context and this file. Either may be NULL. */
void remedy_commands_address(struct status *status, const char *context, const char *kubeconfig);

#endif
