/* The ends of recent rows, letter for letter, each with a number that their reader keeps. */
#ifndef TRACES_INPUT_ROW_TAILS_H
#define TRACES_INPUT_ROW_TAILS_H

#include <stddef.h>
#include <stdint.h>

struct row_tails *row_tails_create(void); /* Free it with g_free(). */

/* The number of this text, which is 0 until it is set, and again once another text has taken its
 * place. NULL if the text is too long. Up to 8 bytes past its end are read. */
uint32_t *row_tails_find(struct row_tails *tails, const char *text, size_t length);

#endif
