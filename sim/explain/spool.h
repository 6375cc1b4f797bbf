/* Bytes that are put aside, to be read back later. All but the latest are in a temporary file,
 * which has no name and so cannot be left behind. If there is no room for that, they stay in
 * memory. */
#ifndef SIM_EXPLAIN_SPOOL_H
#define SIM_EXPLAIN_SPOOL_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct spool *spool_create(void);
void spool_destroy(struct spool *spool); /* Accepts NULL. */

void spool_append(struct spool *spool, const void *data, size_t size);
uint64_t spool_size(const struct spool *spool);
bool spool_read(const struct spool *spool, uint64_t offset, void *out, size_t size, GError **error);

typedef struct spool Spool;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Spool, spool_destroy)

#endif
