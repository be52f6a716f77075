package auth

import (
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"
)

func newGuard(t *testing.T, s *Store, file string) *Authenticator {
	return must(s.Authenticator(t.Context(), file, slog.New(slog.DiscardHandler)))
}

func wantRefused(t *testing.T, g *Authenticator, token string, want error) {
	t.Helper()
	if _, err := g.Check(token); !errors.Is(err, want) {
		t.Errorf("got %v, want %v", err, want)
	}
}

func TestLesserTokenIsValidOnlyForItsFile(t *testing.T) {
	s, _ := newStore(t)
	file := filepath.Join(t.TempDir(), "tools.yaml")
	g := newGuard(t, s, file)
	token := create(t, s, Token{Name: "ci", File: file, Groups: []string{"readers"}, Claims: map[string]any{"id": int64(9007199254740993)}})

	who := must(g.Check(token))
	if who.Name != "ci" || who.Owner || !who.MayUse("readers") || who.MayUse("default") || who.Claims["id"] != json.Number("9007199254740993") {
		t.Errorf("got %+v", who)
	}
	wantRefused(t, newGuard(t, s, file+".other"), token, ErrUnknownToken)
	wantRefused(t, newGuard(t, s, ""), token, ErrUnknownToken)
	wantRefused(t, g, create(t, s, Token{Name: "fileless"}), ErrUnknownToken)
	wantRefused(t, g, token[:len(token)-1], ErrUnknownToken)
	wantRefused(t, g, "", ErrNoToken)
}

func TestIdentityEndsWithinASecond(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, _ := newStore(t)
		g := newGuard(t, s, "")
		bystander := must(g.Check(create(t, s, Token{Name: "bystander"})))
		for _, c := range []struct {
			how   string
			token string
			end   func()
			want  error
		}{
			{"refresh", must(s.Owner(t.Context())).Token, func() { must(s.Refresh(t.Context())) }, ErrUnknownToken},
			{"revoke", create(t, s, Token{Name: "a"}), func() { must(s.Revoke(t.Context(), "a", "")) }, ErrUnknownToken},
			{"expiry", create(t, s, Token{Name: "b", Expires: time.Now().Add(time.Minute)}), func() { time.Sleep(time.Minute) }, ErrExpiredToken},
		} {
			who := must(g.Check(c.token))
			c.end()
			time.Sleep(time.Second / 2)
			if who.Context().Err() == nil {
				t.Errorf("the identity outlived its %s", c.how)
			}
			wantRefused(t, g, c.token, c.want)
		}
		if bystander.Context().Err() != nil {
			t.Error("another token's identity ended too")
		}
	})
}

func TestDamagedRecordRefusesUntilItIsMended(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, _ := newStore(t)
		token := must(s.Owner(t.Context())).Token
		g := newGuard(t, s, "")
		good := must(os.ReadFile(s.recordFile()))
		if err := writePrivate(s.recordFile(), good[:20]); err != nil {
			t.Fatal(err)
		}
		time.Sleep(time.Second)
		wantRefused(t, g, token, ErrUnknownToken)
		if err := writePrivate(s.recordFile(), good); err != nil {
			t.Fatal(err)
		}
		must(g.Check(token))
	})
}

func TestAGivenOwnerTokenNeedsNoRecord(t *testing.T) {
	s, _ := newStore(t)
	stored := create(t, s, Token{Name: "a"})
	if err := writePrivate(s.recordFile(), []byte("{")); err != nil {
		t.Fatal(err)
	}
	s.OwnerToken = "given"
	g := newGuard(t, s, "")
	must(g.Check("given"))
	wantRefused(t, g, stored, ErrUnknownToken)
}

func TestCheckHeader(t *testing.T) {
	g := newGuard(t, &Store{OwnerToken: "right"}, "")
	for _, c := range []struct {
		header http.Header
		want   error
	}{
		{http.Header{"X-Auth-Token": {"right"}}, nil},
		{http.Header{"X-Api-Key": {"right"}}, nil},
		{http.Header{"Authorization": {"bearer  right"}}, nil},
		{http.Header{"Authorization": {"Bearer the-proxy's"}, "X-Api-Key": {"right"}}, nil},
		{http.Header{"Authorization": {"Basic right"}}, ErrNoToken},
		{http.Header{"X-Auth-Token": {""}}, ErrNoToken},
		{http.Header{"X-Auth-Token": {"Right"}}, ErrUnknownToken},
		{http.Header{}, ErrNoToken},
	} {
		if _, err := g.CheckHeader(c.header); !errors.Is(err, c.want) {
			t.Errorf("%v: got %v, want %v", c.header, err, c.want)
		}
	}
}
