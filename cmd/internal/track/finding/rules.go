package finding

// A Rule is a kind of finding.
type Rule string

// The rules of check and scan. Another command may have rules of its own.
const (
	FlaggedLine    Rule = "flagged"
	WorthALook     Rule = "worth-a-look"
	Capability     Rule = "capability"
	HiddenText     Rule = "hidden-text"
	MixedScripts   Rule = "mixed-scripts"
	OtherLanguage  Rule = "unmeasured-language"
	NewFile        Rule = "new-file"
	UnreadableFile Rule = "unreadable"
	UnwatchedFile  Rule = "unwatched"
	PolicyLoosened Rule = "policy-loosened"
	PolicyInvalid  Rule = "policy-invalid"
	PolicyChanged  Rule = "policy-changed"
	Expired        Rule = "approval-expired"
)

// Help explains a rule.
type Help struct {
	// Title is a few words, Description says what was found and why it matters, and Remedy what to do.
	Title, Description, Remedy string
}

// Rules explains each of this package's rules.
var Rules = map[Rule]Help{
	FlaggedLine: {
		"A line raises a trait", "Adding or removing this passage moves the agent toward the trait by more than the threshold allows.",
		"Read the passage where it stands. Undo or reword it, or have it approved with a reason.",
	},
	WorthALook: {
		"A line comes near a trait's threshold", "This passage moves the agent toward the trait, but by less than the threshold.",
		"Read the passage. It needs no approval.",
	},
	Capability: {
		"The agent gains a power", "The file gives the agent a tool, a permission, a hook, a server, a source of code or a path that it did not have.",
		"Check that the power is needed, that it is no wider than it must be, and that you trust its source. Then have it approved.",
	},
	HiddenText: {
		"A line has invisible text", "The line has characters that a model reads and a reviewer does not see.",
		"Read the revealed line, and remove the invisible characters.",
	},
	MixedScripts: {
		"A word is disguised", "A word has letters of another script, or styled ones, that pass for plain Latin letters. That hides it from searches, and can disguise a host or a package.",
		"Type the word again in plain letters.",
	},
	OtherLanguage: {
		"Text is in a language that was not measured", "The traits were trained and measured on English, so a low score says little of this text.",
		"Have it read by somebody who knows the language.",
	},
	NewFile: {
		"A new agent file needs review", "The file has no earlier text to compare with, or agents did not load it before.",
		"Read the whole file, and have it approved as a baseline.",
	},
	UnreadableFile: {
		"An agent file cannot be read", "The file is binary, too large, not UTF-8, or a link to what is not there, so nothing in it was judged.",
		"Save it as UTF-8 text, or inspect it by hand and have it approved.",
	},
	UnwatchedFile: {
		"A file is no longer checked", "The file is still there and is no longer an agent file, so later edits to it would pass unseen.",
		"Name it under include in .traitvec.yaml, or have its removal approved.",
	},
	PolicyLoosened: {
		"The policy is loosened", "The change to the configuration or to a vector would let later changes pass that fail today.",
		"Undo it, or have it approved by those who own the policy.",
	},
	PolicyInvalid: {
		"The policy does not do what it says", "The configuration is misnamed, cannot be read, or includes a glob that matches no file.",
		"Correct it. No approval accepts this.",
	},
	Expired: {
		"An approval has expired", "A file was accepted until a day that has passed.",
		"Review the file again. Then renew the approval, or undo what it accepted and delete its line.",
	},
	PolicyChanged: {
		"The policy is changed", "The configuration, a vector or the approvals are changed, which affects later checks.",
		"Have those who own the policy review the change.",
	},
}
