package streamjson

import (
	"cmp"
	"context"
	"strings"

	"github.com/sessioncore/sessioncore/approval"
	"github.com/sessioncore/sessioncore/host"
	"github.com/sessioncore/sessioncore/planmode"
	"github.com/sessioncore/sessioncore/planreview"
)

// underReview returns the revision of the last plan sent, if it has steps that
// await a verdict, and otherwise 0.
func (c *conn) underReview() int {
	if plan := c.shown.Load(); plan != nil && plan.Planning() && len(plan.Steps) > 0 {
		return plan.Revision
	}
	return 0
}

func (c *conn) plan(ctx context.Context) (planmode.Plan, error) {
	return c.session.Host().Plans().Get(ctx, c.session.ID())
}

func (c *conn) showPlan(plan planmode.Plan, note string) {
	update := plan.Update()
	update.Note = cmp.Or(note, update.Note)
	c.shown.Store(&plan)
	c.out.write("plan_update", update)
}

// control carries out a plan message, and returns the turn that follows from it,
// if any. Even a message that fails is answered with the plan as it stands.
func (c *conn) control(ctx context.Context, r request) job {
	var err error
	switch r.action {
	case planreview.ActionRevise, planreview.ActionRegenerate:
		return c.turn(func(s *host.Session, ctx context.Context) events {
			return s.RevisePlan(ctx, r.action, feedback(r.review))
		})
	case planreview.ActionApprove:
		var plan planmode.Plan
		yes := host.PlanApproval{Revision: cmp.Or(r.revision, c.underReview()), Review: r.review}
		if plan, err = c.session.ApprovePlan(ctx, yes); err == nil {
			c.showPlan(plan, "")
			return c.turn((*host.Session).RunPlan)
		}
	case planreview.ActionReject:
		_, err = c.session.RejectPlan(ctx, host.PlanRejection{Review: r.review})
	case planreview.ActionEnter:
		err = c.session.SetMode(ctx, approval.ModePlan)
	}
	plan, readErr := c.plan(ctx)
	switch {
	case readErr != nil:
		c.out.fail(r.line, cmp.Or(err, readErr))
	case r.action == planreview.ActionApprove && len(plan.Update().Items) == 0:
		c.showPlan(plan, "nothing to approve")
	default:
		c.out.fail(r.line, err)
		c.showPlan(plan, "")
	}
	return nil
}

// feedback returns a review's document, and after it the comments that it lacks
// because it was cut or left out.
func feedback(review planreview.Review) string {
	parts := []string{review.Snapshot}
	for _, comment := range review.Comments[:min(len(review.Comments), planreview.MaxComments)] {
		if !strings.Contains(review.Snapshot, comment.Text) {
			parts = append(parts, "Comment on "+cmp.Or(comment.ItemID, "the plan")+": "+comment.Text)
		}
	}
	return strings.TrimSpace(strings.Join(parts, "\n\n"))
}
