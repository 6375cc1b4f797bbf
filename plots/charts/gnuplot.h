/* Runs the gnuplot on PATH. */
#ifndef PLOTS_CHARTS_GNUPLOT_H
#define PLOTS_CHARTS_GNUPLOT_H

#include <glib.h>

/* The SVG that a script draws. Free it with g_free(). */
char *gnuplot_draw(const char *script, GError **error);

#endif
