package planmode

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/sessioncore/sessioncore"
)

// AddStep puts a step after the one named, or at the end if afterID is empty.
// Steps can be added, changed and removed until the plan is approved.
func (m *Manager) AddStep(ctx context.Context, sessionID, afterID string, step Step) (Plan, error) {
	return m.modify(ctx, sessionID, afterID, func(r *record, i int) error {
		return m.setSteps(r, slices.Insert(r.Steps, i+1, step.proposal()))
	})
}

// UpdateStep changes the step with change's ID. Fields of change that are zero
// stay as they are; an empty Dependencies that is not nil clears them.
func (m *Manager) UpdateStep(ctx context.Context, sessionID string, change Step) (Plan, error) {
	if change.ID == "" {
		return Plan{}, planError(sessionID, errNoStepID)
	}
	return m.modify(ctx, sessionID, change.ID, func(r *record, i int) error {
		s := r.Steps[i]
		if change.Impact != "" || change.Tool != "" && change.Tool != s.Tool {
			s.Impact = change.Impact
		}
		s.Description, s.Tool = cmp.Or(change.Description, s.Description), cmp.Or(change.Tool, s.Tool)
		if change.Params != nil {
			s.Params = change.Params
		}
		if change.Dependencies != nil {
			s.Dependencies = change.Dependencies
		}
		r.Steps[i] = s.proposal()
		return m.setSteps(r, r.Steps)
	})
}

// RemoveStep takes a step out. It returns ErrInvalid if another step needs it.
func (m *Manager) RemoveStep(ctx context.Context, sessionID, stepID string) (Plan, error) {
	if stepID == "" {
		return Plan{}, planError(sessionID, errNoStepID)
	}
	return m.modify(ctx, sessionID, stepID, func(r *record, i int) error {
		return m.setSteps(r, slices.Delete(r.Steps, i, i+1))
	})
}

var errNoStepID = fmt.Errorf("%w: no step is named", sessioncore.ErrInvalid)

func errNoStep(id string) error { return fmt.Errorf("step %q: %w", id, sessioncore.ErrNotFound) }

// modify calls edit with the index of the step named, or else of the last one.
func (m *Manager) modify(ctx context.Context, sessionID, stepID string, edit func(r *record, i int) error) (Plan, error) {
	return m.update(ctx, sessionID, func(r *record) (EventType, error) {
		if err := r.require(r.Planning()); err != nil {
			return unchanged, err
		}
		if stepID == "" {
			return EventModified, edit(r, len(r.Steps)-1)
		}
		i := slices.IndexFunc(r.Steps, func(s Step) bool { return s.ID == stepID })
		if i < 0 {
			return unchanged, errNoStep(stepID)
		}
		return EventModified, edit(r, i)
	})
}

// setSteps is the only way to change what a plan would do, so that every such
// change makes a new revision.
func (m *Manager) setSteps(r *record, steps []Step) error {
	taken := make(map[string]bool, len(steps))
	for _, s := range steps {
		taken[s.ID] = true
	}
	for i := range steps {
		for steps[i].ID == "" {
			r.LastStep++
			if id := "step-" + strconv.Itoa(r.LastStep); !taken[id] {
				steps[i].ID = id
			}
		}
	}
	r.Steps, r.Revision, r.ExpiresAt = steps, r.Revision+1, r.now.Add(m.opts.Expiry)
	return checkSteps(steps)
}
