package credential

import (
	"errors"
	"testing"
	"time"

	"github.com/mcptool/mcptool/auth"
)

func TestWhenAnAccountEnds(t *testing.T) {
	ada := map[string]bool{"ada": true}
	for name, test := range map[string]struct {
		holders auth.Holders
		left    time.Duration
		want    fate
	}{
		"a token or a grant":             {auth.Holders{Recorded: ada}, -time.Hour, keep},
		"neither":                        {auth.Holders{Recorded: map[string]bool{"bob": true}}, -time.Hour, discard},
		"away over a weekend":            {auth.Holders{}, maxAbsence - 72*time.Hour, keep},
		"back with the provider's token": {auth.Holders{Visiting: ada}, time.Hour, extend},
		"noted just now":                 {auth.Holders{Visiting: ada}, maxAbsence, keep},
	} {
		if got := fateOf(&envelope{Holder: "ada", KeepUntil: time.Now().Add(test.left)}, test.holders); got != test.want {
			t.Errorf("%s: got %d, want %d", name, got, test.want)
		}
	}
}

func TestWhichTicketsOpen(t *testing.T) {
	accounts := func(key string) *Accounts {
		a := &Accounts{storage: &sharedStorage{keyText: key + " is the start of a key that is long enough"}, prefix: func() string { return "" }}
		a.site.Store(&Site{})
		return a
	}
	for name, test := range map[string]struct {
		key, purpose string
		left         time.Duration
		want         error
	}{
		"another replica's": {"ours", ticketPurpose, time.Minute, nil},
		"an expired one":    {"ours", ticketPurpose, -time.Minute, ErrStale},
		"another server's":  {"theirs", ticketPurpose, time.Minute, ErrStale},
		"a cookie":          {"ours", journeyPurpose, time.Minute, ErrStale},
	} {
		text, err := accounts(test.key).sealText(t.Context(), test.purpose, Ticket{Expires: time.Now().Add(test.left).Unix()})
		if err != nil {
			t.Fatal(err)
		}
		if _, err := accounts("ours").OpenTicket(t.Context(), text); !errors.Is(err, test.want) {
			t.Errorf("%s: got %v, want %v", name, err, test.want)
		}
	}
}
