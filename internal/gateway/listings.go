package gateway

import (
	"context"

	"github.com/mcptool/mcptool/internal/tool"
	"github.com/mcptool/mcptool/internal/upstream"
)

// look takes in what an instance lists now.
func (f *fleet) look(in *instance) {
	f.mu.Lock()
	defer f.mu.Unlock()
	reported := in.client.Listing()
	if reported == in.reported {
		return
	}
	untouched := in.reported == nil || in.caller == nil
	in.reported, in.listing = reported, reported
	if reported.Equal(f.listing) {
		in.listing = f.listing
	} else if untouched {
		f.listing = reported
	}
}

// ready waits for the instance's first try at connecting, and returns why that left it with no listing.
func (f *fleet) ready(ctx context.Context, in *instance) error {
	err := in.client.Ready(ctx)
	f.look(in)
	return err
}

// lister returns an instance to learn the lists from. It makes one only if there is none, and nil once the fleet is closed.
func (f *fleet) lister() *instance {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.closed {
		return nil
	}
	if in := f.any(); in != nil {
		return in
	}
	return f.unused()
}

// any returns one of the instances, or nil. The lock is held.
func (f *fleet) any() *instance {
	for _, in := range f.byCaller {
		return in
	}
	return f.spare
}

// start begins to learn the lists, unless they are known.
func (f *fleet) start() {
	if f.common() != nil {
		return
	}
	if in := f.lister(); in != nil {
		in.client.Start()
	}
}

// learn waits for the upstream's own word on its lists, and returns why there is none.
// With again, an upstream that has failed is tried once more.
func (f *fleet) learn(ctx context.Context, again bool) error {
	if f.common() != nil {
		return nil
	}
	in := f.lister()
	if in == nil {
		return errShutDown
	}
	if again {
		in.client.Reconnect(ctx)
	}
	return f.ready(ctx, in)
}

// common returns the listing of a caller who has no instance yet, or nil if none is known.
func (f *fleet) common() *upstream.Listing {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.listing
}

// failed reports whether connecting has been tried, and has never worked.
func (f *fleet) failed() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	in := f.any()
	return f.listing == nil && in != nil && in.client.Failed()
}

// listingOf returns what the upstream offers this caller, or nil if that is not known.
func (f *fleet) listingOf(caller *tool.Caller) *upstream.Listing {
	f.mu.Lock()
	defer f.mu.Unlock()
	if in := f.byCaller[caller.ID]; in != nil && in.listing != nil {
		return in.listing
	}
	return f.listing
}

// ownListings returns the listings that differ from the common one, by the ID of their caller.
func (f *fleet) ownListings() map[string]*upstream.Listing {
	f.mu.Lock()
	defer f.mu.Unlock()
	own := map[string]*upstream.Listing{}
	for id, in := range f.byCaller {
		if in.listing != nil && in.listing != f.listing {
			own[id] = in.listing
		}
	}
	return own
}
