#ifndef SERVE_MODEL_LOCKING_H
#define SERVE_MODEL_LOCKING_H

#include <glib.h>

/* Hold a mutex until the block ends. */
#define LOCK_IN_SCOPE(mutex)                                                                       \
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(mutex)

#endif
