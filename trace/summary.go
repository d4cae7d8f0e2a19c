package trace

import (
	"container/list"
	"maps"
	"slices"
	"time"

	"github.com/sessioncore/sessioncore/internal/jsonx"
)

// A Summary adds up all that a session has recorded, also what the ring no
// longer holds.
type Summary struct {
	SessionID   string
	Count       int
	First, Last time.Time
	ByType      map[EventType]int
	// Errors counts the error events.
	Errors       int
	CostUSD      float64
	InputTokens  int64
	OutputTokens int64
}

// MarshalJSON implements json.Marshaler. Times are in Unix milliseconds, and
// null if there is no event.
func (s Summary) MarshalJSON() ([]byte, error) {
	var first, last *int64
	if s.Count > 0 {
		first, last = new(s.First.UnixMilli()), new(s.Last.UnixMilli())
	}
	return jsonx.Marshal(struct {
		SessionID    string            `json:"sessionId"`
		Count        int               `json:"count"`
		First        *int64            `json:"firstTs"`
		Last         *int64            `json:"lastTs"`
		ByType       map[EventType]int `json:"byType"`
		Errors       int               `json:"errors"`
		CostUSD      float64           `json:"costUsd"`
		InputTokens  int64             `json:"inputTokens"`
		OutputTokens int64             `json:"outputTokens"`
	}{s.SessionID, s.Count, first, last, s.ByType, s.Errors, s.CostUSD, s.InputTokens, s.OutputTokens})
}

// totals is a Summary with its counts by type in an array.
type totals struct {
	Summary
	byType [len(eventTypes)]int
}

func (t *totals) add(e *Event, kind int) {
	if t.Count++; t.Count == 1 {
		t.First = e.Time
	}
	t.Last = e.Time
	t.byType[kind]++
	if e.Type == EventCost {
		t.CostUSD += e.Payload.CostUSD
		t.InputTokens += e.Payload.InputTokens
		t.OutputTokens += e.Payload.OutputTokens
	}
}

// totalsOf returns a session's totals and marks it as the latest to record.
func (r *Recorder) totalsOf(sessionID string) *totals {
	el := r.sessions[sessionID]
	if el == nil {
		// With a bound of at least the capacity, the ring holds nothing of the
		// session that goes.
		if len(r.sessions) >= max(MaxSessions, r.capacity) {
			r.forget(r.recent.Back())
		}
		el = r.recent.PushFront(&totals{Summary: Summary{SessionID: sessionID}})
		r.sessions[sessionID] = el
	}
	r.recent.MoveToFront(el)
	return el.Value.(*totals)
}

func (r *Recorder) forget(el *list.Element) {
	delete(r.sessions, r.recent.Remove(el).(*totals).SessionID)
}

// Summary adds up a session's events. For an unknown session it counts none.
func (r *Recorder) Summary(sessionID string) Summary {
	t := totals{Summary: Summary{SessionID: sessionID}}
	r.mu.Lock()
	if el := r.sessions[sessionID]; el != nil {
		t = *el.Value.(*totals)
	}
	r.mu.Unlock()
	t.ByType = map[EventType]int{}
	for i, n := range t.byType {
		if n > 0 {
			t.ByType[eventTypes[i]] = n
		}
	}
	t.Errors = t.ByType[EventError]
	return t.Summary
}

// Sessions returns the ids of the sessions that have a summary, sorted.
func (r *Recorder) Sessions() []string {
	r.mu.Lock()
	ids := slices.AppendSeq(make([]string, 0, len(r.sessions)), maps.Keys(r.sessions))
	r.mu.Unlock()
	slices.Sort(ids)
	return ids
}
