package host

import (
	"context"
	"errors"
	"fmt"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/agentdef"
	"github.com/sessioncore/sessioncore/approval"
	"github.com/sessioncore/sessioncore/internal/jsonx"
	"github.com/sessioncore/sessioncore/llm"
	"github.com/sessioncore/sessioncore/planmode"
	"github.com/sessioncore/sessioncore/session"
	"github.com/sessioncore/sessioncore/transcript"
)

// A Session names a session of a host. It holds no state of its own, costs
// nothing to keep, and is safe for concurrent use.
type Session struct {
	h    *Host
	id   string
	opts TurnOptions
}

// ID returns the session's id.
func (s *Session) ID() string { return s.id }

// Host returns the host that s came from.
func (s *Session) Host() *Host { return s.h }

// Info describes a session at one moment.
type Info struct {
	ID       string
	Title    string
	AgentID  string
	ParentID string
	// Agent is nil for a session that was made without one.
	Agent           *agentdef.Definition
	Provider, Model string
	Status          session.Status
	// Mode is plan for as long as a plan is being written or reviewed.
	Mode approval.Mode
	// Policy and Posture are those in force.
	Policy  approval.Policy
	Posture approval.Posture
	Budget  session.Budget
	Spent   session.Spent
	// Workspace is the folder in which the session was made, if there was one.
	Workspace    string
	MessageCount int
	// ForkedFrom is the id of the session that this one was forked from.
	ForkedFrom string
}

// MarshalJSON implements [encoding/json.Marshaler], in the form of a thread of
// the hosted API.
func (i Info) MarshalJSON() ([]byte, error) {
	return jsonx.Marshal(struct {
		ID           string           `json:"id"`
		Title        string           `json:"title"`
		AgentID      string           `json:"agent_id"`
		ParentID     string           `json:"parent_id,omitempty"`
		Provider     string           `json:"provider"`
		Model        string           `json:"model"`
		Status       session.Status   `json:"status"`
		Mode         approval.Mode    `json:"mode"`
		Policy       approval.Policy  `json:"policy"`
		Posture      approval.Posture `json:"permission_posture"`
		Workspace    string           `json:"workspace,omitempty"`
		MessageCount int              `json:"message_count"`
		ForkedFrom   string           `json:"forked_from,omitempty"`
	}{i.ID, i.Title, i.AgentID, i.ParentID, i.Provider, i.Model, i.Status, i.Mode, i.Policy, i.Posture, i.Workspace, i.MessageCount, i.ForkedFrom})
}

// Info describes the session. It works while another host runs a turn.
func (s *Session) Info(ctx context.Context) (Info, error) {
	record, _, err := s.record(ctx)
	if err != nil {
		return Info{}, err
	}
	set, setErr := settingsOf(record)
	authority, gateErr := s.h.gate.Effective(ctx, s.id, record.Setting())
	plan, planErr := s.h.plans.Get(ctx, s.id)
	log, logErr := s.h.transcripts.Get(ctx, s.id)
	if err := errors.Join(setErr, gateErr, planErr, ignore(logErr, sessioncore.ErrNotFound)); err != nil {
		return Info{}, err
	}
	info := Info{
		ID: s.id, Title: log.Title, AgentID: record.AgentID, ParentID: record.ParentID, Agent: set.Agent,
		Provider: log.Provider, Model: log.Model, Status: record.Status, Mode: record.Mode,
		Policy: authority.Policy, Posture: authority.Posture, Budget: record.Budget, Spent: record.Spent,
		MessageCount: log.MessageCount, ForkedFrom: log.ForkedFrom.SessionID,
	}
	info.Workspace, _ = record.Metadata["cwd"].(string)
	if plan.Planning() {
		info.Mode = approval.ModePlan
	}
	return info, nil
}

// Messages returns the history that the next turn would continue.
func (s *Session) Messages(ctx context.Context) ([]llm.Message, error) {
	return readHistory(ctx, s, (*transcript.History).Messages)
}

// Turns returns the session's turns, oldest first.
func (s *Session) Turns(ctx context.Context) ([]transcript.Turn, error) {
	return readHistory(ctx, s, (*transcript.History).Turns)
}

func readHistory[T any](ctx context.Context, s *Session, view func(*transcript.History) []T) ([]T, error) {
	var err error
	history := s.h.loaded(s.id)
	if history != nil {
		err = history.Refresh(ctx)
	} else {
		history, err = s.h.transcripts.History(ctx, s.id)
	}
	if errors.Is(err, sessioncore.ErrNotFound) {
		_, _, err = s.record(ctx) // a session may have no transcript yet
		return nil, err
	} else if err != nil {
		return nil, err
	}
	return view(history), nil
}

