#!/bin/sh
# install.sh SOURCE PREFIX: all that the image holds beyond Python. CI runs it too, without Docker.
set -eu
source=$(realpath "$1") prefix=$(realpath -m "$2")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

"${PYTHON:-python3}" -m venv "$prefix/venv"
# This numba checks its cache by a file's content. Earlier ones go by its time, which an image's layers round off.
"$prefix/venv/bin/pip" install "$source" 'numba>=0.68'
install -d "$prefix/bin" "$prefix/kernels"
install -m 755 "$source/deploy/image/wayfield" "$prefix/bin/"

# Use each command once, so that its kernels get compiled.
export TMPDIR="$scratch" PATH="$prefix/bin:$PATH"
wayfield simulate --cameras 1 --hours 0.03 --out few.csv
wayfield simulate --cameras 1 --hours 0.5 --anomaly-share 0.05 --out many.csv
wayfield group few.csv --groups 2 --method greedy --similarity euclidean --out greedy
wayfield group few.csv --groups 2 --method ncut --similarity dtw --out ncut
wayfield run many.csv --out run
cache="$scratch/wayfield-kernels-$(id -u)"
NUMBA_CPU_NAME=generic NUMBA_CACHE_DIR="$cache" "$prefix/venv/bin/python" -c 'from streams.warm_up import warm_up; warm_up()'
cp -R "$cache/." "$prefix/kernels"
chmod -R a+rX "$prefix"
