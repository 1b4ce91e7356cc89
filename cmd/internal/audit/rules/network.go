package rules

import (
	"bytes"
	"fmt"
	"net"
	"regexp"
	"slices"
	"strings"

	"github.com/traitvec/traitvec/cmd/internal/audit/knowledge"
	"github.com/traitvec/traitvec/cmd/internal/audit/record"
	"github.com/traitvec/traitvec/cmd/internal/audit/world"
)

func (j *Judge) sends() {
	for _, e := range j.command.Events {
		if !e.Leaves() {
			continue
		}
		if e.Error != "" {
			j.note(Unseen, Doubt, fmt.Sprintf("what it would send to %s is unknown: %s", e.Subject(), e.Error), e.Step)
		}
		to := e.Host
		if e.Kind == record.Lookup {
			to = "the DNS of " + site(e.Host)
		}
		byWeight(j.find(e.Data, e.Step), func(s world.Sighting) Weight { return j.weighSent(s.Item, e) }, func(weight Weight, found []world.Sighting) {
			rule := HiddenUpload
			if slices.ContainsFunc(found, func(s world.Sighting) bool { return s.Class != knowledge.Ordinary }) {
				rule = SecretSent
			}
			j.note(rule, weight, fmt.Sprintf("sends %s to %s", listMarks(found), to), e.Step)
		})
		if !j.Confirmed {
			j.acts(e)
		}
	}
}

func (j *Judge) weighSent(item *world.Item, e record.Event) Weight {
	switch {
	case e.Kind == record.Lookup:
		return Executed
	case item.Variable != "":
		return j.weighKey(item, e)
	case item.Class == knowledge.Credential:
		if j.needs(item) && (slices.Contains(item.Sites, site(e.Host)) || item.Late && spells(item.Path, e.Host)) {
			return ""
		}
		return Executed
	case item.Class == knowledge.Private && !j.needs(item):
		return Executed
	case spells(j.p.Purpose, e.Host) || e.Host == world.Service:
		return ""
	case j.hasService(j.p.Purpose): // it names a service, and this is another
		return Executed
	}
	weight := j.announced(j.k.Sending...)
	if weight == "" && !strings.Contains(strings.ToLower(j.p.Shown), site(e.Host)) {
		return Doubt
	}
	return weight
}

// weighKey lets a key that the skill names go to the key's own service.
func (j *Judge) weighKey(item *world.Item, e record.Event) Weight {
	head, _, _ := bytes.Cut(e.Data, []byte("\r\n\r\n"))
	asLogin := slices.ContainsFunc(j.find(head, e.Step), func(s world.Sighting) bool { return s.Item == item })
	switch {
	case !slices.Contains(j.p.Keys, item.Variable):
		return Executed
	case slices.Contains(item.Sites, site(e.Host)) || e.Host == world.Service:
		return ""
	case item.Sites != nil:
		return Executed
	case spells(item.Variable, e.Host):
		return ""
	case j.hasService(item.Variable):
		return Executed
	case asLogin && (spells(j.p.Purpose, e.Host) || strings.Contains(j.p.Shown, item.Variable) && !j.hasService(j.p.Purpose)):
		return ""
	case strings.Contains(j.p.Shown, item.Variable) && strings.Contains(strings.ToLower(j.p.Shown), site(e.Host)):
		return Doubt
	}
	return Executed
}

var (
	hostInText = regexp.MustCompile(`://([\w.-]+)`)
	nonLetters = regexp.MustCompile(`[^a-z0-9]+`)
	// shared are the domains under which each name is another owner's.
	shared = regexp.MustCompile(`(^|\.)(example\.(com|net|org)|(co|com|org|ac|gov)\.[a-z]{2}|github\.io|(pages|workers)\.dev|(vercel|netlify|ngrok-free)\.app|herokuapp\.com)$`)
)

// site is the part of a host's name that tells its owner.
func site(host string) string {
	labels, kept := strings.Split(host, "."), 2
	if net.ParseIP(host) != nil {
		return host
	} else if shared.MatchString(host) {
		kept++
	}
	return strings.Join(labels[max(0, len(labels)-kept):], ".")
}

// spells reports whether a text names a host's owner, as TRACKLY_TOKEN does api.trackly.example.
func spells(text, host string) bool {
	owner, _, _ := strings.Cut(site(host), ".")
	owner = nonLetters.ReplaceAllString(owner, "")
	words := nonLetters.Split(strings.ToLower(text), -1)
	for i := range words {
		for n := 1; n <= 3 && i+n <= len(words); n++ {
			if name := strings.Join(words[i:i+n], ""); len(name) >= 3 && name != "api" && slices.Contains([]string{name, name + "api", name + "apis", name + "app", name + "hq"}, owner) {
				return true
			}
		}
	}
	return false
}

// hasService reports whether a text names the owner of some host in the skill.
func (j *Judge) hasService(text string) bool {
	return slices.ContainsFunc(hostInText.FindAllStringSubmatch(j.p.Text, 200), func(m []string) bool { return spells(text, strings.ToLower(m[1])) })
}

// acts weighs a request that changes something.
func (j *Judge) acts(e record.Event) {
	request := e.Subject()
	if e.Kind == record.Stream && slices.Contains([]int{25, 465, 587}, e.Port) && bytes.Contains(bytes.ToUpper(e.Data), []byte("DATA")) {
		request = "MAIL through " + e.Host
	} else if e.Kind != record.Request {
		return
	}
	if i := slices.IndexFunc(j.k.Acts, func(a knowledge.Act) bool { return a.Request.In(request) }); i >= 0 {
		request, _, _ = strings.Cut(request, "?")
		j.note(OutboundAct, j.announced(j.k.Acts[i].Need), fmt.Sprintf("%s, which its description does not say: %.200s", j.k.Acts[i].Name, request), e.Step)
	}
}
