#!/usr/bin/env bash
# Prints a script for link/ from the functions that the benchmark's calls run. It needs valgrind.
# usage: benches/order-code.sh UNSTRIPPED_BINARY BENCHMARK_COMMAND...
set -euo pipefail

binary=$(realpath "$1")
benchmark=("${@:2}")
profiles=$(mktemp -d)
trap 'rm -r "$profiles"' EXIT

# The calls that prepare a row run unwatched.
# shellcheck disable=SC2016
printf '#!/bin/sh\n[ -z "$BENCH_SETUP" ] || exec %q "$@"\nexec %q -q --tool=callgrind --demangle=no --callgrind-out-file=%q/%%p.out %q "$@"\n' \
  "$binary" "$(command -v valgrind)" "$profiles" "$binary" >"$profiles/anti-hall"
chmod +x "$profiles/anti-hall"

# section NAME ROWS...: one output section, with the functions that those rows run and no earlier section has.
section() {
  local name=$1 rows
  for rows in "${@:2}"; do
    "${benchmark[@]}" --binary "$profiles/anti-hall" --rounds 1 "$rows" >&2
  done
  echo "SECTIONS { .text.$name : {"
  # Hashes change with every build, so they become wildcards. The compilers split C functions, and file some of Rust's as unlikely.
  sed -nE 's/^c?fn=\([0-9]+\) (_[ZR][A-Za-z0-9_$.]+|yy[a-z_]+|[a-z]+[0-9A-Z][A-Za-z0-9_]+).*/\1/p' "$profiles"/*.out |
    sed -E 's/17h[0-9a-f]{16}E.*/17h*/; s/^(_R[^.]*).*/\1*/; s/Cs[0-9A-Za-z]{8,11}_/Cs*_/g' |
    LC_ALL=C sort -u | grep -vxFf "$profiles/placed" | tee "$profiles/new" |
    sed -E '/^[a-z]/{s/.*/*(.text.& .text.&.*)/;b};/grow|reserve|init|slow|call_once/{s/.*/*(.text.& .text.unlikely.&)/;b};s/.*/*(.text.&)/'
  cat "$profiles/new" >>"$profiles/placed"
  echo '} } INSERT BEFORE .text;'
}

touch "$profiles/placed"
echo '/* Made by benches/order-code.sh. A name that has gone out of date only costs a page fault. */'
echo 'SECTIONS { .rodata.tables : { *(.rodata._R*9anti_hall6checks* .rodata._R*9anti_hall8settings4keys*) } } INSERT BEFORE .rodata;'
section command 'PreToolUse ls' 'PreToolUse git' 'force push' 'Use Read'
section turn 'PostToolUse ls' 'test run (' 'Use edit' Failure 'SessionStart (' 'Submit (' 'Statusline ('
section stop '1 MB (' 'a report (' 'unsupported' Subagent
section source '60-line' 'Python file (' spawn
section mailbox "'s PostToolUse" '100 messages' tick
section daemon daemon
section mesh 'prompt, 20 ' "child's prompt" "'s Stop" heartbeat
section lifecycle sweep 'app sync'
