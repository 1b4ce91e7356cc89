#!/bin/sh
# Usage: replay.sh RESULTS, in a copy of stored, with TRAITVEC_MODEL set.
# Writes each command's JSON, and then its exit status, to RESULTS/NAME.jsonl.
set -u
results=$1
export TRAITVEC_CACHE="$PWD/new-cache"
run() {
	name=$1
	shift
	traitvec "$@" --json >"$results/$name.jsonl"
	echo "{\"exit\":$?}" >>"$results/$name.jsonl"
}

for method in passages paper; do
	run "vector-$method" score --pairs edits.jsonl --trait "$method.json"
	run "embeddings-$method" score --pairs edits.jsonl --trait "$method.json" --embeddings "$(echo embeddings/$method.*)"
	run "retrain-$method" verify dataset --vector "$method.json"
done
run dataset score --pairs dataset --trait paper.json
(
	TRAITVEC_CACHE=$PWD/cache
	run cache score --pairs edits.jsonl --trait passages.json
)

run gate check --folders project/before project/after
(
	cd project/before || exit
	git init --quiet && git add . && git -c user.name=a -c user.email=a@example.com -c commit.gpgsign=false commit --quiet -m a
	run levels risk --map ../map.csv --usage ../usage.jsonl
)

run log admin verify --db protocol/server.db
run agents admin agents --db protocol/server.db

cd behavior || exit
run suite behavior test suite.yaml --baseline baseline.json
cp traces/unasked.jsonl traces/formats/
run regression behavior test suite.yaml --baseline baseline.json
