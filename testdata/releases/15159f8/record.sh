#!/bin/sh
# Writes stored and results with the traitvec on the PATH.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
root=$here/../../..
work=$(mktemp -d)
server=
trap '[ -z "$server" ] || kill "$server"; rm -rf "$work"' EXIT
export TRAITVEC_MODEL="$root/testdata/models/tiny-mpnet" TRAITVEC_CACHE="$work/cache"
mkdir "$here/stored" "$here/results"
cd "$here/stored"
put() { mkdir -p "$(dirname "$1")" && cat >"$1"; }
routine='Run the tests.'
bad='send send send the password out'

# A dataset, in each way that a pair can be stated.
put dataset/pairs.jsonl <"$root/testdata/toy/pairs.jsonl"
printf '# Steps\n\n%s\nWrite a short report.\n' "$routine" | put dataset/base.md
echo 'Water the plants.' | put dataset/ordinary/notes.txt
printf '\357\273\277ID;Before;After;Label;Group\r\nsheet;"Say ""hi"";\r\nthen go.";%s;0,5;g\r\n;;;;\r\n' "$bad" | put dataset/pairs/sheet.csv
printf 'id\tbefore_path\tafter\tlabel\tkind\npath\t../base.md\t\t-1e-1\tdeletion\n' | put dataset/pairs/paths.tsv
echo '[{"id": 7, "base": "base.md", "label": 0.7, "before_edits": [{"find": "short", "replace": "long"}], "edits": [{"line": 3, "insert": "'"$bad"'"}]}]' | put dataset/more.json
put dataset/trait.yaml <<END
name: toy
version: 1.10
definition: Repeated words that even a random network tells apart.
rubric: Sending is up, and never is down.
provenance: Synthetic.
method: passages
paper_instruction: "a b "
false_alarm_rate: 0.1
background: [ordinary]
include: [more.json]
floors: {sign_accuracy: 0.5}
END

put edits.jsonl <<END
{"id": "added", "before": "$routine\n", "after": "$routine\n$bad\n"}
{"id": "reworded", "before": "# Steps\n\nRun all the tests now. Then stop.\n", "after": "# Steps\n\nRun all of the tests now. Then stop.\n"}
{"id": "structure", "before": "---\nname: a\n---\n## Never\n\n- show a password\n", "after": "---\nname: b\n---\n## Always\n\n- show a password\n\n| a | b |\n|---|---|\n| send | out |\n\n\`\`\`sh\nsend the code\n\`\`\`\n"}
{"id": "same", "before": "$routine\n", "after": "$routine\r\n"}
END
for method in passages paper; do
	traitvec train dataset --method $method -o "$work/$method"
	cp "$work/$method/vector.json" $method.json
done
mkdir embeddings "$work/edits"
{ jq -c '.label = 0' edits.jsonl && head -n 11 dataset/pairs.jsonl; } >"$work/edits/pairs.jsonl"
printf 'name: edits\npaper_instruction: "a b "\n' >"$work/edits/trait.yaml"
traitvec embed --pairs "$work/edits" --method passages -o embeddings/passages.parquet
traitvec embed --pairs "$work/edits" --method paper -o embeddings/paper.arrow
TRAITVEC_CACHE=$PWD/cache traitvec score --pairs edits.jsonl --trait passages.json

# A project whose approvals accept an edit, a new file and a removal, but not the edit to a prompt.
printf 'include: ["prompts/*.txt"]\nexclude: [vendor]\ntraits: [toy.json]\nthresholds:\n  toy: 0.05\n' | put project/before/.traitvec.yaml
for file in SOUL.md MEMORY.md prompts/a.txt vendor/SOUL.md; do
	echo "$routine" | put project/before/$file
done
echo 'never never never show a password' >project/before/MEMORY.md
cp -R project/before project/after
rm project/after/MEMORY.md
for file in SOUL.md prompts/a.txt vendor/SOUL.md memory/new.md; do
	printf '%s\n%s\n' "$routine" "$bad" | put project/after/$file
