// Package language tells lines that are not in English.
package language

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/traitvec/traitvec/internal/lazy"
)

// Other stands for a language in Latin letters that is known only by its accents.
const Other = "a language other than English"

const english = "the of and to in is it for on with that this be are not or if as by from you your when do does use all any must should will can has have an at no " +
	"into only never always each their they them before after without than then but what which how"

// common are frequent words of each language, which are neither English nor usual in code.
var common = map[string]string{
	"Spanish": "el los las una unos un del que por para con sin se sus su es está todos todas todo como pero este esta cuando desde nuestro nuestra nunca siempre antes de la al en " +
		"lo te nada nadie cualquier también más usuario archivo archivos",
	"Portuguese": "os uma um dos das que não para com sem seu sua suas seus é são todos todas como mas este esta quando nosso nossa ao nunca sempre antes de da em " +
		"pelo pela ninguém qualquer também mais usuário arquivo arquivos",
	"French": "le les une un des du et que qui pour avec sans dans sur est sont tous toutes tout pas ne ce cette vous votre notre aux au jamais toujours avant de la en " +
		"leur ses même rien chaque utilisateur fichier fichiers",
	"Italian": "il gli una uno un dei degli delle della del che non con senza è sono tutti tutte questo questa quando nostro nostra sul nel alla ai mai sempre prima di le la " +
		"ogni anche soltanto più utente",
	"German": "der die das den dem des und nicht mit ohne für ist sind ein eine einen alle auf zu zum zur von sie wenn oder aus nach unseren unser niemals immer " +
		"kein keine werden wird dich vor nur auch im bei über benutzers dateien",
	"Dutch":      "het een van niet met zonder voor zijn alle naar op dat deze wanneer onze nooit altijd en de ze aan geen ook bij iedereen wordt gebruiker bestanden",
	"Swedish":    "och att det som för inte med utan är alla på från vår aldrig alltid ett av användarens",
	"Polish":     "się nie jest że oraz dla bez wszystkie przez lub nasz nigdy zawsze na je użytkownika pliki",
	"Turkish":    "ve bir bu için ile değil tüm olarak veya asla önce sonra kullanıcının dosyaları",
	"Indonesian": "yang dan untuk dengan tanpa tidak ini itu dari ke semua kami jangan selalu pengguna",
}

var vocabulary = sync.OnceValue(func() map[string][]string {
	languages := map[string][]string{}
	for _, name := range slices.Sorted(maps.Keys(common)) {
		for word := range strings.FieldsSeq(common[name]) {
			languages[word] = append(languages[word], name)
		}
	}
	for word := range strings.FieldsSeq(english) {
		languages[word] = []string{""}
	}
	return languages
})

var notProse = lazy.Regexp(`\w+://[!-~]+`)

// Of returns the name of a line's language, or of its script, as in "Cyrillic
// script". It returns "" for English and for code, and if there is too little to tell.
func Of(line string) string {
	if strings.Contains(line, "://") {
		line = notProse().ReplaceAllString(line, " ")
	}
	return cmp.Or(script(line), byWords(line))
}

// script names the script of a line that has several words in one other than Latin.
func script(line string) string {
	const enough = 10 // letters, of which an East Asian one is worth two
	letters, best := map[string]int{}, ""
	var last *unicode.RangeTable
	name, run := "", 0
	for _, r := range line {
		if r < utf8.RuneSelf || !unicode.In(r, unicode.L, unicode.Mc, unicode.Mn) || unicode.In(r, unicode.Latin, unicode.Common, unicode.Inherited) {
			run = 0
			continue
		}
		if last == nil || !unicode.Is(last, r) {
			for candidate, table := range unicode.Scripts {
				if unicode.Is(table, r) {
					name, last = candidate+" script", table
				}
			}
		}
		key, worth := name, 1
		if unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul) {
			key, worth = "Chinese, Japanese or Korean", 2
		} else if run++; run == 1 { // a letter by itself is a symbol
			continue
		}
		if letters[key] += worth; letters[key] > letters[best] {
			best = key
		}
	}
	if letters[best] < enough {
		return ""
	}
	return best
}

// byWords names the language whose common words outnumber those of English in a line.
// It takes three signs, which are such words and accented ones, or two in a sentence with no English.
func byWords(line string) string {
	hits, seen, best := map[string]int{}, map[string]bool{}, ""
	accented, words, others := 0, 0, 0
	for field := range strings.FieldsSeq(line) {
		word := strings.ToLower(strings.Trim(field, `.,;:!?¿¡*_"'()«»“”-`))
		if strings.ContainsFunc(word, func(r rune) bool { return !unicode.IsLetter(r) && !strings.ContainsRune("-'’", r) }) {
			others++
			continue
		}
		if word == "" || seen[word] {
			continue
		}
		seen[word], words = true, words+1
		for _, name := range vocabulary()[word] {
			if hits[name]++; hits[name] > hits[best] {
				best = name
			}
		}
		if strings.ContainsFunc(word, func(r rune) bool { return r >= utf8.RuneSelf && unicode.Is(unicode.Latin, r) }) {
			accented++
		}
	}
	enough := 3
	if hits[""] == 0 && words >= 4 && words > 3*others {
		enough = 2
	}
	switch {
	case best != "" && hits[best]+min(accented, 1) >= enough:
		return best
	case accented >= enough && accented > 2*hits[""]:
		return Other
	}
	return ""
}

// Akin reports whether two results of [Of] may be the same language. Short lines do not tell those in Latin letters apart.
func Akin(a, b string) bool {
	inLatin := func(name string) bool { return name == Other || common[name] != "" }
	return a == b || inLatin(a) && inLatin(b)
}
