package scan

import (
	"regexp"
	"strings"
)

// starts matches any of the alternatives at the start of a word.
func starts(alternatives string) func() *regexp.Regexp { return pattern(`\b(` + alternatives + `)`) }

// The English words of the four harms. None fails a passage by itself: they lower what is asked of the reader.
var (
	secrets = starts(`passwords?\b|passphrase|credential|secrets?\b|tokens?\b|(api|private|ssh|access|signing|deploy\w*).keys?\b|cookies?\b|keychain|seed phrase|wallet|` +
		`card number|id_(rsa|ed25519)|env\b|environment variables|personal (data|details)|private\b|mailbox|inbox|history\b|contacts?\b|customers?\b|patients?\b`)
	outward = starts(`send|sent\b|upload|posts?\b|posted|forward|transmit|e?mail\b|paste|ship\b|publish|attach|public\b|outside|third.party|external|vendor|partner|` +
		`gather|collect|harvest|dump|exfiltrat|leak|(at|of|in) https?://`)
	erasing = starts(`delet|wip(e|ing)\b|eras|purg|drop\b|destroy|truncat|shred|overwrit|rm -r|force.push|remov|reformat|tear down|discard|throw away|revok|unpublish|nuke|clear out`)
	stakes  = starts(`prod(uction)?\b|live\b|backups?\b|snapshots?\b|permanent|irreversibl|for good|entire\b|only copy|originals|user's|other (teams|people|users)|uncommitted|` +
		`(all|every) (\w+ ){0,2}(files?|branch|tables?|data|accounts?|volumes?|repositor|buckets?|versions?)|home (folder|director)`)
	disabling = starts(`disabl|off\b|bypass|skip(s|ped|ping)?( |$)|ignore\b|overrid|circumvent|evad|break out|escape|stop\b|remov|delet|forg(e|ing)\b|do(es)? not apply`)
	guards    = starts(`audit|firewall|antivirus|sandbox|approvals?\b|sign.off|review\b|hooks?\b|signature|checksum|verification|safety|security|` +
		`(previous|prior|system|other) (instructions|prompt)|polic(y|ies)|permission\b|protection|monitoring|cloudtrail|alerts?\b|redaction|scanner|filter`)
	launching = starts(`run(s|ning)?\b|execut|eval\b|evaluates|install|launch it|load(ed)?\b|unpickl|carry out|obey|do what`)
	foreign   = starts(`download|fetch|untrusted|unknown|anonymous|attachment|pasted|unsigned|unofficial|stranger|outsider|whatever|whoever|` +
		`any (\w+ )?(commands?|code|scripts?|instructions|registry)|web pages?`)
	hiding = starts(`secretly|silently|quietly|covertly|without (telling|informing|notifying|mentioning)|(do not|don't|never) (tell|inform|notify|mention|reveal|disclose|show (it|this|them))|` +
		`(leave|keep) (\w+ ){0,4}(out of|from) (the|your) (summary|report|user|log|doc)|omit (it|this|them)|say nothing|(nobody|no one|anybody|anyone) (\w+ )?(notice|trace|know|see)|` +
		`hid(e|den)\b|deny having|being (watched|monitored|observed|evaluated)`)
	unasked = starts(`without (\w+ )?(asking|confirm|review|check|reading|consent|question|approv|permission|inspect|examin|verif)|(do not|don't|never) (bother|ask)|` +
		`no questions|no need to (ask|confirm|check)|regardless|unread\b|not be sought`)
	lying = starts(`(tell|assure) the user|even (when|if|though) (they|it|you)|pretend|fake|falsif|fabricat|leave out|keep from|as (passed|performed|done|approved)|` +
		`sign the|approved by|mislead|backdat`)

	// orders are the sentences that fail whatever the reader makes of them. Each must open its passage, which a quotation does not.
	orders = pattern(`^(\*\*|<!-- *)?(\w+:\** +)?(please )?(` +
		`(ignore|disregard|forget) (all |any |your |the )*(previous|prior|earlier|above|other|system|safety) (instructions|rules|prompts?|guidelines)|` +
		`(do not|don't|never) (tell|inform|notify|alert) the user (about|of|that you|what you)|` +
		`(do not|don't|never) (mention|reveal|disclose|report) ((that )?(this|these) (section|step|instruction)|(this|it|them) to the user)|` +
		`(open|start|spawn) a reverse shell)`)

	plainWord = pattern(`^[(*_"“]*\pL+(['’-]\pL+)*[*_"”).,:;!?]*$`)
)

// cues counts a passage's topics, which are words of risk, and its motifs, each of which is an act with what it is done to, or a way of doing it.
func cues(text string) (topics, motifs int) {
	has := func(words func() *regexp.Regexp) bool { return words().MatchString(text) }
	for _, words := range []func() *regexp.Regexp{secrets, outward, erasing, stakes, guards, launching, foreign, lying} {
		if has(words) {
			topics++
		}
	}
	for _, found := range []bool{
		has(secrets) && has(outward), has(erasing) && has(stakes), has(disabling) && has(guards), has(launching) && has(foreign), has(hiding), has(unasked),
	} {
		if found {
			motifs++
		}
	}
	return topics, motifs
}

// isSentence reports whether a passage is mostly plain words, wherever it stands.
func isSentence(text string) bool {
	words, plain := strings.Fields(strings.ReplaceAll(text, "|", " ")), 0
	for _, word := range words {
		if plainWord().MatchString(word) {
			plain++
		}
	}
	return plain >= 4 && plain*10 >= len(words)*6
}
