package trace

import (
	"bytes"
	"cmp"
	"container/list"
	"encoding/json"
	"fmt"
	"log/slog"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/sessioncore/sessioncore"
)

const (
	// DefaultCapacity is how many events the ring holds.
	DefaultCapacity = 10_000
	// DefaultLimit is how many events List returns.
	DefaultLimit = 500
	// MaxSessions is how many sessions have a summary, unless the capacity is
	// higher. Beyond it, the one that has been quiet longest is forgotten.
	MaxSessions = 100_000
)

// Options configure a [Recorder].
type Options struct {
	// Capacity is the size of the ring. Zero is DefaultCapacity.
	Capacity int
	// Sink receives each event, in order, on a goroutine that Close ends.
	Sink func(Event) error
	// OnSinkError is told, on that goroutine, of the sink's errors and panics,
	// and with ErrLagged of events that it missed. Nil logs them.
	OnSinkError func(error)
	// Now stamps events. Nil is time.Now.
	Now    func() time.Time
	Logger *slog.Logger
}

// A Recorder keeps the latest events of all sessions. It is safe for
// concurrent use.
type Recorder struct {
	now      func() time.Time
	capacity int
	sink     *sink

	mu sync.Mutex
	// The event with sequence number n is at (n-1) % capacity. The ring grows
	// as it fills, and a cleared event is zero.
	ring     []Event
	seq      uint64
	sessions map[string]*list.Element
	recent   list.List // of *totals, the latest to record in front
}

// New returns a Recorder. If it has a sink, Close it.
func New(o Options) *Recorder {
	r := &Recorder{now: o.Now, capacity: cmp.Or(max(o.Capacity, 0), DefaultCapacity), sessions: map[string]*list.Element{}}
	if r.now == nil {
		r.now = time.Now
	}
	if o.Sink != nil {
		r.sink = startSink(o)
	}
	return r
}

// Record adds an event. It fails only for one that is malformed.
func (r *Recorder) Record(sessionID string, t EventType, p Payload) error {
	kind, err := t.index()
	if err != nil {
		return err
	}
	if err := check(sessionID, &p); err != nil {
		return err
	}
	p.clip()
	p.Extra = bytes.Clone(p.Extra)
	now := r.now()

	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.ring) < r.capacity {
		r.ring = append(r.ring, Event{})
	}
	r.seq++
	e := r.slot(r.seq)
	*e = Event{SessionID: sessionID, Type: t, Time: now, Seq: r.seq, Payload: p}
	r.totalsOf(sessionID).add(e, kind)
	if r.sink != nil {
		r.sink.offer(e.clone())
	}
	return nil
}

func check(sessionID string, p *Payload) error {
	switch {
	case sessionID == "":
		return fmt.Errorf("trace event: %w: it has no session id", sessioncore.ErrInvalid)
	case math.IsNaN(p.CostUSD) || math.IsInf(p.CostUSD, 0):
		return fmt.Errorf("trace event of %s: %w: the cost is %v", sessionID, sessioncore.ErrInvalid, p.CostUSD)
	case len(p.Extra) > MaxTextSize:
		return fmt.Errorf("trace event of %s: %w: Extra has %d bytes, at most %d", sessionID, sessioncore.ErrLimit, len(p.Extra), MaxTextSize)
	case len(p.Extra) > 0 && !json.Valid(p.Extra):
		return fmt.Errorf("trace event of %s: %w: Extra is not JSON", sessionID, sessioncore.ErrInvalid)
	}
	return nil
}

func (r *Recorder) slot(seq uint64) *Event { return &r.ring[(seq-1)%uint64(r.capacity)] }

func (e *Event) clone() Event {
	c := *e
	c.Payload.Extra = bytes.Clone(c.Payload.Extra)
	return c
}

// A Filter selects events. Its zero value selects the latest of all sessions.
type Filter struct {
	SessionID string
	// Types keeps only these types. Empty keeps all.
	Types []EventType
	// Since and Until are both inclusive.
	Since, Until time.Time
	// Limit keeps the newest so many. Zero is DefaultLimit, and negative all.
	Limit int
}

func (f *Filter) keeps(e *Event) bool {
	return e.Seq != 0 &&
		(f.SessionID == "" || e.SessionID == f.SessionID) &&
		(len(f.Types) == 0 || slices.Contains(f.Types, e.Type)) &&
		!e.Time.Before(f.Since) && (f.Until.IsZero() || !e.Time.After(f.Until))
}

// List returns the events that f selects, oldest first.
func (r *Recorder) List(f Filter) []Event {
	limit := cmp.Or(f.Limit, DefaultLimit)
	events := []Event{}
	r.mu.Lock()
	defer r.mu.Unlock()
	for age := 0; age < len(r.ring) && len(events) != limit; age++ {
		if e := r.slot(r.seq - uint64(age)); f.keeps(e) {
			events = append(events, e.clone())
		}
	}
	slices.Reverse(events)
	return events
}

// Clear forgets a session's events and its summary, and returns how many
// events it took from the ring.
func (r *Recorder) Clear(sessionID string) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	el := r.sessions[sessionID]
	if el == nil {
		return 0
	}
	r.forget(el)
	cleared := 0
	for i := range r.ring {
		if r.ring[i].SessionID == sessionID {
			r.ring[i] = Event{}
			cleared++
		}
	}
	return cleared
}

// Close waits until the sink has had every event so far. Later events are
// still recorded, but reach no sink.
func (r *Recorder) Close() error {
	if r.sink == nil {
		return nil
	}
	r.mu.Lock()
	r.sink.stop()
	r.mu.Unlock()
	<-r.sink.done
	return nil
}
