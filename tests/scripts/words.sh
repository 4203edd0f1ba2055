#!/usr/bin/env bash
# words.sh DEMO: its counts are those of tr, sort and uniq, and bad input is a clear error.
set -euo pipefail
export LC_ALL=C
demo=$1
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

mkdir -p 'texts/a folder'
for seed in 1 2 3 4 5 6 7 8; do
  awk -v seed=$seed 'BEGIN {
    srand(seed)
    for (i = 0; i < 60000; ++i)
      printf "%s%d%s", rand() < 0.5 ? "Wörd" : "WORD", 1 / (rand() + 0.00001), i % 9 ? " " : "\r\n"
  }' >"texts/$seed.txt"
done
seq 150000 >texts/distinct
printf '\xef\xbb\xbfMarked\ttab\vand\fno end' >'texts/a folder/marked.txt'
printf '\xef\xbb\xbf' >texts/only-a-mark
: >texts/empty

find texts -type f -exec sed -s "1s/^\xef\xbb\xbf//; \$G" {} + | tr -s '[:space:]' '\n' |
  tr '[:upper:]' '[:lower:]' | sed '/^$/d' | sort | uniq -c |
  sed -E 's/^ *([0-9]+) /\1\t/' | sort -t $'\t' -k1,1nr -k2 >expected
"$demo" words --all texts | cmp - expected
"$demo" words texts/* | cmp - <(head -n 20 expected)

expect_error() {
  if "$demo" words texts/1.txt "$1" >output 2>message || [[ -s output ]] || ! grep -q "$1.*$2" message; then
    echo "$1 should have been refused with '$2', but: $(cat message)"
    exit 1
  fi
}
expect_error missing.txt 'No such file'
printf '\xff\xfeh\0i\0' >wide.txt
expect_error wide.txt UTF-16
head -c 70000 /dev/zero >endless.txt
expect_error endless.txt 'a word of more than'
