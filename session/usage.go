package session

import (
	"context"
	"encoding/json"
	"time"
)

// Usage is the time that one or more sessions have taken.
type Usage struct {
	Sessions int
	// Active counts the sessions that are running or idle.
	Active  int
	Runtime time.Duration
	Idle    time.Duration
}

// SessionHours returns the runtime in hours. Idle time is not in it.
func (u Usage) SessionHours() float64 { return u.Runtime.Hours() }

// MarshalJSON implements json.Marshaler.
func (u Usage) MarshalJSON() ([]byte, error) {
	return json.Marshal(struct {
		Sessions int     `json:"sessionCount"`
		Active   int     `json:"activeCount"`
		Runtime  int64   `json:"runtimeMs"`
		Idle     int64   `json:"idleMs"`
		Hours    float64 `json:"sessionHours"`
	}{u.Sessions, u.Active, u.Runtime.Milliseconds(), u.Idle.Milliseconds(), u.SessionHours()})
}

func (u Usage) plus(v Usage) Usage {
	return Usage{u.Sessions + v.Sessions, u.Active + v.Active, sum(u.Runtime, v.Runtime), sum(u.Idle, v.Idle)}
}

// Usage returns one session's usage as of now.
func (m *Manager) Usage(ctx context.Context, id string) (Usage, error) {
	s, err := m.Get(ctx, id)
	if err != nil {
		return Usage{}, err
	}
	return s.Usage(m.now()), nil
}

// TotalUsage adds up the sessions that the filter selects.
func (m *Manager) TotalUsage(ctx context.Context, f Filter) (Usage, error) {
	var total Usage
	now := m.now()
	if err := m.each(ctx, f, func(s Session) { total = total.plus(s.Usage(now)) }); err != nil {
		return Usage{}, err
	}
	return total, nil
}

// UsageByAgent adds up all sessions, by agent id.
func (m *Manager) UsageByAgent(ctx context.Context) (map[string]Usage, error) {
	totals, now := map[string]Usage{}, m.now()
	if err := m.each(ctx, Filter{}, func(s Session) { totals[s.AgentID] = totals[s.AgentID].plus(s.Usage(now)) }); err != nil {
		return nil, err
	}
	return totals, nil
}
