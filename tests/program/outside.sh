#!/usr/bin/env bash
# outside.sh PARTITA [CMAKE OPTION...]: a project outside the tree builds a shared library, which the
# program loads, and a client that runs a processor of it on the cluster.
options=("${@:2}")
set -- "$1" "$1"
# shellcheck source=tests/program/support.sh
source "$(dirname "$0")/support.sh"

cp "$here"/../{outside/CMakeLists.txt,examples/guide.cpp,processes/{accounts.?pp,teller.cpp}} .
cmake -S . -B build -G Ninja "${options[@]}" >build.log
cmake --build build --parallel "$(nproc)" >>build.log
build/guide
PATH=$PATH:$work/build/_deps/partita-build/apps

printf 'seeds = ["%s:5701", "%s:5702"]\nlibraries = ["build/libaccounts.so"]\n' "$host" "$host" >grid.toml
for each in 1 2; do start $each partita node -c grid.toml --listen "$host:570$each"; done
export PARTITA_ROLE=client
read -r acknowledged _ < <(build/teller grid.toml deposit </dev/null | tail -n 1)
((acknowledged >= 300))
[[ $(build/teller grid.toml totals) == "$acknowledged 0" ]]
holds '.[0].agree and .[0].compared == 300' verify -c grid.toml
