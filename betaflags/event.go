package betaflags

import (
	"context"
	"iter"
)

// An EventType says what happened to a flag.
type EventType string

// The types of event.
const (
	EventEnabled  EventType = "enabled"
	EventDisabled EventType = "disabled"
)

// An Event reports that a flag changed.
type Event struct {
	Type EventType `json:"type"`
	Flag string    `json:"flag"`
}

// Subscribe returns the changes made through f from now until ctx ends, in
// order. A reader that falls far behind ends with ErrLagged.
func (f *Flags) Subscribe(ctx context.Context) iter.Seq2[Event, error] {
	return f.events.Subscribe(ctx)
}
