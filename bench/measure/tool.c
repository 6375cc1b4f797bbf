#include "bench/measure/tool.h"

#include <stdio.h>
#include <stdlib.h>

void stop_on(const GError *error)
{
    if (error) {
        (void)fprintf(stderr, "error: %s\n", error->message);
        exit(2);
    }
}

bool report(const char *what, bool met)
{
    printf("%-6s %s\n", met ? "met" : "MISSED", what);
    return met;
}

void for_each_in_parallel(void *items, size_t count, size_t size, GFunc work)
{
    GThreadPool *pool = g_thread_pool_new(work, NULL, (gint)g_get_num_processors(), true, NULL);

    for (size_t i = 0; i < count; i++)
        g_thread_pool_push(pool, (char *)items + i * size, NULL);
    g_thread_pool_free(pool, false, true);
}
