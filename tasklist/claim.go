package tasklist

import (
	"context"
	"fmt"
	"time"

	"github.com/sessioncore/sessioncore"
)

// A Claim is the exclusive right to work on a task. It is plain data and may
// be handed to another process.
type Claim struct {
	// Task is the task as it was claimed or last renewed.
	Task Task `json:"task"`
	// Token tells this claim from all others on the task, even those of the
	// same agent. A later claim has a higher one.
	Token int64 `json:"token"`
}

// History entries share these. They are copied before a caller sees them.
var (
	ownerFields  = []string{"status", "assignee"}
	statusFields = []string{"status"}
	noteFields   = []string{"status", "metadata"}
)

// Claim takes a task for agent. It returns ErrTaken if the task is claimed or
// reserved for another, ErrNotReady if it has to wait, and ErrFinal if it is
// over.
func (l *List) Claim(ctx context.Context, id, agent string) (Claim, error) {
	return l.claim(ctx, agent, func() (*node, error) {
		n, err := l.board.find(id)
		switch {
		case err != nil:
			return nil, err
		case n.Status.Final():
			return nil, n.final()
		case n.Status == StatusInProgress, n.Assignee != "" && n.Assignee != agent:
			return nil, n.taken()
		case n.Status == StatusBlocked:
			return nil, fmt.Errorf("task %s: %w: it is blocked", id, ErrNotReady)
		}
		return n, l.board.checkMet(&n.Task)
	})
}

// ClaimNext takes the ready task of the highest priority that agent may have,
// or returns ErrNoneReady.
func (l *List) ClaimNext(ctx context.Context, agent string) (Claim, error) {
	return l.claim(ctx, agent, func() (*node, error) {
		if n := l.board.next(agent); n != nil {
			return n, nil
		}
		return nil, ErrNoneReady
	})
}

func (l *List) claim(ctx context.Context, agent string, choose func() (*node, error)) (Claim, error) {
	if agent == "" {
		return Claim{}, fmt.Errorf("claim: %w: it needs an agent", sessioncore.ErrInvalid)
	}
	var claim Claim
	err := l.transact(ctx, func(now time.Time) error {
		n, err := choose()
		if err != nil {
			return err
		}
		c := n.revised(now, agent, ownerFields)
		c.Task.Status, c.Task.Assignee, c.Task.ClaimExpiresAt = StatusInProgress, agent, l.expiry(now)
		c.Token = c.Task.Rev
		if claim.Task, err = l.commit(ctx, &c); err == nil {
			claim.Token = c.Token
		}
		return err
	})
	return claim, err
}

func (l *List) expiry(now time.Time) time.Time {
	return fromMillis(now.UnixMilli() + max(1, l.opts.ClaimTTL.Milliseconds()))
}

// ClaimOf returns the claim that agent holds on a task, or ErrClaimLost. It
// lets an agent carry on after a restart. Workers that share a name must not
// use it, since it cannot tell them apart.
func (l *List) ClaimOf(ctx context.Context, id, agent string) (Claim, error) {
	var claim Claim
	err := l.transact(ctx, func(time.Time) error {
		n, err := l.board.find(id)
		if err != nil {
			return err
		}
		if n.token == 0 || n.Assignee != agent {
			return n.lost()
		}
		claim = Claim{Task: n.clone(), Token: n.token}
		return nil
	})
	return claim, err
}

// Renew makes a claim last for another ClaimTTL, or returns ErrClaimLost.
func (l *List) Renew(ctx context.Context, claim Claim) (Claim, error) {
	t, err := l.asHolder(ctx, &claim, func(n *node, now time.Time) (change, error) {
		c := change{Type: changeRenewed, Task: n.Task, Token: n.token, node: n}
		c.Task.History, c.Task.ClaimExpiresAt = nil, l.expiry(now)
		return c, nil
	})
	if err != nil {
		return Claim{}, err
	}
	return Claim{Task: t, Token: claim.Token}, nil
}

// Release gives a claimed task back to everyone, or returns ErrClaimLost.
func (l *List) Release(ctx context.Context, claim Claim) (Task, error) {
	return l.asHolder(ctx, &claim, func(n *node, now time.Time) (change, error) { return n.released(now), nil })
}

// Complete finishes a claimed task, or returns ErrClaimLost. A note, if there
// is one, becomes the task's [Task.Note].
func (l *List) Complete(ctx context.Context, claim Claim, note string) (Task, error) {
	return l.asHolder(ctx, &claim, func(n *node, now time.Time) (c change, err error) {
		c = n.revised(now, n.Assignee, statusFields)
		c.endClaim(StatusCompleted)
		if note != "" {
			c.Entry.Changes = noteFields
			c.Task.Metadata, err = mergeMetadata(n.Metadata, map[string]any{NoteKey: note})
		}
		return c, err
	})
}

func (l *List) asHolder(ctx context.Context, claim *Claim, decide func(*node, time.Time) (change, error)) (Task, error) {
	return l.modify(ctx, claim.Task.ID, func(n *node, now time.Time) (change, error) {
		if n.token == 0 || n.token != claim.Token {
			return change{}, n.lost()
		}
		return decide(n, now)
	})
}

func (n *node) released(now time.Time) change {
	c := n.revised(now, n.Assignee, ownerFields)
	c.endClaim(StatusPending)
	c.Task.Assignee = ""
	return c
}

func (n *node) final() error { return fmt.Errorf("task %s: %w: it is %s", n.ID, ErrFinal, n.Status) }
func (n *node) taken() error { return fmt.Errorf("task %s: %w by %q", n.ID, ErrTaken, n.Assignee) }

func (n *node) lost() error {
	switch {
	case n.Status.Final():
		return fmt.Errorf("%w: %w", ErrClaimLost, n.final())
	case n.Status == StatusInProgress:
		return fmt.Errorf("task %s: %w: %q holds the present one", n.ID, ErrClaimLost, n.Assignee)
	default:
		return fmt.Errorf("task %s: %w: the task is %s", n.ID, ErrClaimLost, n.Status)
	}
}
