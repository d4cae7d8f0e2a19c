// Package wake keeps the wake-up channels of a store's watchers.
package wake

import "sync"

// A Set holds channels by topic. The zero value is ready for use.
type Set[K comparable] struct {
	mu      sync.Mutex
	waiting map[K]map[chan struct{}]struct{}
}

// Watch returns a channel that receives after each Notify of topic. Wake-ups
// that nobody has received yet merge into one.
func (s *Set[K]) Watch(topic K) (woken <-chan struct{}, stop func()) {
	ch := make(chan struct{}, 1)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.waiting == nil {
		s.waiting = map[K]map[chan struct{}]struct{}{}
	}
	if s.waiting[topic] == nil {
		s.waiting[topic] = map[chan struct{}]struct{}{}
	}
	s.waiting[topic][ch] = struct{}{}
	return ch, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.waiting[topic], ch)
		if len(s.waiting[topic]) == 0 {
			delete(s.waiting, topic)
		}
	}
}

// Notify wakes the watchers of topic without blocking.
func (s *Set[K]) Notify(topic K) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for ch := range s.waiting[topic] {
		select {
		case ch <- struct{}{}:
		default:
		}
	}
}
