package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/llm"
	"github.com/sessioncore/sessioncore/planmode"
	"github.com/sessioncore/sessioncore/stream"
	"github.com/sessioncore/sessioncore/transcript"
)

// ExecutePlan starts a turn that calls the approved steps' tools without the
// model, until the plan is over or paused. A step that fails is no error: see
// the plan's state. If the turn is interrupted before a step's tool has started,
// the step stays approved and the plan is paused. A step that a crash cut off
// is failed first; if that ends the plan, the error is ErrState.
func (s *Session) ExecutePlan(ctx context.Context) iter.Seq2[stream.Event, error] {
	return s.execute(ctx, func(ctx context.Context, run planmode.Runner) (planmode.Plan, error) {
		return s.h.plans.Execute(ctx, s.id, run)
	})
}

// ExecutePlanStep is [Session.ExecutePlan] for one step, or for the next one if
// stepID is empty.
func (s *Session) ExecutePlanStep(ctx context.Context, stepID string) iter.Seq2[stream.Event, error] {
	return s.execute(ctx, func(ctx context.Context, run planmode.Runner) (planmode.Plan, error) {
		return s.h.plans.ExecuteStep(ctx, s.id, stepID, run)
	})
}

func (s *Session) execute(ctx context.Context, steps func(context.Context, planmode.Runner) (planmode.Plan, error)) iter.Seq2[stream.Event, error] {
	return s.run(ctx, func(ctx context.Context, t *turn) error {
		plan, err := s.h.plans.Get(ctx, s.id)
		if err != nil {
			return err
		}
		switch { // before the turn is stored
		case !plan.Locked():
			return fmt.Errorf("session %s: %w: nothing is approved: its plan is in the state %q", s.id, sessioncore.ErrState, plan.State)
		case plan.Expired:
			return fmt.Errorf("session %s: %w", s.id, planmode.ErrExpired)
		case plan.Paused:
			return fmt.Errorf("session %s: %w: its plan is paused", s.id, sessioncore.ErrState)
		}
		if err := t.begin(ctx, "Execute the approved plan."); err != nil {
			return err
		}
		ctx, abort := context.WithCancelCause(ctx)
		defer abort(nil)
		_, err = steps(ctx, func(ctx context.Context, call llm.ToolCall) llm.ToolResult {
			result, err := t.runStep(ctx, call)
			if err != nil {
				abort(err)
			}
			return result
		})
		return cmp.Or(context.Cause(ctx), err)
	})
}

// runStep makes a step's call as the model would have, so that the history shows
// it. A step whose tool was kept from running by an interruption or by the store
// is handed back, not failed.
func (t *turn) runStep(ctx context.Context, call llm.ToolCall) (llm.ToolResult, error) {
	steady := context.WithoutCancel(ctx)
	step, err := t.h.plans.Check(steady, planmode.Call{SessionID: t.s.id, ToolCall: call})
	if err != nil {
		return call.Fail(err.Error()), err
	}
	asks := llm.Message{Role: llm.RoleAssistant, Parts: []llm.Part{{Type: llm.PartToolCall, Call: &call}}}
	if err := t.history.Append(steady, transcript.Message(t.id, asks)...); err != nil {
		return call.Fail(err.Error()), errors.Join(err, t.h.plans.Release(steady, step))
	}
	t.showCall(call)
	result, refusal := t.dispatch(ctx, call)
	if refusal != nil && ctx.Err() != nil {
		t.h.warn("could not hand back a plan's step", t.s.id, t.h.plans.Release(steady, step))
	}
	return t.keepResult(ctx, call, result, refusal)
}
