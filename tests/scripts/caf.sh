#!/usr/bin/env bash
# caf.sh PREFIX: installs the core of CAF there, built with ThreadSanitizer from the source of Debian's package.
# The sanitizer sees no order between threads that only uninstrumented code has made.
set -euo pipefail
prefix=$1
archive=actor-framework_0.17.6.orig.tar.gz
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
package=$(apt-get download --print-uris libcaf-dev | cut -d "'" -f 2)
curl -sSfLO "$(dirname "$package")/$archive"
sha256sum --check --quiet <<<"e2bf5bd243f08bb7d8adde197cfe3e6d71314ed3378fe0692f8932f4c3b3928c  $archive"
tar -xf "$archive" --strip-components 1
cmake -S . -B build -G Ninja -Wno-author -Wno-deprecated -DCMAKE_POLICY_VERSION_MINIMUM=3.5 "-DCMAKE_INSTALL_PREFIX=$prefix" \
  -DCMAKE_INSTALL_LIBDIR=lib -DCMAKE_BUILD_TYPE=None '-DCMAKE_CXX_FLAGS=-std=c++17 -include cstdint -w -g1 -D_GLIBCXX_NO_ASSERTIONS -fsanitize=thread' \
  -DCAF_NO_{IO,EXAMPLES,OPENCL,OPENSSL,PYTHON,TOOLS,UNIT_TESTS,SUMMARY,COMPILER_CHECK}=yes >/dev/null
cmake --build build --target install --parallel "$(nproc)" -- --quiet | sed "/^-- /d"
