/* A cluster's status, for a terminal. */
#ifndef CLI_TERMINAL_STATUS_TEXT_H
#define CLI_TERMINAL_STATUS_TEXT_H

#include "sim/status/status.h"

/* Long lists are cut short, unless `in_full`. */
void print_status(const struct status *status, bool in_full);

#endif
