# A line for each series. $data has a block for each, of: series, x, y, low, high.
# $cost has x and the price per hour. `marks` adds points and intervals, and `target` a level,
# above which the series `shaded` is shaded if it `is_quota`.
set grid xtics ytics linestyle 99
if (y_scale eq "rare") {
    set logscale y
    set yrange [100 * smallest / 1.5:100]
} else {
    set yrange [0:1.08 * scaled(y_scale, largest > target ? largest : target)]
}
margin = marks ? 0.04 * (x_last - x_first) : 0
set xrange [scaled(x_scale, x_first) - margin:scaled(x_scale, x_last) + margin]
if (x_scale eq "whole" && x_last - x_first < 8) { set xtics 1 }
if (categories) {
    set xtics () rotate by (categories > 4 ? -35 : 0)
    do for [i = 1:categories] { set xtics add (labels[i] i - 1) }
}
if (target >= 0) {
    set arrow from graph 0, first scaled(y_scale, target) to graph 1, first scaled(y_scale, target) \
        nohead dashtype 3 - is_quota linewidth (is_quota ? 1.6 : 1) linecolor rgb "#1c2430" front
    if (is_quota) {
        set rmargin 6
        set label "quota" at graph 1, first target offset 0.5,0 font ",13" front
    } else {
        set label "target" at graph 0.01, first scaled(y_scale, target) offset 0,0.55 font ",13" front
    }
}
if (has_cost) {
    set border 11
    set y2tics nomirror textcolor rgb "#1c2430"
    set y2label "price per hour"
    set y2range [0:*]
}
# Dashes keep a line in sight where another lies on top of it.
set dashtype 11 solid
set dashtype 12 (14, 3)
set dashtype 13 (8, 3)
set dashtype 14 (4, 3)
style = !joined ? "points" : marks ? "linespoints linewidth 2" : "lines linewidth 1.6"
lines = "for [i = 1:series] $data index i - 1 using (scaled(x_scale, $2)):(scaled(y_scale, $3)) with ".style. \
        (marks ? " pointtype 5 + 2 * ((i - 1) % 5) pointsize 0.7" : "")." linecolor rgb colours[i]". \
        (joined ? " dashtype 11 + (i - 1) % 4" : "")." title names[i]"
intervals = !marks ? "" : ", for [i = 1:series] $data index i - 1 using 2:($5 > $4 ? scaled(y_scale, $3) : NaN):". \
            "(scaled(y_scale, $4)):(scaled(y_scale, $5)) with yerrorbars pointtype -1 linecolor rgb colours[i] notitle"
cost = !has_cost ? "" : ", $cost using 1:2 axes x1y2 with lines linecolor rgb '#8a94a3' title 'price (right)'"
shade = !is_quota ? "" : "$data index shaded - 1 using 2:($3 > target ? $3 : target):(target) with filledcurves ". \
        "fillstyle solid 0.25 noborder linecolor rgb colours[shaded] notitle, "
eval "plot ".shade.lines.intervals.cost
