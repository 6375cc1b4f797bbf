# shellcheck shell=bash
# What the cases of the brief share.

# brief FILTER WANTED: a part of the brief in the last command's JSON.
brief() { same "$1" "$(jq -c ".brief | $1" stdout.txt)" "$2"; }

# sheet TEXT: the first page of report/report.html, with its cells joined by "|", holds this text.
sheet() {
  sed -n '/<section class="brief">/,/<\/section>/{s/<\/t[dh]><t[dh][^>]*>/|/g; s/<[^>]*>//g; s/&apos;/'"'"'/g; p}' report/report.html >sheet.txt
  grep -qF -- "$1" sheet.txt || fail "the first page lacks: $1"
}
