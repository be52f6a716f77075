package upstream

// A server that cannot read a request refuses it with an error whose ID is null. Many also refuse
// notifications that way and then work well. So such errors fail requests only once there are as
// many of them as there are requests that they can mean.

// nullIDErrors holds the errors that have not been matched with a request. The session's lock protects it.
type nullIDErrors struct {
	latest error
	count  int
	upTo   int // the last request that had been made when the latest came
	// ignoreUntilAfter is 0, or a request: these errors are ignored until a later one is answered.
	// Servers read in order, so by then they have refused whatever else was sent before it.
	ignoreUntilAfter int
}

// ignoreNullIDErrors is called when such an error could mean something other than an open request:
// a message that expects no answer, or a request that was given up. The caller holds the lock.
func (s *session) ignoreNullIDErrors() { s.nullID = nullIDErrors{ignoreUntilAfter: s.lastID} }

// answered takes the server's answer to the request id, which is 0 if it names none.
func (s *session) answered(id int, a answer) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.deliver(id, a)
	unmatched := &s.nullID
	if id > unmatched.ignoreUntilAfter {
		unmatched.ignoreUntilAfter = 0
	} else if id == 0 && a.err != nil && unmatched.ignoreUntilAfter == 0 {
		unmatched.latest, unmatched.count, unmatched.upTo = a.err, unmatched.count+1, s.lastID
	}
	if unmatched.count == 0 {
		return
	}
	var open []int
	for id, w := range s.waiting {
		if id <= unmatched.upTo && !w.subscription {
			open = append(open, id)
		}
	}
	if len(open) <= unmatched.count {
		for _, id := range open {
			s.deliver(id, answer{err: unmatched.latest})
		}
		unmatched.count = 0
	}
}
