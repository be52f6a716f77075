package kinds

import (
	"slices"

	"github.com/mcptool/mcptool/internal/config"
	"github.com/mcptool/mcptool/internal/secret"
)

// Secret reads a string that may hold secrets and settings. Resolve it at each use with b.Secrets.
// name is that of the header, variable or parameter whose value it is, or "".
func (b *Build) Secret(name string, source config.String) secret.Text {
	text, err := secret.Parse(source.Value)
	if err != nil {
		b.Report.Errorf(source.Pos, "%v", err)
	}
	b.Report.Expands(source, config.Reference)
	for i, part := range text {
		if part.Var != "" {
			b.checkSetting(name, part, source.Pos)
		}
		if !part.IsSecret() {
			continue
		}
		b.NeedTrust(source.Pos, "secrets")
		if part.File != "" {
			text[i].File = b.File.Location.Resolve(part.File)
			if !slices.Contains(b.Hidden, text[i].File) {
				b.Hidden = append(b.Hidden, text[i].File)
			}
		}
		credential := secret.NamesCredential(name)
		if b.Linting && !credential && secret.NamesSetting(part.Env) {
			b.SuggestSetting(part, source.Pos)
		}
		// It is masked from the start, in case another tool prints it before its own tool is called.
		b.OnLive = append(b.OnLive, func() {
			if credential {
				b.Secrets.MarkCredential(text[i])
			}
			_, _ = b.Secrets.Resolve(text[i : i+1])
		})
	}
	// Only the whole text shows which part is a URL's password.
	b.OnLive = append(b.OnLive, func() { _, _ = b.Secrets.Resolve(text) })
	return text
}

// SuggestSetting warns of a secret that looks like a setting. A place in a client's JSON or a flag has no position, and gets no warning.
func (b *Build) SuggestSetting(part secret.Part, at config.Pos) {
	if at.Given() {
		b.Report.Warnf(at, "%s is a secret, so its value is masked in every result", part).Fix("if it is only a setting, write ${var:%s}", part.Env)
	}
}

func (b *Build) checkSetting(name string, part secret.Part, at config.Pos) {
	b.NeedTrust(at, "the environment's variables")
	if secret.NamesCredential(name) || secret.NamesCredential(part.Var) {
		b.Report.Warnf(at, "%s looks like a credential, and a setting is never masked", part.Var).Fix("a secret is written ${env:%s}", part.Var)
	}
}
