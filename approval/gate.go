package approval

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/sessioncore/sessioncore/internal/broadcast"
	"github.com/sessioncore/sessioncore/internal/guard"
	"github.com/sessioncore/sessioncore/store"
)

// DefaultTimeout is how long the gate waits for a person or a reviewer.
const DefaultTimeout = 120 * time.Second

// Options configure a [Gate].
type Options struct {
	// Store keeps the sessions' settings. Nil keeps them in memory.
	Store store.Store
	// Default is the policy of a session that has no other. Unset is strict.
	Default Policy
	// Confirmer asks a person. Without one, what needs confirming is denied.
	Confirmer Confirmer
	// Reviewer serves [PostureAutoReview]. Without one, what needs a review is
	// denied.
	Reviewer Reviewer
	// Timeout limits each wait. Zero or less means [DefaultTimeout].
	Timeout time.Duration
	Now     func() time.Time
	Logger  *slog.Logger
}

// A Gate decides whether tool calls may run. It is safe for concurrent use.
type Gate struct {
	opts   Options
	events broadcast.Hub[Event]
}

// New returns a gate.
func New(opts Options) *Gate {
	if opts.Store == nil {
		opts.Store = store.NewMemory()
	}
	if opts.Timeout <= 0 {
		opts.Timeout = DefaultTimeout
	}
	if opts.Now == nil {
		opts.Now = time.Now
	}
	opts.Logger = cmp.Or(opts.Logger, slog.New(slog.DiscardHandler))
	return &Gate{opts: opts}
}

// Decide settles a call, waiting for a person or a reviewer if need be. A
// denial is a result: the only error is the cause of ctx's end, and it comes
// with a denial too. A session whose stored setting cannot be read is strict.
func (g *Gate) Decide(ctx context.Context, req Request) (Result, error) {
	p, d := req.prompt(), g.demand(ctx, req)
	o := g.settle(ctx, req, p, d)
	err := context.Cause(ctx)
	if err != nil {
		o.via, o.reason = ViaCancelled, "the work was stopped"
	}
	result := newResult(p, d, o)
	g.publish(EventDecided, p, result)
	if !result.Allowed() {
		g.publish(EventDenied, p, result)
	}
	return result, err
}

func (g *Gate) demand(ctx context.Context, req Request) demand {
	var d demand
	for _, a := range append([]Ancestor{{req.SessionID, req.Policy, req.Posture}}, req.Ancestors...) {
		s, err := g.Effective(ctx, a.SessionID, Setting{a.Policy, a.Posture})
		if err != nil && ctx.Err() == nil {
			g.opts.Logger.WarnContext(ctx, "the stored policy is unreadable, so the session is strict", "session", a.SessionID, "error", err)
		}
		d.add(s, req.Rating)
	}
	return d
}

func (g *Gate) settle(ctx context.Context, req Request, p Prompt, d demand) outcome {
	switch {
	case ctx.Err() != nil:
		return outcome{via: ViaCancelled}
	case d.refusal == ViaForbidden:
		return outcome{via: ViaForbidden, reason: because("a deny rule forbids it", p.Reason)}
	case d.refusal == ViaPublishing:
		return outcome{via: ViaPublishing, reason: "auto-review never publishes"}
	case d.base() == DecisionAllow:
		return outcome{via: ViaPolicy}
	case req.PlanApproved:
		return outcome{via: ViaPlan}
	}
	if d.review {
		if o := g.review(ctx, p); !o.allows() || !d.confirm {
			return o
		}
	}
	return g.confirm(ctx, p, req.Confirmer, req.OnAsk)
}

func (g *Gate) review(ctx context.Context, p Prompt) outcome {
	if g.opts.Reviewer == nil {
		return outcome{via: ViaReviewError, reason: "it needs a review, and there is no reviewer"}
	}
	ctx, cancel := context.WithTimeout(ctx, g.opts.Timeout)
	defer cancel()
	p = p.clone()
	verdict, err := await(ctx, "reviewer", func() (Verdict, error) { return g.opts.Reviewer.Review(ctx, p) })
	switch {
	case err != nil:
		return outcome{via: ViaReviewError, reason: because("the review failed", err.Error())}
	case verdict.Allow:
		return outcome{via: ViaReviewAllow}
	default:
		return outcome{via: ViaReviewDeny, reason: because("the reviewer refused it", verdict.Reason)}
	}
}

func (g *Gate) confirm(ctx context.Context, p Prompt, c Confirmer, onAsk func(context.Context, Prompt) error) outcome {
	if c == nil {
		c = g.opts.Confirmer
	}
	if c == nil {
		return outcome{via: ViaNoConfirmer, reason: "it needs confirmation, and there is nobody to ask"}
	}
	p.ExpiresAt = g.opts.Now().Add(g.opts.Timeout).UTC()
	waiting, cancel := context.WithTimeout(ctx, g.opts.Timeout)
	defer cancel()

	var o outcome
	approved, err := ask(waiting, c, p.clone(), func() error {
		if onAsk != nil {
			if err := guard.Do("OnAsk", func() error { return onAsk(ctx, p.clone()) }); err != nil {
				return err
			}
		}
		o.asked = true
		g.publish(EventRequested, p, Result{})
		return nil
	})
	switch {
	case err != nil && waiting.Err() != nil:
		o.via, o.reason = ViaTimeout, fmt.Sprintf("nobody answered within %s", g.opts.Timeout)
	case err != nil:
		o.via, o.reason = ViaConfirmError, because("asking for confirmation failed", err.Error())
	case approved:
		o.via = ViaUserConfirm
	default:
		o.via, o.reason = ViaUserDeny, "the user declined it"
	}
	return o
}

func ask(ctx context.Context, c Confirmer, p Prompt, announce func() error) (bool, error) {
	// Concrete types, because a caller's type that embeds an Inbox has its
	// methods too, and must not have its own Confirm skipped.
	switch c := c.(type) {
	case *Inbox:
		return c.post(ctx, p, nil, announce)
	case sharedInbox:
		return c.inbox.post(ctx, p, c.local, announce)
	}
	if err := announce(); err != nil {
		return false, err
	}
	return await(ctx, "confirmer", func() (bool, error) { return c.Confirm(ctx, p) })
}

func because(what, why string) string {
	if why == "" {
		return what
	}
	return what + ": " + why
}
