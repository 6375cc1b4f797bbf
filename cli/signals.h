/* Ctrl-C and its like end the program at once, but leave no unfinished file behind. */
#ifndef CLI_SIGNALS_H
#define CLI_SIGNALS_H

#include <stdbool.h>

void signals_set_up(void);

/* The file is removed if a signal ends the program and it is still there. Main thread only. */
void signals_remove_on_exit(const char *path);

/* Hold those signals back for a step that must not be cut in two, and then let them through. */
void signals_hold(bool held);

#endif
