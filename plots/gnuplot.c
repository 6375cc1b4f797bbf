#include "plots/gnuplot.h"

#include <glib/gstdio.h>
#include <string.h>

#include "traces/input/message.h"

/* A browser would blur the cells of a map of slices. */
#define CRISP_END "<style>image{image-rendering:pixelated}</style></svg>\n"

char *gnuplot_draw(const char *script, GError **error)
{
    g_autofree char *program = g_find_program_in_path("gnuplot");
    g_autofree char *path = NULL;
    g_autofree char *svg = NULL;
    g_autofree char *complaint = NULL;
    int descriptor = program ? g_file_open_tmp("migsim-XXXXXX.gp", &path, error) : -1;
    int status = 0;

    if (!program)
        input_set_error(error, (struct location){0},
                        "gnuplot is not on PATH. Install it (apt install gnuplot-nox) and run the "
                        "command again");
    if (descriptor < 0)
        return NULL;
    g_close(descriptor, NULL);

    bool ran = g_file_set_contents_full(path, script, -1, G_FILE_SET_CONTENTS_NONE, 0600, error) &&
               g_spawn_sync(NULL, (char *[]){program, "--default-settings", path, NULL}, NULL,
                            G_SPAWN_DEFAULT, NULL, NULL, &svg, &complaint, &status, error);
    char *end = ran && status == 0 ? g_strrstr(svg, "</svg>") : NULL;

    g_unlink(path);
    if (ran && !end)
        input_set_error(
            error, (struct location){0}, "gnuplot, of which 5.4 or later is needed, failed: %s",
            SHOWN(g_strstrip(strrchr(complaint, '^') ? strrchr(complaint, '^') + 1 : complaint)));
    if (!end)
        return NULL;
    *end = '\0';
    return g_strconcat(svg, CRISP_END, NULL);
}
