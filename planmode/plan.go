package planmode

import (
	"fmt"
	"slices"
	"time"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/planreview"
)

// A State is where a session's plan stands.
type State string

// The states, in their wire spelling. The gate is closed in the four from
// StateAnalyzing to StateExecuting.
const (
	StateInactive  State = "inactive"
	StateAnalyzing State = "analyzing"
	StatePlanReady State = "plan_ready"
	StateApproved  State = "approved"
	StateExecuting State = "executing"
	StateCompleted State = "completed"
	StateFailed    State = "failed"
	StateRejected  State = "rejected"
)

// ParseState reads a state. "awaiting_approval" is [StatePlanReady].
func ParseState(s string) (State, error) {
	switch state := State(s); state {
	case "awaiting_approval":
		return StatePlanReady, nil
	case StateInactive, StateAnalyzing, StatePlanReady, StateApproved, StateExecuting, StateCompleted, StateFailed, StateRejected:
		return state, nil
	}
	return "", fmt.Errorf("plan state %q: %w", s, sessioncore.ErrInvalid)
}

// UnmarshalText implements [encoding.TextUnmarshaler].
func (s *State) UnmarshalText(text []byte) (err error) {
	*s, err = ParseState(string(text))
	return err
}

// A ReviewStatus is the reviewer's verdict on a plan.
type ReviewStatus string

// The review statuses.
const (
	ReviewPending  ReviewStatus = "pending"
	ReviewApproved ReviewStatus = "approved"
	ReviewPartial  ReviewStatus = "partial"
	ReviewRejected ReviewStatus = "rejected"
)

// A Plan is a session's plan at one moment.
type Plan struct {
	ID        string `json:"id"`
	SessionID string `json:"sessionId"`
	// Version counts from 1 along the plans that revise each other.
	Version    int    `json:"version"`
	PreviousID string `json:"previousId,omitempty"`
	// Revision rises whenever a step is added, changed or removed, and with each
	// new plan of the session. It names what a person approves.
	Revision int          `json:"revision"`
	State    State        `json:"state"`
	Review   ReviewStatus `json:"status,omitempty"`
	Paused   bool         `json:"paused,omitempty"`
	// Expired marks an active plan that is past ExpiresAt. It cannot be approved
	// or run, and the gate stays closed until it is revised, rejected or left.
	Expired bool `json:"expired,omitempty"`

	Task     string   `json:"task"`
	Reason   string   `json:"reason"`
	Analysis Analysis `json:"analysis,omitzero"`
	Steps    []Step   `json:"steps"`
	// Comment is the approver's comment or the reason for a rejection.
	Comment string `json:"comment,omitempty"`
	// Feedback is what the reviewer wanted from the next version.
	Feedback string `json:"feedback,omitempty"`
	// Lock is set from approval until the plan is over.
	Lock *planreview.Lock `json:"executionLock,omitempty"`
	// TurnID names the turn that is executing the plan, if one is.
	TurnID string `json:"turnId,omitempty"`

	CreatedAt time.Time `json:"createdAt,omitzero"`
	UpdatedAt time.Time `json:"updatedAt,omitzero"`
	// ExpiresAt counts from the last change of the steps, or from approval.
	ExpiresAt time.Time `json:"expiresAt,omitzero"`
}

// An Analysis is a planner's account of a task.
type Analysis struct {
	Summary      string   `json:"summary"`
	Risks        []string `json:"risks,omitempty"`
	Dependencies []string `json:"dependencies,omitempty"`
}

// Active reports whether the plan governs the session's tool calls.
func (p Plan) Active() bool { return p.Planning() || p.Locked() }

// Planning reports whether the plan is being written or awaits a verdict.
func (p Plan) Planning() bool { return p.State == StateAnalyzing || p.State == StatePlanReady }

// Locked reports whether the plan is approved and not yet over.
func (p Plan) Locked() bool { return p.State == StateApproved || p.State == StateExecuting }

// find returns the first step that ok accepts, or nil.
func (p Plan) find(ok func(Step) bool) *Step {
	if i := slices.IndexFunc(p.Steps, ok); i >= 0 {
		return &p.Steps[i]
	}
	return nil
}

func (p Plan) step(id string) *Step { return p.find(func(s Step) bool { return s.ID == id }) }

func (p Plan) first(status StepStatus) *Step {
	return p.find(func(s Step) bool { return s.Status == status })
}

func (p Plan) clone() Plan {
	p.Analysis.Risks, p.Analysis.Dependencies = slices.Clone(p.Analysis.Risks), slices.Clone(p.Analysis.Dependencies)
	p.Steps = slices.Clone(p.Steps)
	for i, s := range p.Steps {
		p.Steps[i].Params, p.Steps[i].Dependencies = slices.Clone(s.Params), slices.Clone(s.Dependencies)
	}
	if p.Lock != nil {
		p.Lock = new(*p.Lock)
		p.Lock.ApprovedItemIDs, p.Lock.AllowedTools = slices.Clone(p.Lock.ApprovedItemIDs), slices.Clone(p.Lock.AllowedTools)
	}
	return p
}

// require returns ErrState unless the state is right and the plan has not expired.
func (p Plan) require(rightState bool) error {
	switch {
	case !rightState:
		return p.wrongState()
	case p.Expired:
		return ErrExpired
	}
	return nil
}

func (p Plan) wrongState() error { return fmt.Errorf("%w: it is %s", sessioncore.ErrState, p.State) }

// idle returns ErrBusy while a step runs.
func (p Plan) idle() error {
	if s := p.first(StepExecuting); s != nil {
		return fmt.Errorf("%w: %s is running", sessioncore.ErrBusy, s.ID)
	}
	return nil
}

// end puts the plan in a final state and releases its lock.
func (p *Plan) end(state State) { p.State, p.Lock, p.Paused, p.Expired = state, nil, false, false }
