/* Ctrl-C and its like end the program at once, and so does a lack of memory, with status 2. Neither
 * leaves an unfinished file behind. */
#ifndef CLI_SIGNALS_H
#define CLI_SIGNALS_H

#include <stdbool.h>

void signals_set_up(void);

/* The file is removed if the program ends so, and it is still there. It keeps `path`, which
 * may still be filled in, so that no memory is needed once the file exists. Main thread only. */
void signals_remove_on_exit(char *path);

/* Hold those signals back for a step that must not be cut in two, and then let them through. */
void signals_hold(bool held);

#endif
