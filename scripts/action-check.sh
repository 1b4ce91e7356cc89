#!/usr/bin/env bash
# The GitHub Action's check. action.yml sets the variables, and docs/install.md says what it does.
set -euo pipefail
: "${TRAITVEC:=traitvec}" "${BASE=}" "${PATHS=}" "${WARN_ONLY=}" "${PULL=}" "${PULL_HEAD=}" "${QUEUE_REF=}"

stop() {
	echo "::error title=traitvec::$1"
	exit 2
}

[[ $BASE =~ ^0*$ ]] && stop "This event has no revision to compare with; set the input base."
flags=(--base "$BASE")
[ "$WARN_ONLY" = true ] && flags+=(--warn-only)

# Under pull_request_target the checkout is of the base, in which nothing has changed.
# The pull request is then read from git's objects, and none of its files is written to the disk.
if [ -n "$PULL_HEAD" ] && ! git merge-base --is-ancestor "$PULL_HEAD" HEAD 2>/dev/null; then
	fetch() { GIT_TERMINAL_PROMPT=0 git fetch --quiet --no-tags --no-recurse-submodules origin "$PULL_HEAD"; }
	fetch 2>/dev/null ||
		GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0="http.${GITHUB_SERVER_URL-}/.extraheader" \
			GIT_CONFIG_VALUE_0="Authorization: Basic $(printf 'x-access-token:%s' "${GH_TOKEN-}" | base64 -w 0)" fetch ||
		stop "The pull request's last commit could not be fetched; give the job the permission contents: read."
	prefix=$(git rev-parse --show-prefix)
	workspace=$PWD
	empty=$(mktemp -d)
	git worktree add --quiet --no-checkout --detach "$empty" "$PULL_HEAD"
	trap 'git -C "$workspace" worktree remove --force "$empty"' EXIT
	mkdir -p "$empty/$prefix"
	cd "$empty/$prefix"
	git read-tree HEAD
	flags+=(--staged)
fi

# reviews adds the author of the pull request, and those whose latest verdict approves its last commit.
reviews() {
	local about author head verdicts account
	if [[ $QUEUE_REF =~ /pr-([0-9]+)-[0-9a-f]+$ ]]; then
		PULL=${BASH_REMATCH[1]}
	elif [ -z "$PULL" ]; then
		PULL=$(gh api "repos/$GITHUB_REPOSITORY/commits/$GITHUB_SHA/pulls" --jq 'map(select(.merged_at and .merge_commit_sha == env.GITHUB_SHA))[0].number // empty') || return
	fi
	[ -n "$PULL" ] || return 0
	about=$(gh api "repos/$GITHUB_REPOSITORY/pulls/$PULL" --jq '[.user.login, .head.sha] | @tsv') || return
	read -r author head <<<"$about"
	verdicts=$(gh api --paginate "repos/$GITHUB_REPOSITORY/pulls/$PULL/reviews" --jq '.[] | select(.user) | [.user.login, .state, .commit_id] | @tsv') || return
	flags+=(--author "$author")
	while read -r account; do
		flags+=(--reviewer "$account")
	done < <(awk -v approval="APPROVED ${PULL_HEAD:-$head}" '
		$2 != "COMMENTED" && $2 != "PENDING" { latest[$1] = $2 " " $3 }
		END { for (account in latest) if (latest[account] == approval) print account }' <<<"$verdicts" | sort)
}
if [[ $(git cat-file blob "$BASE:.traitvec.yaml" 2>/dev/null) == *approvers* ]]; then
	reviews || echo "::warning title=traitvec::The reviews could not be read, so the change's own approvals do not count; give the job gh and the permission pull-requests: read."
fi

mapfile -t paths < <(grep . <<<"$PATHS")
check() { "$TRAITVEC" check "${flags[@]}" --format "$1" -- "${paths[@]}"; }
check github || [ $? = 1 ] || exit 2
check markdown >>"$GITHUB_STEP_SUMMARY"
