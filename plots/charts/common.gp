# Comes before each chart's script, and after the variables that chart_script.c sets:
#   height, key_height, key_rows, x_title, y_title, x_scale, y_scale, series, and the arrays names, colours and labels.
set encoding utf8
set terminal svg size 540,height dynamic noenhanced font "sans-serif,15" background "white"
set border 3 linecolor rgb "#8a94a3"
set tics nomirror out scale 0.5 textcolor rgb "#1c2430"
set style line 99 linecolor rgb "#e6e9ee" linewidth 1 dashtype solid
set key at screen 0.02, screen 0.995 top left vertical maxrows key_rows Left reverse samplen 2
set tmargin at screen 1 - (key_height + 14.) / height
set pointintervalbox 0.001 # Or an error bar blanks out its point; gnuplot 5.4 takes 0 for 1.
set xlabel x_title
set ylabel y_title

# Waits span many orders of magnitude, and are often zero.
scaled(scale, value) = scale eq "wait" ? log10(1 + (value > 0 ? value : 0)) : \
                       scale eq "share" || scale eq "rare" ? 100 * value : \
                       value / (scale eq "minutes" ? 60. : scale eq "hours" ? 3600. : scale eq "days" ? 86400. : 1.)
wait_tics = "('0' 0, '10 s' log10(11), '1 min' log10(61), '10 min' log10(601), '1 h' log10(3601), \
'6 h' log10(21601), '2 d' log10(172801), '14 d' log10(1209601), '100 d' log10(8640001))"
if (x_scale eq "wait") { eval "set xtics ".wait_tics }
if (y_scale eq "wait") { eval "set ytics ".wait_tics }
if (x_scale eq "share") { set format x "%g%%" }
if (y_scale eq "share" || y_scale eq "rare") { set format y "%g%%" }
