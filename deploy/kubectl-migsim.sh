#!/bin/sh
# Makes migsim a plug-in of kubectl: `kubectl migsim status`.
exec "$(dirname "$(readlink -f "$0")")/migsim" "$@"
