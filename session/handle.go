package session

import (
	"fmt"
	"time"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/approval"
	"github.com/sessioncore/sessioncore/internal/ids"
	"github.com/sessioncore/sessioncore/internal/jsonx"
)

// A Handle is a session's state machine and meter. It is a plain value that
// does no I/O and is handed the time; it is not safe for concurrent change. Its
// JSON is an entry of parked-sessions.json, and keeps unknown members.
type Handle struct {
	ID      string
	AgentID string
	Status  Status
	// Policy is the session's own. One that is stored for it beats it; see
	// [approval.Gate.Effective].
	Policy approval.Policy
	// Metadata is open JSON. Once stored, its numbers are json.Numbers.
	Metadata map[string]any

	CreatedAt       time.Time
	LastActiveAt    time.Time
	StatusEnteredAt time.Time
	// Runtime and Idle count up to StatusEnteredAt. [Handle.Usage] adds the time
	// since.
	Runtime time.Duration
	Idle    time.Duration

	unknown jsonx.Object // never changed in place, so copies may share it
}

// NewHandle returns a running, strict session with a new id.
func NewHandle(agentID string, now time.Time) (Handle, error) {
	if agentID == "" {
		return Handle{}, fmt.Errorf("session: %w: an agent id is required", sessioncore.ErrInvalid)
	}
	return Handle{
		ID: ids.New("sess_", 16), AgentID: agentID, Status: StatusRunning, Policy: approval.PolicyStrict,
		CreatedAt: now, LastActiveAt: now, StatusEnteredAt: now,
	}, nil
}

// Move changes the status and books the time spent in the old one. Moving to
// the current status does nothing; a move that the old status does not lead to
// returns ErrState.
func (h *Handle) Move(to Status, now time.Time) error {
	if to == h.Status {
		return nil
	}
	if !h.Status.leadsTo(to) {
		return fmt.Errorf("session %s: %w: it is %s and cannot become %s", h.ID, sessioncore.ErrState, h.Status, to)
	}
	h.enter(to, now)
	return nil
}

// Touch records activity, and wakes an idle or parked session. It returns
// ErrState for a closed one.
func (h *Handle) Touch(now time.Time) error {
	if err := h.Move(StatusRunning, now); err != nil {
		return err
	}
	h.LastActiveAt = later(h.LastActiveAt, now)
	return nil
}

// Usage returns the session's meter as of now.
func (h Handle) Usage(now time.Time) Usage {
	u := Usage{Sessions: 1, Runtime: h.Runtime, Idle: h.Idle}
	elapsed := max(0, now.Sub(h.StatusEnteredAt))
	switch h.Status {
	case StatusRunning:
		u.Active, u.Runtime = 1, u.Runtime+elapsed
	case StatusIdle:
		u.Active, u.Idle = 1, u.Idle+elapsed
	}
	return u
}

// enter never moves a timestamp back, or the time that a clock repeats after a
// step back would be counted twice.
func (h *Handle) enter(to Status, now time.Time) {
	u := h.Usage(now)
	h.Status, h.Runtime, h.Idle = to, u.Runtime, u.Idle
	h.StatusEnteredAt, h.LastActiveAt = later(h.StatusEnteredAt, now), later(h.LastActiveAt, now)
}

// orphan accounts for a session without an owner: if it was left running, it
// has been idle since its last activity.
func (h *Handle) orphan() {
	if h.Status == StatusRunning {
		h.enter(StatusIdle, h.LastActiveAt)
	}
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
