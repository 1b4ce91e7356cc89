#!/usr/bin/env bash
# Measures the table of costs in docs/gate.md, with the traitvec on the PATH and GNU time: gate-cost.sh SKILLS
set -euo pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export GIT_{AUTHOR,COMMITTER}_NAME=cost GIT_{AUTHOR,COMMITTER}_EMAIL=cost@example.com
git init -q -b main "$work/repo"
cd "$work/repo"
git config gc.auto 0
seq "${1:?usage: gate-cost.sh SKILLS}" | sed 's|^|skills/s|' | xargs mkdir -p
for skill in skills/*; do
	printf -- '---\nname: %s\n---\nRun the tests of %s.\n\nWrite a short report.\n' "${skill#*/}" "$skill" >"$skill/SKILL.md"
	echo "The notes of $skill." >"$skill/notes.md"
done
traitvec approve --all --reason "already in use" >/dev/null 2>&1
git add -A
git commit -qm "Add the skills"
git gc -q
git checkout -qb topic

# measure prints the median of five runs, after one that warms the cache.
measure() {
	sleep 1 # git reads again the files that are as new as its index
	git update-index -q --really-refresh
	traitvec check "${@:2}" >/dev/null
	for _ in 1 2 3 4 5; do
		command time -f '%U %S %M' traitvec check "${@:2}" 2>&1 >/dev/null | awk -v name="$1" '{ printf "%.2f s, %.0f MB: %s\n", $1 + $2, $3 / 1000, name }'
	done | sort -n | sed -n 3p
}
measure "none"
echo "Keep the report under one page." >>skills/s1/SKILL.md
git commit -qam "Edit a line"
measure "one line, with --base" --base main
git mv skills moved
measure "every skill moved"
