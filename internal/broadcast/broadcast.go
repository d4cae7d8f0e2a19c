// Package broadcast fans events out to subscribers without ever blocking the
// publisher.
package broadcast

import (
	"context"
	"fmt"
	"iter"
	"sync"
	"sync/atomic"

	"github.com/sessioncore/sessioncore"
)

// Backlog is how many events may wait for one subscriber.
const Backlog = 16384

// A Hub delivers each published value to every subscriber, in order. The zero
// value is ready for use. It starts no goroutine.
type Hub[T any] struct {
	count  atomic.Int32
	mu     sync.Mutex
	subs   map[*subscriber[T]]struct{}
	closed bool
}

// A subscriber's queue and end are guarded by its hub's mutex.
type subscriber[T any] struct {
	queue []T
	ended bool
	err   error
	wake  chan struct{}
}

// Active reports whether anyone listens, so that a publisher can skip building
// an event.
func (h *Hub[T]) Active() bool { return h.count.Load() > 0 }

// Publish queues v for every subscriber. It runs no caller's code, so it may
// be called under a lock to keep events in the order of the changes.
func (h *Hub[T]) Publish(v T) {
	if !h.Active() {
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	for s := range h.subs {
		if len(s.queue) == Backlog {
			h.end(s, fmt.Errorf("%w: more than %d events behind", sessioncore.ErrLagged, Backlog))
			continue
		}
		s.queue = append(s.queue, v)
		s.signal()
	}
}

// Subscribe registers a subscriber at once and returns its events, to be
// ranged over one time. The sequence ends without an error when ctx ends or the
// hub closes, and with ErrLagged when the reader falls [Backlog] events behind.
// Events queued before the end are still delivered.
func (h *Hub[T]) Subscribe(ctx context.Context) iter.Seq2[T, error] {
	s := &subscriber[T]{wake: make(chan struct{}, 1)}
	h.mu.Lock()
	if s.ended = h.closed; !s.ended {
		if h.subs == nil {
			h.subs = map[*subscriber[T]]struct{}{}
		}
		h.subs[s] = struct{}{}
		h.count.Add(1)
	}
	h.mu.Unlock()

	leave := func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.end(s, nil)
	}
	stop := context.AfterFunc(ctx, leave)
	return func(yield func(T, error) bool) {
		defer stop()
		defer leave()
		for {
			h.mu.Lock()
			batch, ended, err := s.queue, s.ended, s.err
			s.queue = nil
			h.mu.Unlock()
			for _, v := range batch {
				if !yield(v, nil) {
					return
				}
			}
			if err != nil {
				var zero T
				yield(zero, err)
			}
			if ended {
				return
			}
			<-s.wake
		}
	}
}

// Close ends every subscription, present and future.
func (h *Hub[T]) Close() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.closed = true
	for s := range h.subs {
		h.end(s, nil)
	}
}

func (h *Hub[T]) end(s *subscriber[T], err error) {
	if s.ended {
		return
	}
	s.ended, s.err = true, err
	delete(h.subs, s)
	h.count.Add(-1)
	s.signal()
}

func (s *subscriber[T]) signal() {
	select {
	case s.wake <- struct{}{}:
	default:
	}
}
