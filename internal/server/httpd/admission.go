package httpd

import (
	"bytes"
	"io"
	"net/http"
	"time"

	"github.com/mcptool/mcptool/internal/engine"
	"github.com/mcptool/mcptool/internal/inflight"
	"github.com/mcptool/mcptool/internal/server"
	"github.com/mcptool/mcptool/internal/tool"
)

// An admitted is a body that has its share of the budget, which the handler must release.
type admitted struct {
	body    []byte
	cost    int // of each of its messages; 0 if they are small
	release func()
}

func nothing() {}

// releaseLater is for a message that the SDK may still have to decode. By then a call counts itself.
func (a admitted) releaseLater() {
	time.AfterFunc(inflight.Turn, a.release)
}

// releaseAfter ends the share of a POST that the SDK has served. That may have come before the work:
// if the client has gone, or if the message was only accepted, which leaves the answer without a type.
func (a admitted) releaseAfter(w http.ResponseWriter, r *http.Request) {
	if a.cost > 0 && (r.Context().Err() != nil || w.Header()["Content-Type"] == nil) {
		a.releaseLater()
	} else {
		a.release()
	}
}

// admit reads a request's body, and waits until there is room to decode it. It returns false after refusing.
func admit(w http.ResponseWriter, r *http.Request, e *engine.Engine, who *tool.Caller, read func(*http.Request) ([]byte, *tool.Error)) (admitted, bool) {
	arrived := time.Now()
	if size := sizeToRead(r, e.Now().Limits.Request); size > inflight.Small {
		ctx, stop := until(r.Context(), who.Life)
		defer stop()
		release, err := e.Budget().Read(ctx, who.Holder(), size, arrived)
		if err != nil {
			_, _ = io.Copy(io.Discard, r.Body) // Most clients read no answer before they have sent it all.
			refuseBusy(w, err)
			return admitted{}, false
		}
		defer release()
	}
	body, failure := read(r)
	if failure != nil {
		refuseCall(w, failure)
		return admitted{}, false
	}
	a := admitted{body: body, cost: inflight.Cost(body), release: nothing}
	whole := a.cost
	if isBatch(body) {
		messages, _ := server.SplitBatch(body)
		a.cost /= max(1, len(messages))
		whole += inflight.BatchCost(len(messages))
	}
	if whole == 0 {
		return a, true
	}
	ctx, stop := until(r.Context(), who.Life)
	defer stop()
	var err error
	if a.release, err = e.Budget().Admit(ctx, who.Holder(), whole, arrived, func() bool { return server.HoldsAnswer(body) }); err != nil {
		refuseBusy(w, err)
	}
	return a, err == nil
}

// sizeToRead returns the most that a body can be. Of one with no length it reads enough to tell whether it is small.
func sizeToRead(r *http.Request, limit int) int {
	if r.ContentLength >= 0 {
		return int(r.ContentLength)
	}
	start, _ := io.ReadAll(io.LimitReader(r.Body, inflight.Small+1)) // The next read fails in the same way.
	r.Body = io.NopCloser(io.MultiReader(bytes.NewReader(start), r.Body))
	if len(start) > inflight.Small {
		return limit
	}
	return len(start)
}

// admitMessage is admit for JSON-RPC. It leaves the body for the SDK to read again.
func (t *tenant) admitMessage(w http.ResponseWriter, r *http.Request) (admitted, bool) {
	a, ok := admit(w, r, t.engine, t.view.Caller, readMessage)
	if ok {
		server.SetCostHeader(r.Header, a.cost)
		r.Body = io.NopCloser(bytes.NewReader(a.body))
	}
	return a, ok
}

func refuseBusy(w http.ResponseWriter, why error) {
	w.Header().Set("Retry-After", "5")
	refuse(w, http.StatusServiceUnavailable, why.Error())
}
