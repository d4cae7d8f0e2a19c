package planmode

import (
	"context"
	"fmt"

	"github.com/sessioncore/sessioncore"
)

// BeginTurn hands an approved plan to a turn, in which the model makes the calls
// that [Plan.Instructions] lists. Other turns need not be announced; one that
// starts a step counts as executing from then on.
func (m *Manager) BeginTurn(ctx context.Context, sessionID, turnID string) (Plan, error) {
	if turnID == "" {
		return Plan{}, planError(sessionID, fmt.Errorf("%w: the turn has no id", sessioncore.ErrInvalid))
	}
	return m.update(ctx, sessionID, func(r *record) (EventType, error) {
		if err := r.runnable(); err != nil {
			return unchanged, err
		}
		r.State, r.TurnID = StateExecuting, turnID
		return EventExecuting, nil
	})
}

// EndTurn is for the end of every turn, and works even if ctx has ended.
// finished says that the model stopped by itself, not through an interruption,
// an error or a limit.
//
// A plan that is being written and has steps becomes [StatePlanReady].
//
// If the turn was executing the plan and finished, the steps that the model
// skipped or called with other arguments fail as not run, and the plan ends, so
// that neither the lock nor an unused approval lingers. If the turn did not
// finish, or the plan is paused, those steps stay approved for another turn or
// for [Manager.Execute].
func (m *Manager) EndTurn(ctx context.Context, sessionID, turnID string, finished bool) (Plan, error) {
	return m.update(context.WithoutCancel(ctx), sessionID, func(r *record) (EventType, error) {
		if r.State == StateAnalyzing && len(r.Steps) > 0 {
			r.State = StatePlanReady
			return EventReady, nil
		}
		if r.TurnID == "" || r.Locked() && r.TurnID != turnID {
			return unchanged, nil
		}
		if r.TurnID = ""; finished && r.runnable() == nil {
			r.failAll(StepApproved, "not run: the turn ended without this exact call")
		}
		return EventTurnEnded, nil
	})
}
