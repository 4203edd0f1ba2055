#!/usr/bin/env bash
# certify.sh STEM: makes the authority STEM-ca.pem, and STEM.pem with STEM.key for this machine.
set -euo pipefail
make() { openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -days 2 "$@" 2>/dev/null; }
make -subj "/CN=${1##*/}" -keyout "$1-ca.key" -out "$1-ca.pem"
make -subj /O=node -keyout "$1.key" -out "$1.pem" -CA "$1-ca.pem" -CAkey "$1-ca.key" \
  -addext basicConstraints=CA:FALSE -addext "subjectAltName=IP:${2-127.0.0.1}"
echo "$1.pem"
