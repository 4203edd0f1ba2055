#!/usr/bin/env bash
# install.sh SOURCE BUILD COMPILER: programs outside the tree build against an installation that
# has been moved, through CMake and through pkg-config.
set -euo pipefail
source=$1 build=$2 compiler=$3
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

cmake --install "$build" --prefix "$work/first" >/dev/null
mv "$work/first" "$work/prefix"
"$source/tests/program/outside.sh" "$work/prefix/bin/partita" -DCMAKE_PREFIX_PATH="$work/prefix" \
  -DCMAKE_CXX_COMPILER="$compiler"

cp "$source"/{apps/examples/hello.cpp,tests/examples/guide.cpp} "$work"
cd "$work"
compile() {
  read -ra flags < <(PKG_CONFIG_PATH=prefix/lib/pkgconfig pkg-config --cflags --libs "$2")
  "$compiler" "-std=$3" "$1.cpp" -o "$1" "${flags[@]}"
}
compile guide partita-harness c++20
./guide
compile hello partita c++23
[[ $(./hello) == 'Markham has 5 people' ]]
