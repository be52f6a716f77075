// Package lease lets connections, workers and counters outlive a reload that leaves their settings alone.
package lease

import "sync"

// A Pool has the values that some version of the file holds. The zero Pool is ready to use.
type Pool struct {
	mu      sync.Mutex
	entries map[string]*entry
}

type entry struct {
	value   any
	close   func()
	holders int
}

// A Lease is the part of a Pool that one version of the file holds. Whoever takes it must Release it.
type Lease struct {
	pool *Pool
	keys []string
}

// Lease returns an empty lease.
func (p *Pool) Lease() *Lease { return &Lease{pool: p} }

// Hold adds the value under key to the lease, and returns it. If no lease holds one, open makes it, and must
// not block or call Hold. When the last lease on it is released, the value goes to closeValue, which may be nil.
func Hold[T any](l *Lease, key string, open func() T, closeValue func(T)) T {
	pool := l.pool
	pool.mu.Lock()
	defer pool.mu.Unlock()
	held := pool.entries[key]
	if held == nil {
		made := open()
		held = &entry{value: made}
		if closeValue != nil {
			held.close = func() { closeValue(made) }
		}
		if pool.entries == nil {
			pool.entries = map[string]*entry{}
		}
		pool.entries[key] = held
	}
	held.holders++
	l.keys = append(l.keys, key)
	return held.value.(T)
}

// Release gives up the lease, and closes side by side what nothing else holds.
func (l *Lease) Release() {
	var closing sync.WaitGroup
	defer closing.Wait()
	l.pool.mu.Lock()
	defer l.pool.mu.Unlock()
	for _, key := range l.keys {
		held := l.pool.entries[key]
		held.holders--
		if held.holders == 0 {
			delete(l.pool.entries, key)
			if held.close != nil {
				closing.Go(held.close)
			}
		}
	}
	l.keys = nil
}
