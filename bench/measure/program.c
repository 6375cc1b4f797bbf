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

bool print_target(bool met, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *what = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    printf("%-6s %s\n", met ? "met" : "MISSED", what);
    return met;
}

void run_in_parallel(size_t count, work_f *work, void *data)
{
    g_autoptr(GError) error = NULL;

    workers_for(&(struct workers){(gint)g_get_num_processors() - 1}, count, work, data, &error);
    stop_on(error);
}
