#include "bench/measure/program.h"

#include <stdio.h>
#include <stdlib.h>

void stop_on(const GError *error)
{
    if (error) {
        (void)fprintf(stderr, "error: %s\n", error->message);
        exit(2);
    }
}

bool print_target(const char *what, bool met)
{
    printf("%-6s %s\n", met ? "met" : "MISSED", what);
    return met;
}

void run_in_parallel(size_t count, work_f *work, void *data)
{
    g_autoptr(GError) error = NULL;

    workers_for(&(struct workers){(gint)g_get_num_processors() - 1}, count, work, data, &error);
    stop_on(error);
}
