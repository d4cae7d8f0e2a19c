package planmode

import (
	"cmp"
	"context"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/internal/ids"
)

// A Goal says what a plan is for. Both fields are optional.
type Goal struct {
	Task string `json:"task"`
	// Reason says why the task needs a plan.
	Reason string `json:"reason"`
}

// Init is for a session that was just created: it enters plan mode if
// [Options.DefaultEnabled] is set.
func (m *Manager) Init(ctx context.Context, sessionID string) error {
	if !m.opts.DefaultEnabled {
		return nil
	}
	_, err := m.Enter(ctx, sessionID, Goal{Reason: "sessions start in plan mode"})
	return err
}

// Enter starts a plan. A session that is planning already keeps its plan, and
// one whose plan has expired gets the next version. While an approved plan is
// unfinished, Enter returns ErrState.
func (m *Manager) Enter(ctx context.Context, sessionID string, goal Goal) (Plan, error) {
	return m.update(ctx, sessionID, func(r *record) (EventType, error) {
		switch {
		case r.Expired:
			return EventEntered, r.open(goal, true)
		case r.Planning():
			return unchanged, nil
		case r.Locked():
			return unchanged, r.wrongState()
		}
		return EventEntered, r.open(goal, false)
	})
}

// Revise sets the latest plan aside, whatever its state, and opens its next
// version with no steps. It serves both "request changes" and "regenerate",
// which differ only in what the model is told.
func (m *Manager) Revise(ctx context.Context, sessionID, feedback string) (Plan, error) {
	return m.update(ctx, sessionID, func(r *record) (EventType, error) {
		if r.ID == "" {
			return unchanged, r.wrongState()
		}
		r.Feedback = cmp.Or(feedback, r.Feedback)
		return EventEntered, r.open(Goal{}, true)
	})
}

// Exit leaves plan mode. The session's calls go to the approval gate again,
// including those that the last plan rejected. A step that is running is still
// settled.
func (m *Manager) Exit(ctx context.Context, sessionID string) (Plan, error) {
	return m.update(ctx, sessionID, func(r *record) (EventType, error) {
		if r.ID == "" || r.Exited {
			return unchanged, nil
		}
		if r.Exited = true; r.Active() {
			r.end(StateInactive)
		}
		return EventExited, nil
	})
}

// CopyRejections makes the calls that a finished plan bans in one session banned
// in another, such as its fork: that gets a rejected plan of just those steps.
// If there are some, and the other session has a plan, it returns ErrExists.
func (m *Manager) CopyRejections(ctx context.Context, fromID, toID string) error {
	from, _, err := m.load(ctx, fromID, m.opts.Now())
	if err != nil || from.Active() || from.Exited || from.first(StepRejected) == nil {
		return err
	}
	_, err = m.update(ctx, toID, func(r *record) (EventType, error) {
		if r.ID != "" {
			return unchanged, sessioncore.ErrExists
		}
		if err := r.open(Goal{Task: from.Task, Reason: from.Reason}, false); err != nil {
			return unchanged, err
		}
		for _, s := range from.Steps {
			if s.Status == StepRejected {
				s.Dependencies = s.Dependencies[:0]
				r.Steps = append(r.Steps, s)
			}
		}
		r.Review, r.LastStep = ReviewRejected, from.LastStep
		r.end(StateRejected)
		return EventRejected, nil
	})
	return err
}

// open replaces the record's plan with an empty one.
func (r *record) open(goal Goal, nextVersion bool) error {
	if err := r.idle(); err != nil {
		return err
	}
	old := r.Plan
	*r = record{now: r.now, Plan: Plan{
		ID: ids.New("plan-", 12), SessionID: old.SessionID, Version: 1, Revision: old.Revision + 1,
		State: StateAnalyzing, Review: ReviewPending, Task: goal.Task, Reason: goal.Reason, Steps: []Step{}, CreatedAt: r.now,
	}}
	if nextVersion {
		r.Version, r.PreviousID = old.Version+1, old.ID
		r.Task, r.Reason = cmp.Or(goal.Task, old.Task), cmp.Or(goal.Reason, old.Reason)
	}
	if old.Active() {
		old.end(StateInactive)
	}
	if old.ID != "" {
		r.replaced = &old
	}
	return nil
}
