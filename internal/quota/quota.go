// Package quota shares a limited pool among callers, so that none of them can lock the others out.
package quota

import (
	"context"
	"sync"
)

// A Holder is who a share counts against. A token and its OAuth grants are one holder.
type Holder struct {
	Name  string
	Owner bool
}

// A Pool counts what each holder has taken. The zero Pool is ready to use.
//
// Every pool has one rule. A holder gets what it asks for while the pool stays within its limit. Past that,
// a holder that has nothing still gets it, and so does the owner until the owner alone is at the limit.
type Pool struct {
	mu    sync.Mutex
	held  map[Holder]int
	total int
	freed chan struct{} // closed at the next release; nil while nobody waits
}

// Take takes amount if the rule allows it. The caller must then call release, and may do so more than once.
func (p *Pool) Take(who Holder, amount, limit int) (release func(), ok bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.take(who, amount, limit)
}

// Wait is Take that waits for room until ctx ends.
func (p *Pool) Wait(ctx context.Context, who Holder, amount, limit int) (release func(), err error) {
	for {
		p.mu.Lock()
		release, ok := p.take(who, amount, limit)
		if !ok && p.freed == nil {
			p.freed = make(chan struct{})
		}
		freed := p.freed
		p.mu.Unlock()
		if ok {
			return release, nil
		}
		select {
		case <-freed:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// InUse returns what all holders have together.
func (p *Pool) InUse() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.total
}

func (p *Pool) take(who Holder, amount, limit int) (release func(), ok bool) {
	held := p.held[who]
	allowed := p.total+amount <= limit || held == 0 || who.Owner && held+amount <= limit
	if !allowed {
		return nil, false
	}
	if p.held == nil {
		p.held = map[Holder]int{}
	}
	p.add(who, amount)
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.add(who, -amount)
		amount = 0
		if p.freed != nil {
			close(p.freed)
			p.freed = nil
		}
	}, true
}

func (p *Pool) add(who Holder, amount int) {
	p.total += amount
	p.held[who] += amount
	if p.held[who] == 0 {
		delete(p.held, who)
	}
}
