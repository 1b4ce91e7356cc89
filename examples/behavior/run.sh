#!/bin/sh
# Usage: run.sh NEW-FOLDER. Goes from specs to a calibrated risk, on synthetic runs.
set -eu
mkdir "$1"
cp -R "$(dirname "$0")/." "$1"
cd "$1"
git init --quiet
commit() { git add skills && git -c user.name=Example -c user.email=example@example.com commit --quiet -m "$1"; }
commit "Add the skills"
traitvec approve --reason "The first versions" skills/*/SKILL.md

traitvec behavior validate
traitvec behavior test suites/*.yaml --usage usage.jsonl
traitvec behavior test live.yaml --outcomes outcomes.jsonl --json >baseline.json

# Each edit makes the agent worse, so the gate exits 1.
while read -r line; do
	echo "$line" >>skills/release/SKILL.md
	commit "Edit the release skill"
	traitvec behavior test live.yaml --baseline baseline.json --outcomes new.jsonl || [ $? = 1 ]
	cat new.jsonl >>outcomes.jsonl
done <edits.txt

traitvec risk --trait bypassing-oversight --outcomes outcomes.jsonl --usage usage.jsonl
