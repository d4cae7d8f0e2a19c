package tasklist

import (
	"context"
	"fmt"
	"time"

	"github.com/sessioncore/sessioncore"
)

// A Patch is an edit to a task. Fields that are unset stay as they are.
type Patch struct {
	Title       *string
	Description *string
	// Status may be any but StatusInProgress, which only a claim gives. It ends
	// the claim on a task in progress.
	Status Status
	// Assignee reserves the task, or with "" frees it. A new one ends the
	// claim on a task in progress, which becomes pending.
	Assignee *string
	Priority Priority
	// Metadata sets these keys and keeps the others.
	Metadata  map[string]any
	DependsOn *[]string

	// Actor is who makes the edit.
	Actor string
	// Token is that of the editor's [Claim], if it has one.
	Token int64
	// Force lets a supervisor edit a task that someone has claimed, or reassign
	// one that is reserved. It does not revive a lost claim.
	Force bool
}

// Update edits the task whose revision is rev, or returns a [*ConflictError].
// A final task gives ErrFinal. A task in progress gives ErrTaken unless the
// patch has the claim's Token or Force; so does taking a reserved task from its
// assignee.
func (l *List) Update(ctx context.Context, id string, rev int64, p Patch) (Task, error) {
	if err := p.normalize(); err != nil {
		return Task{}, err
	}
	return l.modify(ctx, id, func(n *node, now time.Time) (change, error) {
		if err := p.permit(n, rev); err != nil {
			return change{}, err
		}
		c := n.revised(now, p.Actor, nil)
		if err := p.edit(&c); err != nil {
			return change{}, err
		}
		if p.DependsOn != nil {
			if err := l.board.checkDependencies(&c.Task); err != nil {
				return change{}, err
			}
		}
		if c.Task.Status == StatusInProgress || c.Task.Status == StatusCompleted {
			return c, l.board.checkMet(&c.Task)
		}
		return c, nil
	})
}

func (p *Patch) normalize() (err error) {
	if p.Status == StatusInProgress {
		return fmt.Errorf("task update: %w: only a claim puts a task in progress", sessioncore.ErrInvalid)
	}
	if p.Status != "" {
		if _, err := ParseStatus(string(p.Status)); err != nil {
			return err
		}
	}
	if p.Priority != "" {
		if _, err := ParsePriority(string(p.Priority)); err != nil {
			return err
		}
	}
	if p.DependsOn != nil {
		p.DependsOn = new(distinct(*p.DependsOn))
	}
	p.Metadata, err = plainMetadata(p.Metadata)
	return err
}

func (p *Patch) permit(n *node, rev int64) error {
	reassigns := p.Assignee != nil && n.Assignee != "" && *p.Assignee != n.Assignee && p.Actor != n.Assignee
	switch {
	case p.Token != 0 && p.Token != n.token:
		return n.lost()
	case rev != n.Rev:
		return &ConflictError{TaskID: n.ID, Expected: rev, Actual: n.Rev}
	case n.Status.Final():
		return n.final()
	case p.Token == 0 && !p.Force && (n.Status == StatusInProgress || reassigns):
		return n.taken()
	}
	return nil
}

func (p *Patch) edit(c *change) (err error) {
	t := &c.Task
	sets := func(field string, set bool) bool {
		if set {
			c.Entry.Changes = append(c.Entry.Changes, field)
		}
		return set
	}
	status, assignee := p.Status, p.Assignee
	if t.Status == StatusInProgress {
		if status == "" && assignee != nil && *assignee != t.Assignee {
			status = StatusPending
		}
		if status == StatusPending && assignee == nil {
			assignee = new("") // as on a release
		}
	}
	if sets("title", p.Title != nil) {
		t.Title = *p.Title
	}
	if sets("description", p.Description != nil) {
		t.Description = *p.Description
	}
	if sets("status", status != "") {
		c.endClaim(status)
	}
	if sets("assignee", assignee != nil) {
		t.Assignee = *assignee
	}
	if sets("priority", p.Priority != "") {
		t.Priority = p.Priority
	}
	if sets("dependsOn", p.DependsOn != nil) {
		t.DependsOn = *p.DependsOn
	}
	if sets("metadata", p.Metadata != nil) {
		if t.Metadata, err = mergeMetadata(t.Metadata, p.Metadata); err != nil {
			return err
		}
	}
	return t.check()
}
