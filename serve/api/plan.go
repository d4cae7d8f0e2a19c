package api

import (
	"cmp"
	"context"
	"fmt"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/host"
	"github.com/sessioncore/sessioncore/planmode"
	"github.com/sessioncore/sessioncore/planreview"
)

func planReply(plan planmode.Plan, err error) (fields, error) {
	if err != nil {
		return nil, err
	}
	return fields{"plan": plan}, nil
}

// onPlan makes a starter of an operation that takes nothing but the session.
func onPlan(operation func(context.Context, string) (planmode.Plan, error)) starter {
	return onSession(func(ctx context.Context, _ *call, s *host.Session, _ none) (fields, error) {
		return planReply(operation(ctx, s.ID()))
	})
}

func (s *Server) enterPlan(ctx context.Context, _ *call, session *host.Session, goal planmode.Goal) (fields, error) {
	return planReply(s.h.Plans().Enter(ctx, session.ID(), goal))
}

func (s *Server) planIsActive(ctx context.Context, _ *call, session *host.Session, _ none) (fields, error) {
	active, err := s.h.Plans().IsActive(ctx, session.ID())
	return fields{"active": active}, err
}

func generatePlan(ctx context.Context, _ *call, s *host.Session, goal planmode.Goal) (fields, error) {
	return planReply(s.GeneratePlan(ctx, goal.Task))
}

// A verdict approves or rejects a plan.
type verdict struct {
	Revision int               `json:"revision"`
	StepIDs  []string          `json:"stepIds"`
	Comment  string            `json:"comment"`
	Reason   string            `json:"reason"`
	Feedback string            `json:"feedback"`
	Review   planreview.Review `json:"review"`
}

// approvePlan looks up the revision that the client was shown as its message
// arrives: one that is sent later is not what it approved.
func approvePlan(partial bool) starter {
	return func(ctx context.Context, c *call) func() (fields, error) {
		id, _ := c.sessionID() // onSession reports a bad one
		shown := c.socket.lastShown(id)
		return onSession(func(ctx context.Context, _ *call, s *host.Session, p verdict) (fields, error) {
			if partial && p.StepIDs == nil {
				return nil, missing("stepIds")
			}
			return planReply(s.ApprovePlan(ctx, host.PlanApproval{
				Revision: cmp.Or(p.Revision, p.Review.Revision, shown), StepIDs: p.StepIDs, Comment: p.Comment, Review: p.Review,
			}))
		})(ctx, c)
	}
}

func rejectPlan(ctx context.Context, _ *call, s *host.Session, p verdict) (fields, error) {
	return planReply(s.RejectPlan(ctx, host.PlanRejection{Rejection: planmode.Rejection{Reason: p.Reason, Feedback: p.Feedback}, Review: p.Review}))
}

// stepFields name a step, and say what becomes of it.
type stepFields struct {
	Action      string        `json:"action"`
	StepID      string        `json:"stepId"`
	AfterStepID string        `json:"afterStepId"`
	Step        planmode.Step `json:"step"`
}

func (s *Server) modifyPlan(ctx context.Context, _ *call, session *host.Session, p stepFields) (fields, error) {
	plans, id := s.h.Plans(), session.ID()
	p.Step.ID = cmp.Or(p.StepID, p.Step.ID)
	switch p.Action {
	case "add":
		return planReply(plans.AddStep(ctx, id, p.AfterStepID, p.Step))
	case "change":
		return planReply(plans.UpdateStep(ctx, id, p.Step))
	case "remove":
		return planReply(plans.RemoveStep(ctx, id, p.Step.ID))
	default:
		return nil, fmt.Errorf("action %q: %w: want add, change or remove", p.Action, sessioncore.ErrInvalid)
	}
}

func (s *Server) planHistory(ctx context.Context, _ *call, session *host.Session, p struct {
	Limit  int                   `json:"limit"`
	Status planmode.ReviewStatus `json:"status"`
	State  planmode.State        `json:"state"`
},
) (fields, error) {
	plans, err := s.h.Plans().History(ctx, session.ID(), planmode.Filter{Limit: p.Limit, Review: p.Status, State: p.State})
	return fields{"plans": list(plans)}, err
}

func (s *Server) executePlan(ctx context.Context, c *call, session *host.Session, _ none) (fields, error) {
	return s.planTurn(ctx, c, session, func(s *host.Session) events { return s.ExecutePlan(ctx) })
}

func (s *Server) executePlanStep(ctx context.Context, c *call, session *host.Session, p stepFields) (fields, error) {
	return s.planTurn(ctx, c, session, func(s *host.Session) events { return s.ExecutePlanStep(ctx, p.StepID) })
}

func (s *Server) runPlan(ctx context.Context, c *call, session *host.Session, _ none) (fields, error) {
	return s.planTurn(ctx, c, session, func(s *host.Session) events { return s.RunPlan(ctx) })
}

func (s *Server) revisePlan(ctx context.Context, c *call, session *host.Session, p struct {
	Feedback   string `json:"feedback"`
	Regenerate bool   `json:"regenerate"`
},
) (fields, error) {
	action := planreview.ActionRevise
	if p.Regenerate {
		action = planreview.ActionRegenerate
	}
	return s.planTurn(ctx, c, session, func(s *host.Session) events { return s.RevisePlan(ctx, action, p.Feedback) })
}

// planTurn streams a turn, and ends with the plan as the turn left it.
func (s *Server) planTurn(ctx context.Context, c *call, session *host.Session, start func(*host.Session) events) (fields, error) {
	result, err := c.turn(session, start)
	if err != nil {
		return result, err
	}
	plan, err := s.h.Plans().Get(ctx, session.ID())
	if err == nil {
		result["plan"] = plan
	}
	return result, err
}
