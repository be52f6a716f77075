package upstream

// A server that cannot read a request refuses it with an error whose ID is null. Many also refuse
// notifications that way and then work well, so such an error fails a request only when it can
// mean no other: each request that was open when it came is either answered or refused.

// unnumbered is what a session knows of those errors. The session's lock guards it.
type unnumbered struct {
	latest error
	count  int // of errors that no request has been given yet
	upTo   int // the last request that they can mean
	// doubt is the request after which came something else that the server might refuse, or 0.
	// It is cleared by the answer to a later request, as servers read in order.
	doubt int
}

// raiseDoubt is called for a message that expects no answer, and for a request that was given up.
// The caller holds the lock.
func (s *session) raiseDoubt() { s.unnumbered = unnumbered{doubt: s.lastID} }

// answered takes the server's answer to the request id, which is 0 if it names none.
func (s *session) answered(id int, a answer) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.deliver(id, a)
	u := &s.unnumbered
	if id > u.doubt {
		u.doubt = 0
	} else if id == 0 && a.err != nil && u.doubt == 0 {
		u.latest, u.count, u.upTo = a.err, u.count+1, s.lastID
	}
	if u.count == 0 {
		return
	}
	var open []int
	for id, w := range s.waiting {
		if id <= u.upTo && !w.lasting {
			open = append(open, id)
		}
	}
	if len(open) <= u.count {
		for _, id := range open {
			s.deliver(id, answer{err: u.latest})
		}
		u.count = 0
	}
}
