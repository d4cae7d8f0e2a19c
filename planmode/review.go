package planmode

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/approval"
	"github.com/sessioncore/sessioncore/planreview"
)

// An Approval is a person's yes to one revision of a plan.
type Approval struct {
	// Revision is the [Plan.Revision] that the person saw. Any other than the
	// current one, 0 included, fails with [ErrStale].
	Revision int
	// Posture is the session's, and is only recorded in the lock.
	Posture approval.Posture
	Comment string
}

// Approve approves every step and sets the execution lock. It runs nothing.
func (m *Manager) Approve(ctx context.Context, sessionID string, a Approval) (Plan, error) {
	return m.approve(ctx, sessionID, a, nil)
}

// ApprovePartial approves the steps named. It rejects the others, and with them
// the steps that need them.
func (m *Manager) ApprovePartial(ctx context.Context, sessionID string, a Approval, stepIDs []string) (Plan, error) {
	if len(stepIDs) == 0 {
		return Plan{}, planError(sessionID, errNoStepID)
	}
	return m.approve(ctx, sessionID, a, stepIDs)
}

func (m *Manager) approve(ctx context.Context, sessionID string, a Approval, only []string) (Plan, error) {
	return m.update(ctx, sessionID, func(r *record) (EventType, error) {
		switch err := r.require(r.Planning()); {
		case err != nil:
			return unchanged, err
		case len(r.Steps) == 0:
			return unchanged, ErrEmpty
		case a.Revision != r.Revision:
			return unchanged, fmt.Errorf("%w: revision %d was approved, but it is at %d", ErrStale, a.Revision, r.Revision)
		}
		for _, id := range only {
			if r.step(id) == nil {
				return unchanged, errNoStep(id)
			}
		}
		r.State, r.Review, r.Comment, r.ExpiresAt = StateApproved, ReviewApproved, a.Comment, r.now.Add(m.opts.Expiry)
		for i, s := range r.Steps {
			r.Steps[i].Status = StepApproved
			if only != nil && !slices.Contains(only, s.ID) {
				r.Steps[i].Status, r.Review = StepRejected, ReviewPartial
			}
		}
		r.block(StepRejected)
		if r.first(StepApproved) == nil {
			return unchanged, fmt.Errorf("%w: every step named needs one that is not", sessioncore.ErrInvalid)
		}
		r.Lock = new(planreview.NewLock(r.Update(), a.Posture.PermissionMode()))
		r.Lock.CreatedAt.Time = r.now.Truncate(time.Millisecond).UTC()
		return EventApproved, nil
	})
}

// A Rejection is a person's no to a plan. Both fields are optional.
type Rejection struct {
	Reason string `json:"reason"`
	// Feedback says what a next version should do better.
	Feedback string `json:"feedback"`
}

// Reject ends an active plan and rejects the steps that have not started. The
// gate goes on refusing those exact calls until the session's next plan, or
// [Manager.Exit].
func (m *Manager) Reject(ctx context.Context, sessionID string, why Rejection) (Plan, error) {
	return m.update(ctx, sessionID, func(r *record) (EventType, error) {
		if !r.Active() {
			return unchanged, r.wrongState()
		}
		for i, s := range r.Steps {
			if s.Status == StepPending || s.Status == StepApproved {
				r.Steps[i].Status = StepRejected
			}
		}
		r.Review, r.Comment, r.Feedback = ReviewRejected, why.Reason, why.Feedback
		r.end(StateRejected)
		return EventRejected, nil
	})
}
