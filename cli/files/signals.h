/* Ctrl-C and its like end the program at once, and so does a lack of memory, with status 2. Neither
 * leaves an unfinished file behind. */
#ifndef CLI_FILES_SIGNALS_H
#define CLI_FILES_SIGNALS_H

#include <stdbool.h>

#define EXIT_UNMET 1
#define EXIT_BAD_INPUT 2

void signals_set_up(void);

/* Remove this file if the program ends in one of those ways. Takes over `path`. Call it before
 * mkstemp() fills the name in, so that no memory is needed once the file exists. Call it on the
 * main thread only. */
void signals_remove_on_exit(char *path);

/* Hold those signals back for a step that must not be cut in two, and then let them through. */
void signals_hold(bool held);

#endif
