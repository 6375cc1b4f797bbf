#include "plots/charts/gnuplot.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <string.h>
#include <unistd.h>

#include "traces/input/message.h"

/* A browser would blur the cells of a map of slices. */
#define CRISP_END "<style>image{image-rendering:pixelated}</style></svg>\n"

/* An open file without a name, of which nothing is left however the program ends; or -1. */
static int store_script(const char *script, GError **error)
{
    g_autofree char *path = NULL;
    int descriptor = g_file_open_tmp("migsim-XXXXXX.gp", &path, error);

    if (descriptor < 0)
        return -1;
    g_unlink(path);
    errno = ENOSPC; /* What a short write means. */
    if (pwrite(descriptor, script, strlen(script), 0) == (ssize_t)strlen(script))
        return descriptor;
    input_set_error(error, (struct location){0}, "cannot write %s: %s", path, g_strerror(errno));
    g_close(descriptor, NULL);
    return -1;
}

static void read_from(void *descriptor)
{
    dup2(*(const int *)descriptor, STDIN_FILENO);
}

char *gnuplot_draw(const char *script, GError **error)
{
    g_autofree char *program = g_find_program_in_path("gnuplot");
    g_autofree char *svg = NULL;
    g_autofree char *complaint = NULL;
    int descriptor = program ? store_script(script, error) : -1;
    int status = 0;

    if (!program)
        input_set_error(error, (struct location){0},
                        "gnuplot is not on PATH. Install it (apt install gnuplot-nox) and run the "
                        "command again");
    if (descriptor < 0)
        return NULL;

    bool ran = g_spawn_sync(NULL, (char *[]){program, "--default-settings", NULL}, NULL,
                            G_SPAWN_CHILD_INHERITS_STDIN, read_from, &descriptor, &svg, &complaint,
                            &status, error);
    char *end = ran && status == 0 ? g_strrstr(svg, "</svg>") : NULL;

    g_close(descriptor, NULL);
    if (ran && !end)
        input_set_error(
            error, (struct location){0}, "gnuplot, of which 5.4 or later is needed, failed: %s",
            SHOWN(g_strstrip(strrchr(complaint, '^') ? strrchr(complaint, '^') + 1 : complaint)));
    if (!end)
        return NULL;
    *end = '\0';
    return g_strconcat(svg, CRISP_END, NULL);
}