// SetPolicy stores the session's policy, and with it the posture. It holds from
// the next decision, also in a running turn and in other processes.
func (s *Session) SetPolicy(ctx context.Context, policy approval.Policy) error {
	parsed, err := approval.ParsePolicy(string(policy))
	if err != nil {
		return err
	}
	if _, _, err := s.record(ctx); err != nil {
		return err
	}
	return s.h.gate.Set(ctx, s.id, approval.Setting{Policy: parsed})
}

// SetPosture is [Session.SetPolicy] in the terms of a posture.
func (s *Session) SetPosture(ctx context.Context, posture approval.Posture) error {
	parsed, err := approval.ParsePosture(string(posture))
	if err != nil {
		return err
	}
	record, _, err := s.record(ctx)
	if err != nil {
		return err
	}
	current, err := s.h.gate.Effective(ctx, s.id, record.Setting())
	if err != nil {
		return err
	}
	return s.h.gate.Set(ctx, s.id, current.WithPosture(parsed))
}

// SetMode changes the mode and leaves the posture alone. The plan mode starts a
// plan. Another mode gives up a plan that is not approved yet, and lifts the ban
// on the calls of one that was rejected.
func (s *Session) SetMode(ctx context.Context, mode approval.Mode) error {
	if mode == "" {
		return fmt.Errorf("session %s: %w: no mode is given", s.id, sessioncore.ErrInvalid)
	}
	if err := checkSpelling(mode, approval.ParseMode); err != nil {
		return err
	}
	if mode == approval.ModePlan {
		if _, _, err := s.record(ctx); err != nil {
			return err
		}
		_, err := s.h.plans.Enter(ctx, s.id, planmode.Goal{})
		return err
	}
	if err := s.update(ctx, func(record *session.Session) { record.Mode = mode }); err != nil {
		return err
	}
	plan, err := s.h.plans.Get(ctx, s.id)
	if err == nil && (plan.Planning() || plan.State == planmode.StateRejected) {
		_, err = s.h.plans.Exit(ctx, s.id)
	}
	return err
}

// SetBudget replaces the budget. After raising one that stopped a turn, go on
// with [Session.Continue].
func (s *Session) SetBudget(ctx context.Context, budget session.Budget) error {
	return s.update(ctx, func(record *session.Session) { record.Budget = budget })
}

func (s *Session) update(ctx context.Context, change func(*session.Session)) error {
	_, err := adopting(ctx, s, func(ctx context.Context, id string) (session.Session, error) {
		return s.h.sessions.Update(ctx, id, func(record *session.Session) error {
			change(record)
			return nil
		})
	})
	return err
}

// holding runs f while no turn can start. It returns ErrBusy if one is running.
func (s *Session) holding(ctx context.Context, f func(ctx context.Context, record session.Session) error) error {
	hold, err := adopting(ctx, s, s.h.sessions.Hold)
	if err != nil {
		return err
	}
	defer func() { s.h.warn("could not release a session", s.id, hold.End()) }()
	err = f(withAccount(hold.Context(), s.id, ""), hold.Session)
	if cause := context.Cause(hold.Context()); errors.Is(err, context.Canceled) && errors.Is(cause, sessioncore.ErrLeaseLost) {
		return cause
	}
	return err
}

// history returns the history of a session that the caller owns, with whatever
// a dead owner left open settled.
func (s *Session) history(ctx context.Context) (*transcript.History, error) {
	history := s.h.reside(s.id, nil)
	if history == nil {
		var err error
		if history, err = s.loadHistory(ctx); err != nil {
			return nil, err
		}
		s.h.reside(s.id, history)
	}
	if _, err := history.Repair(ctx); err != nil {
		s.h.evict(s.id)
		return nil, err
	}
	if _, err := s.h.plans.Recover(ctx, s.id); err != nil {
		return nil, err
	}
	return history, nil
}

func (s *Session) loadHistory(ctx context.Context) (*transcript.History, error) {
	history, err := s.h.transcripts.History(ctx, s.id)
	if errors.Is(err, sessioncore.ErrNotFound) {
		_, err = s.h.transcripts.Create(ctx, s.id, transcript.Start(s.h.header("", nil)))
		if err = ignore(err, sessioncore.ErrExists); err == nil {
			history, err = s.h.transcripts.History(ctx, s.id)
		}
	}
	if err != nil {
		return nil, err
	}
	for _, damage := range history.Skipped() {
		s.h.warn("skipped a line of the transcript", s.id, fmt.Errorf("at byte %d: %w", damage.Offset, damage.Cause))
	}
	return history, nil
}
