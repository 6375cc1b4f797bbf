#!/usr/bin/env bash
# The files that docs/architecture.md names exist, and its examples compile.
# Usage: architecture.sh COMPILER [FLAG...]
set -euo pipefail
cd "$(dirname "$0")/../.."

readonly page=docs/architecture.md
read -ra glib < <(pkg-config --cflags glib-2.0)
mapfile -t examples < <(sed -n 's/^```c //p' "$page")
mapfile -t paths < <(grep -oP '(?<=\x60)(policies|traces|sim|plots|serve|bench|cli)/[a-z_/.]+(?=\x60)' "$page")
((${#examples[@]} && ${#paths[@]}))

ls -d "${paths[@]}" >/dev/null
for example in "${examples[@]}"; do
    sed -n "\\#^\`\`\`c $example\$#,/^\`\`\`\$/p" "$page" | sed '1d;$d' |
        "$@" -std=c11 -Wall -Wextra -Werror -fsyntax-only -I. -Ipolicies/include "${glib[@]}" -x c -
done
