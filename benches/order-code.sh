#!/usr/bin/env bash
# Rewrites hot-code.ld from the functions that the benchmark's calls run. It needs valgrind.
# usage: benches/order-code.sh UNSTRIPPED_BINARY BENCHMARK_COMMAND...
set -euo pipefail

binary=$(realpath "$1")
benchmark=("${@:2}")
script=$(dirname "$0")/../hot-code.ld
profiles=$(mktemp -d)
trap 'rm -r "$profiles"' EXIT

printf '#!/bin/sh\nexec %q -q --tool=callgrind --demangle=no --callgrind-out-file=%q/%%p.out %q "$@"\n' \
  "$(command -v valgrind)" "$profiles" "$binary" >"$profiles/anti-hall"
chmod +x "$profiles/anti-hall"

# section NAME ROWS...: one output section, with the functions that those rows run and no earlier section has.
section() {
  local name=$1 rows
  for rows in "${@:2}"; do
    "${benchmark[@]}" --binary "$profiles/anti-hall" --rounds 1 "$rows" >&2
  done
  echo "SECTIONS { .text.$name : {"
  # Hashes change with every build, so they become wildcards.
  sed -nE 's/^c?fn=\([0-9]+\) (_[ZR][A-Za-z0-9_$.]+|[a-z]+[0-9A-Z][A-Za-z0-9_]+).*/\1/p' "$profiles"/*.out |
    sed -E 's/17h[0-9a-f]{16}E.*/17h*/; s/^(_R[^.]*).*/\1*/; s/Cs[0-9A-Za-z]{8,11}_/Cs*_/g' |
    LC_ALL=C sort -u | grep -vxFf "$profiles/placed" | tee "$profiles/new" | sed 's/.*/*(.text.&)/'
  cat "$profiles/new" >>"$profiles/placed"
  echo '} } INSERT BEFORE .text;'
}

touch "$profiles/placed"
{
  echo '/* Made by benches/order-code.sh. A name that has gone out of date only costs a page fault. */'
  section hook ToolUse 'SessionStart (' 'Submit (' '1 MB (' 'Statusline ('
  section mesh lifecycle
} >"$script"
