package session

import (
	"context"
	"iter"
)

// An EventType says what happened to a session.
type EventType string

// The types of event. On a wire they carry the prefix "session.".
const (
	EventCreated EventType = "created"
	EventAdopted EventType = "adopted"
	// EventTouched reports activity in a session that was running or idle.
	EventTouched EventType = "touched"
	EventIdle    EventType = "idle"
	EventParked  EventType = "parked"
	// EventResumed reports that a parked session has woken.
	EventResumed EventType = "resumed"
	EventClosed  EventType = "closed"
	EventRemoved EventType = "removed"
)

// An Event reports a change that has been saved. Subscribers share its
// session's Metadata and Settings, and must not change them.
type Event struct {
	Type    EventType `json:"type"`
	Session Session   `json:"session"`
}

// Subscribe returns the changes that this manager makes, from now until ctx ends
// or the manager closes. A reader who falls too far behind gets ErrLagged.
func (m *Manager) Subscribe(ctx context.Context) iter.Seq2[Event, error] {
	return m.events.Subscribe(ctx)
}

func (m *Manager) publish(t EventType, s Session) {
	if m.events.Active() {
		m.events.Publish(Event{t, s.clone()})
	}
}

func moveEvent(from, to Status) EventType {
	switch {
	case to == StatusClosed:
		return EventClosed
	case to == StatusParked:
		return EventParked
	case from == StatusParked:
		return EventResumed
	case to == StatusIdle:
		return EventIdle
	default:
		return EventTouched
	}
}
