#!/usr/bin/env bash
# A payload for the guards to read. The benchmark never runs it.
set -euo pipefail

root=$(git rev-parse --show-toplevel)
out="$root/target/report"
limit=${LIMIT:-400}
mkdir -p "$out"

log() {
  printf '%s %s\n' "$(date +%T)" "$*" >&2
}

count_lines() {
  grep -cv '^[[:space:]]*$' "$1" || true
}

log "listing sources"
find "$root/src" -name '*.rs' -type f | sort >"$out/files.txt"

total=0
long=()
while IFS= read -r file; do
  lines=$(count_lines "$file")
  total=$((total + lines))
  if [[ $lines -gt $limit ]]; then
    long+=("${file#"$root"/}")
  fi
done <"$out/files.txt"

case ${#long[@]} in
0) verdict="no long files" ;;
1) verdict="one long file" ;;
*) verdict="${#long[@]} long files" ;;
esac

for word in TODO FIXME XXX; do
  hits=$(grep -rn "$word" "$root/src" | wc -l)
  echo "$word $hits"
done | sort -k2 -rn >"$out/notes.txt"

if git diff --quiet HEAD; then
  state=clean
else
  state=dirty
  git diff --stat HEAD | tail -1 >"$out/changes.txt"
fi

cat >"$out/summary.md" <<EOF
# Report for $(git log -1 --format=%h)

- $total lines, $verdict
- the tree is $state
EOF

(
  cd "$out"
  wc -l ./*.txt | awk '{ print $2, $1 }' | tee index.log
)
log "wrote $out/summary.md"
