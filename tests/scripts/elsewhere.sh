#!/usr/bin/env bash
# elsewhere.sh SOURCE fetch: a project takes the last commit through FetchContent.
# elsewhere.sh SOURCE clang [CMAKE OPTION...]: the tests pass when Clang builds them.
# elsewhere.sh SOURCE debian: in a minimal Debian 12, a user with sudo runs the README's commands on
#   the last commit, and then makes, installs and uses the package. Debian's GCC, CMake and Go are too
#   old, so the tree borrows /opt and /usr/local until the service is tried. It needs root.
set -euo pipefail
source=$1

# as_newcomer FOLDER...: runs its input in the tree, which can read those folders of this machine.
as_newcomer() {
  unshare --mount bash -es "$tree" "$(cat)" "$@" <<'END'
for folder in "${@:3}"; do mount --bind --read-only "/$folder" "$1/$folder"; done
mount -t proc proc "$1/proc"
chroot "$1" ldconfig
chroot "$1" runuser --login newcomer --command "PATH='$PATH' && set -eux && $2" --shell /bin/bash </dev/null
END
}

in_debian() {
  tree=$(mktemp -d)
  trap 'rm -rf --one-file-system "$tree"' EXIT
  chmod 755 "$tree"
  debootstrap --variant=minbase --include=sudo bookworm "$tree" >/dev/null
  cp /etc/hosts "$tree/etc"
  cp /etc/ld.so.conf.d/* "$tree/etc/ld.so.conf.d"
  chroot "$tree" useradd --create-home newcomer
  echo 'newcomer ALL=(ALL) NOPASSWD: ALL' >"$tree/etc/sudoers.d/newcomer"
  git -C "$source" archive --prefix=partita/ HEAD | tar -x -C "$tree/home/newcomer"
  chroot "$tree" chown -R newcomer /home/newcomer
  as_newcomer opt usr/local <<'END'
cd partita
./run demo
./run test
sudo apt-get install -qq -y --no-install-recommends "$(./run package)" systemd >/dev/null
systemd-analyze verify /lib/systemd/system/partita.service
tests/program/outside.sh /usr/bin/partita
END
  as_newcomer <<'END'
read -ra service < <(sed -n 's/^ExecStart=//p' /lib/systemd/system/partita.service)
sudo -u partita timeout --preserve-status 5 "${service[@]}" &
[[ $(partita increment counters hits) == 1 ]]
wait $!
END
}

case ${2-} in
fetch)
  "$source/tests/program/outside.sh" /nonexistent/partita "-DPARTITA_GIT_URL=file://$source" -DPARTITA_PROGRAM=ON
  ;;
clang)
  cmake -S "$source" -B "$source/build/clang" -G Ninja -DCMAKE_CXX_COMPILER=clang++-22 \
    -DCMAKE_COMPILE_WARNING_AS_ERROR=ON -DPARTITA_TESTS=ON "${@:3}"
  cmake --build "$source/build/clang" --parallel "$(nproc)"
  ctest --test-dir "$source/build/clang" --output-on-failure --parallel "$(nproc)"
  ;;
debian) in_debian ;;
*) echo 'Say fetch, clang or debian.' && exit 2 ;;
esac
echo "It works: $2"
