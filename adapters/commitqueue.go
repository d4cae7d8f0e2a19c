package adapters

import (
	"context"
	"slices"
	"sync"

	"github.com/sessioncore/sessioncore/store"
)

// A commitQueue lets the concurrent writers of a topic share one lock and one
// fsync: whoever gets the turn commits all that waits. It starts no goroutine
// and forgets a topic when its last writer leaves.
type commitQueue[R comparable] struct {
	mu    sync.Mutex
	lanes map[store.Topic]*lane[R]
}

type lane[R comparable] struct {
	turn    chan struct{} // full while someone commits
	writers int
	waiting *batch[R]
}

type batch[R comparable] struct {
	requests []R
	done     chan struct{}
}

// submit returns nil once request has been through a call of commit, its own or
// that of another writer. After an error it has not, and never will.
func (q *commitQueue[R]) submit(ctx context.Context, f *Files, topic store.Topic, request R, commit func([]R)) error {
	l, b := q.join(topic, request)
	defer q.leave(topic, l)
	select {
	case <-b.done:
		return nil
	case <-ctx.Done():
		return q.withdraw(l, b, request, ctx.Err())
	case l.turn <- struct{}{}:
		defer func() { <-l.turn }()
	}
	select {
	case <-b.done:
		return nil
	default:
	}
	unlock, err := f.lock(ctx, topic)
	if err != nil {
		return q.withdraw(l, b, request, err)
	}
	defer close(b.done)
	defer unlock()
	q.mu.Lock()
	l.waiting = nil
	q.mu.Unlock()
	commit(b.requests)
	return nil
}

func (q *commitQueue[R]) join(topic store.Topic, request R) (*lane[R], *batch[R]) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.lanes == nil {
		q.lanes = map[store.Topic]*lane[R]{}
	}
	l := q.lanes[topic]
	if l == nil {
		l = &lane[R]{turn: make(chan struct{}, 1)}
		q.lanes[topic] = l
	}
	if l.waiting == nil {
		l.waiting = &batch[R]{done: make(chan struct{})}
	}
	l.writers++
	l.waiting.requests = append(l.waiting.requests, request)
	return l, l.waiting
}

func (q *commitQueue[R]) leave(topic store.Topic, l *lane[R]) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if l.writers--; l.writers == 0 {
		delete(q.lanes, topic)
	}
}

// withdraw takes a request back and returns cause. If it is too late for that,
// it waits for the commit.
func (q *commitQueue[R]) withdraw(l *lane[R], b *batch[R], request R, cause error) error {
	q.mu.Lock()
	if l.waiting == b {
		defer q.mu.Unlock()
		b.requests = slices.DeleteFunc(b.requests, func(r R) bool { return r == request })
		return cause
	}
	q.mu.Unlock()
	<-b.done
	return nil
}
