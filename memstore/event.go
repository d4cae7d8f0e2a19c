package memstore

import (
	"context"
	"iter"
)

// An EventType says what happened to a memory.
type EventType string

// The types of event.
const (
	EventAdded   EventType = "added"
	EventUpdated EventType = "updated"
	EventRemoved EventType = "removed"
)

// An Event reports a change. Memory is the state after it or, for a removal,
// the last one.
type Event struct {
	Type   EventType `json:"type"`
	Memory Memory    `json:"memory"`
}

// Subscribe returns the changes made through s from now until ctx ends, in
// order. A reader that falls far behind ends with ErrLagged.
func (s *Store) Subscribe(ctx context.Context) iter.Seq2[Event, error] {
	events := s.events.Subscribe(ctx)
	return func(yield func(Event, error) bool) {
		for e, err := range events {
			e.Memory = e.Memory.clone() // each reader gets its own
			if !yield(e, err) {
				return
			}
		}
	}
}

func (s *Store) publish(t EventType, memories ...*Memory) {
	for _, m := range memories {
		s.events.Publish(Event{t, *m})
	}
}
