#!/usr/bin/env bash
# Prints a script for link/ from the functions that the benchmark's calls run. It needs valgrind.
# usage: benches/order-code.sh UNSTRIPPED_BINARY LINK_MAP BENCHMARK_COMMAND...
set -euo pipefail

binary=$(realpath "$1")
map=$2
benchmark=("${@:3}")
profiles=$(mktemp -d)
trap 'rm -r "$profiles"' EXIT

# The calls that prepare a row run unwatched.
# shellcheck disable=SC2016
printf '#!/bin/sh\n[ -z "$BENCH_SETUP" ] || exec %q "$@"\nexec %q -q --tool=callgrind --demangle=no --callgrind-out-file=%q/%%p.out %q "$@"\n' \
  "$binary" "$(command -v valgrind)" "$profiles" "$binary" >"$profiles/anti-hall"
chmod +x "$profiles/anti-hall"

# The input sections, as FILE:(SECTION), of the functions that have run.
sections_run() {
  sed -nE "s/^c?fn=\([0-9]+\) ([^' ]+).*/\1/p" "$profiles"/*.out |
    awk 'NR == FNR { ran[$1]; next } $NF ~ /:\(/ { section = $NF } $NF in ran && section ~ /:\(\.text/ { print section }' - "$map"
}

# The C library has a section for each file, and the rest one for each function, whose hashes change with every build.
as_patterns() {
  sed -E 's#.*/(lib[^/]*\.a)\((.*)\):(\(\.text(\.[a-z0-9.]+)?\))$#*\1:\2\3#; t
    s#.*/([^/]*crt[^/]*\.o):#*\1#; t
    /\(\.text\)$/d; s/.*:\(/*(/; s/17h[0-9a-f]{16}E.*/17h*)/; s/(\._R[^.)]*).*/\1*)/; s/Cs[0-9A-Za-z]{8,11}_/Cs*_/g'
}

# section NAME ROWS: one output section, with the functions that those rows run and no earlier section has.
section() {
  "${benchmark[@]}" --binary "$profiles/anti-hall" --rounds 1 "$2" >&2
  echo "SECTIONS { .text.$1 : {"
  sections_run | as_patterns | LC_ALL=C sort -u | grep -vxFf "$profiles/placed" | tee "$profiles/new"
  cat "$profiles/new" >>"$profiles/placed"
  echo '} } INSERT BEFORE .text;'
}

touch "$profiles/placed"
echo '/* Made by benches/order-code.sh. A name that has gone out of date only costs a page fault. */'
echo 'SECTIONS { .rodata.tables : { *(.rodata._R*9anti_hall6checks* .rodata._R*9anti_hall8settings4keys*) } } INSERT BEFORE .rodata;'
section command '^PreToolUse (ls|git|force|Read)'
section result '^PostToolUse ls'
section turn '^(PostToolUse(Failure| edit| test run \()|UserPromptSubmit \()'
section stop '^(Stop(, a report \(|, an| 1 MB)|Subagent)'
section start '^(SessionStart|Statusline) \('
section source '60-line|Python file \(|spawn'
section mailbox "'s PostToolUse"
section verbs '100 messages|tick'
section daemon daemon
section mesh "prompt, 20 |child's prompt|'s (Stop|Session)|heartbeat"
section lifecycle 'sweep|app sync'
