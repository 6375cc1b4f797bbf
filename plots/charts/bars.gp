# Horizontal bars with intervals. $data has: series, category, value, low, high, row, number of its text.
set yrange [rows - 0.3:-0.7]
set ytics scale 0 ()
do for [i = 1:categories] { set ytics add (labels[i] (i - 1) * stride + (bars - 1) / 2.0) }
set xrange [0:1.3 * scaled(x_scale, largest)]
# The room for the numbers beside the bars is no part of a share's range.
if (x_scale eq "share" && largest > 0.7) { set xtics 0, 20, 100 }
if (x_scale eq "plain" && largest >= 1e4) {
    power = 10.0 ** floor(log10(largest))
    set xtics 0, (largest > 5 * power ? 2 * power : power) format "%.0s%c"
}
set grid xtics linestyle 99
if (bars == 1) { unset key; set tmargin 0.5 }
plot for [i = 1:series] $data using (0):($1 == i ? $6 : NaN):(0):(scaled(x_scale, $3)):($6 - 0.42):($6 + 0.42) \
         with boxxyerror fillstyle solid noborder linecolor rgb colours[i] title names[i], \
     $data using (scaled(x_scale, $3)):($5 > $4 ? $6 : NaN):(scaled(x_scale, $4)):(scaled(x_scale, $5)) \
         with xerrorbars pointtype -1 linecolor rgb "#1c2430" notitle, \
     $data using (scaled(x_scale, $5)):6:(texts[int($7)]) with labels left offset 0.4,0 font ",13" notitle
