package approval

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"time"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/internal/ids"
)

// A Request is a tool call put to the [Gate].
type Request struct {
	SessionID string
	TurnID    string
	CallID    string
	Tool      string
	// Args are the final arguments, as JSON.
	Args json.RawMessage
	// Command is the shell command, if the call runs one.
	Command string
	Rating  sessioncore.Rating

	// Policy and Posture are the session's own. A stored setting beats them.
	Policy  Policy
	Posture Posture
	// Ancestors are the sessions above a child session, its parent first. The
	// call must satisfy each of them too, so a child never has more authority
	// than its parent.
	Ancestors []Ancestor

	// PlanApproved marks a call that a person approved as a step of a plan.
	// Nobody is asked again, but what is refused outright still is.
	PlanApproved bool

	// Confirmer, if set, is asked in place of the gate's own.
	Confirmer Confirmer
	// OnAsk, if set, is called on Decide's goroutine when a person is about to
	// be asked: after an [Inbox] has taken the prompt, and before subscribers
	// and the Confirmer hear of it. An error denies the call.
	OnAsk func(ctx context.Context, p Prompt) error
}

// An Ancestor is a session above the one that makes a call, with its own
// policy and posture.
type Ancestor struct {
	SessionID string
	Policy    Policy
	Posture   Posture
}

// A Prompt is a call as it is shown to whoever judges it.
type Prompt struct {
	// ID is new for every decision, even about the same call.
	ID        string `json:"id"`
	SessionID string `json:"session_id"`
	// RootID is set for a child's call. It names the topmost session above it,
	// which is the one that a person knows.
	RootID  string           `json:"root_session_id,omitempty"`
	TurnID  string           `json:"turn_id,omitempty"`
	CallID  string           `json:"tool_use_id,omitempty"`
	Tool    string           `json:"tool"`
	Args    json.RawMessage  `json:"args,omitempty"`
	Command string           `json:"command"`
	Risk    sessioncore.Risk `json:"risk"`
	// Reason tells why the call has its risk.
	Reason string `json:"reason"`
	// Digest identifies the tool, arguments and command. See [Answer].
	Digest string `json:"digest"`
	// ExpiresAt is when the gate stops waiting for a person, if it asks one.
	ExpiresAt time.Time `json:"expires_at,omitzero"`
}

func (r Request) prompt() Prompt {
	var root string
	if n := len(r.Ancestors); n > 0 {
		root = r.Ancestors[n-1].SessionID
	}
	return Prompt{
		SessionID: r.SessionID, RootID: root, TurnID: r.TurnID, CallID: r.CallID,
		Tool: r.Tool, Args: r.Args, Command: r.Command,
		Risk: r.Rating.Risk.OrHigh(), Reason: r.Rating.Reason,
	}.sealed()
}

// within reports whether p comes from a session or from below it, if that is a
// root. The empty id stands for any.
func (p Prompt) within(sessionID string) bool {
	return sessionID == "" || sessionID == p.SessionID || sessionID == p.RootID
}

// sealed returns p with an id and the digest of its call.
func (p Prompt) sealed() Prompt {
	if p.ID == "" {
		p.ID = ids.New("appr_", 24)
	}
	h := sha256.New()
	fmt.Fprintf(h, "%q %q %s", p.Tool, p.Command, p.Args)
	p.Digest = hex.EncodeToString(h.Sum(nil))
	return p
}

// clone keeps callbacks from changing the arguments that will run.
func (p Prompt) clone() Prompt {
	p.Args = bytes.Clone(p.Args)
	return p
}
