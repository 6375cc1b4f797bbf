#!/usr/bin/env bash
# Proves that no dependency is missing. On one bare Debian it clones the last commit and runs the
# README's two commands; on another it installs only the .deb. Needs root, and this machine's apt sources.
# Usage: fresh_debian.sh DIRECTORY
set -euo pipefail

checkout=$(realpath "$(dirname "$0")/../..")
work=$(realpath -m "$1")
# shellcheck disable=SC2016 # These are apt's placeholders.
read -r mirror suite < <(apt-get indextargets --format '$(REPO_URI) $(RELEASE)' 'Label: Debian' 'Identifier: Packages' | sort -k 2)

# inside ROOT SCRIPT. Its /proc is mounted in a namespace of its own, and goes with that.
inside() {
    env -i HOME=/root PATH=/usr/sbin:/usr/bin ${http_proxy:+"http_proxy=$http_proxy"} \
        unshare --mount --pid --fork --mount-proc="$work/$1/proc" chroot "$work/$1" bash -exc "$2"
}

mkdir -p "$work"
rm -rf "$work/source" "$work/package"
debootstrap --variant=minbase "$suite" "$work/source" "$mirror" >"$work/debootstrap.log"
cp -a "$work/source" "$work/package"

git clone -q "file://$checkout" "$work/source/root/migsim"
inside source 'cd /root/migsim
    ./dev demo
    ./dev test
    ./dev package
    cmake --install build --prefix /opt/migsim >/dev/null
    cd .. && mv migsim/build/migsim_*.deb . && rm -r migsim
    /opt/migsim/bin/migsim run /opt/migsim/share/migsim/scenarios/demo.yaml --seeds 10 --out demo >/dev/null
    grep -q image/svg demo/report.html'

cp "$work"/source/root/migsim_*.deb "$work/package/tmp"
inside package 'cd /root
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends /tmp/migsim_*.deb >/dev/null
    migsim run /usr/share/migsim/scenarios/demo.yaml --seeds 10 --out demo >/dev/null
    grep -q image/svg demo/report.html
    kubectl-migsim status /usr/share/migsim/scenarios/status/cluster.yaml | grep -q Pending
    migsim check /usr/share/migsim/scenarios/*.yaml --baseline /usr/share/migsim/scenarios/baselines | tail -n 1'

cmp "$work"/{source,package}/root/demo/result.json
rm -rf "$work/source" "$work/package"
echo "The clone and the package both work on a bare Debian $suite, and give the same result."
