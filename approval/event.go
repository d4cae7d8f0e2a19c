package approval

import (
	"context"
	"iter"
)

// An EventType says what happened at the gate.
type EventType string

// The types of event. On a wire they carry the prefix "approval.".
const (
	// EventRequested means that a person is being asked.
	EventRequested EventType = "requested"
	// EventDecided follows every decision.
	EventDecided EventType = "decided"
	// EventDenied follows the EventDecided of a denied call.
	EventDenied EventType = "denied"
)

// An Event reports one step of a decision. Subscribers share its arguments and
// denial, and must not change them.
type Event struct {
	Type   EventType `json:"type"`
	Prompt Prompt    `json:"request"`
	// Result is unset for EventRequested.
	Result Result `json:"result,omitzero"`
}

// Subscribe returns the gate's events from now until ctx ends. A reader who
// falls too far behind gets ErrLagged.
func (g *Gate) Subscribe(ctx context.Context) iter.Seq2[Event, error] {
	return g.events.Subscribe(ctx)
}

func (g *Gate) publish(t EventType, p Prompt, r Result) {
	if !g.events.Active() {
		return
	}
	if r.Denial != nil {
		r.Denial = new(*r.Denial)
	}
	g.events.Publish(Event{Type: t, Prompt: p.clone(), Result: r})
}
