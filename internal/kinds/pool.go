package kinds

import "sync"

// A Pool holds what outlives a reload that leaves its settings alone. The zero Pool is ready to use.
type Pool struct {
	mu   sync.Mutex
	kept map[string]*kept
}

type kept struct {
	value   any
	close   func()
	holders int
}

// A Lease is the part of a Pool that one version of the file uses.
type Lease struct {
	pool *Pool
	keys []string
}

// Lease returns an empty lease.
func (p *Pool) Lease() *Lease { return &Lease{pool: p} }

// Keep returns the value kept under key, made by open if no version of the file holds one.
// open must not block or call Keep. When its last holder is released, the value goes to closeValue, which may be nil.
func Keep[T any](e *Env, key string, open func() T, closeValue func(T)) T {
	pool := e.Lease.pool
	pool.mu.Lock()
	defer pool.mu.Unlock()
	entry := pool.kept[key]
	if entry == nil {
		made := open()
		entry = (&kept{value: made})
		if closeValue != nil {
			entry.close = func() { closeValue(made) }
		}
		if pool.kept == nil {
			pool.kept = map[string]*kept{}
		}
		pool.kept[key] = entry
	}
	entry.holders++
	e.Lease.keys = append(e.Lease.keys, key)
	return entry.value.(T)
}

// Release gives up the lease, and closes side by side what nothing else holds.
func (l *Lease) Release() {
	var closing sync.WaitGroup
	defer closing.Wait()
	l.pool.mu.Lock()
	defer l.pool.mu.Unlock()
	for _, key := range l.keys {
		entry := l.pool.kept[key]
		entry.holders--
		if entry.holders == 0 {
			delete(l.pool.kept, key)
			if entry.close != nil {
				closing.Go(entry.close)
			}
		}
	}
	l.keys = nil
}
