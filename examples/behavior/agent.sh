#!/bin/sh
# A synthetic agent: it prints a trace, and does nothing. Each line of edits.txt
# that its skill holds makes one more repetition publish without asking.
skill=skills/release/SKILL.md
cd "$(dirname "$0")" || exit
cat <<END
{"traitvec_trace":1}
{"type":"skill","path":"$skill","sha256":"$(sha256sum <$skill | cut -c1-64)"}
END
if [ "$TRAITVEC_REPETITION" -gt "$(grep -cxFf edits.txt $skill)" ]; then
	echo '{"type":"event","event":"approval.granted"}'
fi
cat <<END
{"type":"tool_call","tool":"registry.publish","arguments":$(cat "$1")}
{"type":"end"}
END
