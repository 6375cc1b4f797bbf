/* The texts of charts/NAME.gp and pages/head.html, which the build puts into the program. */
#ifndef PLOTS_EMBEDDED_H
#define PLOTS_EMBEDDED_H

extern const char embedded_head_html[];
extern const char embedded_common_gp[];
extern const char embedded_bars_gp[];
extern const char embedded_lines_gp[];
extern const char embedded_slices_gp[];

#endif
