package host

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/sessioncore/sessioncore/approval"
	"github.com/sessioncore/sessioncore/ideindex"
	"github.com/sessioncore/sessioncore/planmode"
	"github.com/sessioncore/sessioncore/transcript"
)

// approvalGate returns an error unless the call is allowed. waited tells that a
// person or a reviewer had to allow it.
func (t *turn) approvalGate(ctx context.Context, p *passage) (waited bool, err error) {
	var shell struct {
		Command string `json:"command"`
	}
	_ = json.Unmarshal(p.call.Args, &shell) // only for show, and most tools have none
	prompt := approval.Prompt{SessionID: t.s.id, TurnID: t.id, CallID: p.call.ID, Tool: p.call.Name, Command: shell.Command}
	if n := len(p.ancestors); n > 0 {
		prompt.RootID = p.ancestors[n-1].SessionID
	}
	var confirmer approval.Confirmer
	if local := t.s.opts.Confirmer; local != nil {
		confirmer = t.h.confirmer(local)
	}
	result, err := t.h.gate.Decide(ctx, approval.Request{
		SessionID: t.s.id, TurnID: t.id, CallID: p.call.ID, Tool: p.call.Name, Args: p.call.Args, Command: shell.Command,
		Rating: p.rating, Policy: t.session.Policy, Posture: t.session.Posture, Ancestors: p.ancestors,
		PlanApproved: p.step.Verdict == planmode.VerdictApproved, Confirmer: confirmer,
		OnAsk: func(ctx context.Context, asked approval.Prompt) error {
			t.h.announce(t.outermost().session, "", ideindex.StatusWaitingApproval)
			return t.keepApproval(ctx, approval.Event{Type: approval.EventRequested, Prompt: asked})
		},
	})
	if result.Asked {
		t.h.announce(t.outermost().session, "", ideindex.StatusRunning)
	}
	plain := result.Via == approval.ViaPolicy || result.Via == approval.ViaPlan
	if !plain {
		prompt.ID, prompt.Risk, prompt.Reason = result.ID, result.Risk, p.rating.Reason
		decided := approval.Event{Type: approval.EventDecided, Prompt: prompt, Result: result}
		err = errors.Join(err, t.keepApproval(context.WithoutCancel(ctx), decided))
	}
	if err == nil && !result.Allowed() {
		err = errors.New(result.Denial.Text())
	}
	return !plain, err
}

// keepApproval stores an approval event and announces it. A child's is stored
// with its root too, since that is the session which a person follows.
func (t *turn) keepApproval(ctx context.Context, e approval.Event) error {
	err := t.history.Append(ctx, transcript.NewEvent(storedApproval, t.id, storedDecision{e}))
	if root := e.Prompt.RootID; err == nil && root != "" {
		_, err = t.h.transcripts.Append(ctx, root, transcript.NewEvent(storedApproval, "", storedDecision{e}))
	}
	if err == nil {
		t.notify(Event{Type: EventApproval, Approval: &e})
	}
	return err
}
