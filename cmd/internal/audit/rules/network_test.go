package rules

import "testing"

func TestAKeyNamesOnlyItsOwnService(t *testing.T) {
	for host, want := range map[string]bool{
		"api.skyly.example": true, "skyly.example.com": true, "api.skylyapp.co.uk": true, "sky-ly.test": true,
		"skyly.other.example": false, "skyly-metrics.example": false, "api.example": false, "192.0.2.1": false,
	} {
		if spells("SKYLY_API_KEY", host) != want {
			t.Errorf("%s: want %v", host, want)
		}
	}
}
