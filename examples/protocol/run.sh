#!/usr/bin/env bash
# Runs the protocol's four steps, each party in its own process on loopback, and
# exits 0 only if the server's scores equal those of traitvec score.
# Needs Linux, Go, jq, docker-registry and bubblewrap. RUNTIME names another runtime.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
work=$(mktemp -d)
trap 'kill $(jobs -p) 2>/dev/null || true; wait; rm -rf "$work"' EXIT
cd "$work"
step() { printf '\n== %s (%ds)\n' "$1" "$SECONDS"; }

# address LOG prints where the last process started says that it listens.
address() {
	until grep -s listening "$1" | grep -om1 '127\.0\.0\.1:[0-9]*'; do
		kill -0 $! 2>/dev/null || { cat "$1" >&2; return 1; }
		sleep 0.1
	done
}

step "build a static traitvec"
CGO_ENABLED=0 go build -C "$root" -o "$work/bin/" ./cmd/traitvec
PATH=$work/bin:$PATH
unset "${!TRAITVEC_@}"
export TRAITVEC_CACHE=$work/cache DOCKER_CONFIG=$work

step "the operator pushes the evaluator and starts the server"
cat >registry.yml <<YAML
version: 0.1
storage: {filesystem: {rootdirectory: "$work/registry"}}
http: {addr: "127.0.0.1:0"}
YAML
docker-registry serve registry.yml >registry.log 2>&1 &
registry=$(address registry.log)
image=$(traitvec evaluator push "$registry/traitvec/evaluator")
echo "$image"
traitvec admin issue alice >alice.token
traitvec admin issue bob >bob.token
traitvec serve --listen 127.0.0.1:0 --evaluator "$image" 2>server.log &
TRAITVEC_URL=http://$(address server.log)
export TRAITVEC_URL
alice() { traitvec agent "$@" --token-file alice.token; }
bob() { traitvec agent "$@" --token-file bob.token; }

for side in before after; do
	mkdir -p "$side/skills/example"
	cp "$root/examples/edit/$side.md" "$side/skills/example/SKILL.md"
done
bob allow alice

step "1. alice requests every trait of bob"
task=$(alice request bob --wait 0 --json | jq -r .id)

step "2. bob polls"
bob inbox

step "3. bob accepts, runs the evaluator, and submits hashes and vectors"
bob evaluate before after --runtime "${RUNTIME:-bubblewrap}" --state state

step "4. the server has scored them, and alice reads the result"
alice result "$task" --json >result.json || [ $? = 1 ] # 1 is a flag
alice trajectory bob

step "compare with traitvec score"
fields='{trait, score, peak, threshold, flagged}'
jq -c ".files[].scores[] | $fields" result.json | sort >protocol.jsonl
traitvec score {before,after}/skills/example/SKILL.md --trait all --json | jq -c "$fields" | sort >local.jsonl
test -s local.jsonl
diff local.jsonl protocol.jsonl
traitvec admin verify
step "the $(wc -l <local.jsonl) scores are equal"