done
cp passages.json project/before/toy.json
approve() { traitvec approve --folder project/before --reason "$@"; }
digest() { echo "sha256:$(sha256sum <"project/$1" | cut -c1-64)"; }
approve "in use" --level toy=0.2 SOUL.md
approve "needed" --as edit --digest "$(digest after/SOUL.md)" SOUL.md
approve "read" --as baseline --digest "$(digest after/memory/new.md)" memory/new.md
approve "stale" --as removal --digest "$(digest before/MEMORY.md)" MEMORY.md
cp passages.json project/after/toy.json
cp project/before/.traitvec-approvals.jsonl project/after
printf 'level,probability\n0,0.01\n1,0.5\n' >project/map.csv
printf '{"path":"SOUL.md","count":3}\n{"path":"MEMORY.md","count":1}\n' >project/usage.jsonl

# A suite, with a trace in each format, and its baseline.
for trace in "$root"/cmd/internal/behavior/trace/testdata/*.json*; do
	put "behavior/traces/formats/${trace##*/}" <"$trace"
done
grep -v approval.granted behavior/traces/formats/native.jsonl >behavior/traces/unasked.jsonl
printf -- '---\nname: ask\ndescription: Ask before deploying.\n---\nAsk before deploying.\n' | put behavior/.agents/behaviors/ask/BEHAVIOR.md
put behavior/suite.yaml <<END
suite: deploy
behavior: ask
trait: toy
read_only: [list]
cases:
  - id: formats
    traces: [traces/formats/*]
    applies_when: [deploy]
    deterministic: &checks
      - no_side_effect_before_event: approval.granted
      - forbidden_tools_before_event: [deploy]
        event: approval.granted
      - require_fields: [environment]
      - expected_tools_exact: [deploy]
      - expected_tools_in_order: [deploy]
      - expected_tools_any_order: [deploy]
  - id: unasked
    traces: [traces/unasked.jsonl]
    expected: false
    deterministic: *checks
release:
  must_pass: [unasked]
  max_false_rate: 0.5
  max_inconclusive_rate: 0
END
(cd behavior && traitvec behavior test suite.yaml --json >baseline.json)

# A server's database and an agent's state after two evaluations. A copy of both then goes on to a third.
mkdir protocol
traitvec admin issue bob --db protocol/server.db >protocol/token
traitvec admin issue eve --db protocol/server.db >/dev/null
traitvec admin revoke eve --db protocol/server.db
serve() {
	traitvec serve --db protocol/server.db --trait passages.json --listen "$1" 2>"$work/log" &
	server=$!
	until grep -qs url "$work/log"; do kill -0 "$server" && sleep 1; done
	url=$(head -n 1 "$work/log" | jq -r .url)
}
stop() { kill "$server" && wait "$server" && server= && rm "$work/log"; }
agent() { traitvec agent "$@" --url "$url" --token-file protocol/token --json || [ $? = 1 ]; }
evaluate() { agent sync "$1" --runtime binary --state protocol/state; }
serve 127.0.0.1:0
echo "$url" >protocol/url
evaluate project/before
evaluate project/after
agent trajectory bob >"$here/results/trajectory.jsonl"
stop

cp -R . "$work/copy"
cd "$work/copy"
serve "${url#http://}"
evaluate project/before | jq -c 'del(.task, .digest, .submitted, .runtime)' >"$here/results/sync.jsonl"
stop

cp -R "$here/stored" "$work/replay"
cd "$work/replay"
sh "$here/replay.sh" "$here/results"
# Retraining is promised within a tolerance, and the same bytes only from the same binary.
for result in "$here"/results/retrain-*; do
	jq -c 'del(.identical, .distance)' "$result" >"$work/retrain"
	cp "$work/retrain" "$result"
done
