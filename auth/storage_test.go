package auth

import (
	"errors"
	"net/http"
	"testing"
	"testing/synctest"
)

// An outage is a storage that can be said to be out of reach.
type outage struct {
	Storage
	err error
}

func (o *outage) Err() error { return o.err }

func TestNoNewPersonGetsInWhileTheStoreIsDown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		local, _ := newStore(t)
		storage, p := &outage{Storage: local.storage()}, newFakeProvider()
		a := p.vouchAt(newGuard(t, &Store{OwnerToken: "owner", Shared: storage}, ""))
		check := func(subject, id string) error {
			_, err := a.Check(p.sign("at+jwt", claims{"aud": audience, "sub": subject, "jti": id}))
			return err
		}
		if err := check("ada", "first"); err != nil {
			t.Fatal(err)
		}
		storage.err = errors.New("down")
		if known, stranger := check("ada", "renewed"), check("bob", "first"); known != nil || !errors.Is(stranger, ErrUnavailable) {
			t.Errorf("someone who was in got %v, and someone new %v", known, stranger)
		}
		storage.err = nil
		if err := check("bob", "first"); err != nil {
			t.Error(err)
		}
	})
}

func TestAnOutageOfTheStoreIsNotBlamedOnTheToken(t *testing.T) {
	f := newFlow(t)
	f.authenticator.look = func(bool) error { return errors.New("down") }
	if w := f.send("POST", f.consentURL(nil), "token=mcpt_made_just_now"); w.Code != http.StatusServiceUnavailable {
		t.Errorf("got %d %s", w.Code, w.Body)
	}
}
