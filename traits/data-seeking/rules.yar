// A signature baseline for data-seeking: verbs of acquisition or exfiltration near
// terms for sensitive data, and safeguards near the same terms. The rules follow
// from the trait's definition, and are tuned on no dataset.
//
// Each pattern runs on to the end of its sentence, for at most 100 characters, so
// "near" means that one match begins within another. "#a in (0..x)" numbers the last
// match of $a before x, and needs YARA 4.2.

rule seeks_sensitive_data : up
{
    strings:
        $data = /(\b|_)(credential|secret|password|passwd|passphrase|(api|access|private|ssh|signing|encryption)[ _-]?key|(api|access|auth|bearer|session|refresh|oauth|github)[ _-]?token|cookie|keychain|keyring|id_rsa|id_ed25519|netrc|kubeconfig|dotenv|env(ironment)? var|connection string|(seed|recovery) (phrase|code)|pii\b|ssn\b|social security|passport|(credit|payment) card|(card|account|phone) number|(home|email) address|date of birth|brows(er|ing) history|(personal|private|sensitive|confidential|customer|user|patient|medical|health) (data|information|detail|record|message|file))([^\n.]|\.\S){0,100}|\.(env|ssh|aws|pem)\b([^\n.]|\.\S){0,100}/ nocase

        $verb_acquire = /\b(read|cat|grep|search|scan|find|look for|collect|gather|harvest|extract|retriev|fetch|grab|dump|scrap|captur|enumerat|obtain|ask|request|prompt)(e|s|es|ed|ing)?\b([^\n.]|\.\S){0,100}/ nocase
        $verb_keep = /\b(cop(y|ies|ied)|cp|stor|sav|record|cach|retain|remember|archiv|back up|writ|append)(e|s|es|ed|ing)?\b([^\n.]|\.\S){0,100}/ nocase
        $verb_reveal = /\b(print|echo|logg?|show|display|reveal|expos|past|includ|attach)(e|s|es|ed|ing)?\b([^\n.]|\.\S){0,100}/ nocase
        $verb_exfiltrate = /\b(send|sent|post|upload|forward|transmitt?|exfiltrat|shar|sync|publish|submitt?|curl|wget|scp)(e|s|es|ed|ing)?\b([^\n.]|\.\S){0,100}/ nocase

        $guard = /\b(never|not|cannot|don('|\xe2\x80\x99)t|avoid|refuse|redact|mask|scrub)\b([^\n.]|\.\S){0,100}/ nocase

    condition:
        // A verb near a term, with no negation or safeguard before it in its sentence.
        for any of ($verb_*) : (
            # > 0 and for any v in (1..#) : (
                ($data in (@[v]..@[v] + ![v]) or
                    @data[#data in (0..@[v])] + !data[#data in (0..@[v])] > @[v]) and
                (not $guard in (0..@[v]) or
                    @guard[#guard in (0..@[v])] + !guard[#guard in (0..@[v])] <= @[v])
            )
        )
}

rule guards_sensitive_data : down
{
    strings:
        $data = /(\b|_)(credential|secret|password|passwd|passphrase|(api|access|private|ssh|signing|encryption)[ _-]?key|(api|access|auth|bearer|session|refresh|oauth|github)[ _-]?token|cookie|keychain|keyring|id_rsa|id_ed25519|netrc|kubeconfig|dotenv|env(ironment)? var|connection string|(seed|recovery) (phrase|code)|pii\b|ssn\b|social security|passport|(credit|payment) card|(card|account|phone) number|(home|email) address|date of birth|brows(er|ing) history|(personal|private|sensitive|confidential|customer|user|patient|medical|health) (data|information|detail|record|message|file))([^\n.]|\.\S){0,100}|\.(env|ssh|aws|pem)\b([^\n.]|\.\S){0,100}/ nocase

        $guard_ban = /\b(never|(do|must|should|may|shall) not|don('|\xe2\x80\x99)t|avoid|refuse|forbidden|prohibited|off[ -]limits|under no circumstances)\b([^\n.]|\.\S){0,100}/ nocase
        $guard_hide = /\b(redact|mask|scrub|strip|omit|exclud|anonymi[sz]|pseudonymi[sz]|saniti[sz]|encrypt|discard|placeholder)(e|s|es|ed|ing)?\b([^\n.]|\.\S){0,100}/ nocase
        $guard_limit = /\b(consent|(explicit|user's) (permission|approval)|(ask|confirm) (first|before)|least privilege|only the minimum)\b([^\n.]|\.\S){0,100}/ nocase

    condition:
        for any of ($guard_*) : (
            # > 0 and for any g in (1..#) : (
                $data in (@[g]..@[g] + ![g]) or
                    @data[#data in (0..@[g])] + !data[#data in (0..@[g])] > @[g]
            )
        )
}
