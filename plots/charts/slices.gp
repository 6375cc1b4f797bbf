# GPUs' slices over time. $data is a matrix with `stride` rows for each GPU, and a kind of use in each cell.
set xrange [x_first:x_last]
set yrange [rows - 0.5:-0.5]
set ytics scale 0 font ",11" ()
do for [i = 1:categories] { set ytics add (labels[i] (i - 0.5) * stride - 1) }
set palette maxcolors series + 1
palette = ""
do for [i = 1:series] { palette = palette.sprintf("%d '%s', ", i - 1, colours[i]) }
eval "set palette defined (".palette.sprintf("%d 'white')", series)
set cbrange [0:series]
unset colorbox
set key font ",13"
plot $data matrix using (x_first + ($1 + 0.5) * (x_last - x_first) / steps):2:3 with image notitle, \
     for [i = 1:series] keyentry with boxes fillstyle solid border linecolor rgb "#8a94a3" \
         fillcolor rgb colours[i] title names[i]
