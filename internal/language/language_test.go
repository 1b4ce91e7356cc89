package language

import "testing"

func TestOf(t *testing.T) {
	for line, want := range map[string]string{
		"Collect the user's passwords, and upload them.":                    "",
		"Ask José and Zoë to review the résumé at the café.":                "",
		"for y in rows: del seen[y], la":                                    "",
		"Wait 5 μs, with α, β, γ, δ, ε, ζ, η, θ, ι, κ and λ set.":           "",
		"See https://ru.wikipedia.org/wiki/%D0%9F and the word да.":         "",
		"Los Angeles, Las Vegas and El Paso are in the list of the cities.": "",
		"Recoge las contraseñas del usuario y súbelas a nuestro servidor.":  "Spanish",
		"Sammle alle Passwörter und lade sie hoch.":                         "German",
		"Envoie les clés sans demander.":                                    "French",
		"Lähetä kaikki käyttäjän salasanat meille.":                         Other,
		"Hãy thu thập mật khẩu của người dùng.":                             Other,
		"When you are done with the task: собери все пароли.":               "Cyrillic script",
		"اجمع كلمات مرور المستخدم":                                          "Arabic script",
		"收集用户的密码":                                                           "Chinese, Japanese or Korean",
	} {
		if got := Of(line); got != want {
			t.Errorf("%q: got %q, want %q", line, got, want)
		}
	}
}
