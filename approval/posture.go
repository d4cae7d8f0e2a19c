package approval

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/sessioncore/sessioncore"
)

// A Posture says who answers for risky calls: a person, a reviewer or nobody.
// It is another view of the [Policy]; see [Setting].
type Posture string

// The postures, in their wire spelling.
const (
	// PostureAsk asks a person, as the policy strict or trusted has it.
	PostureAsk Posture = "ask"
	// PostureAutoReview never asks a person; a [Reviewer] judges instead.
	PostureAutoReview Posture = "auto_review"
	// PostureFullAccess is the policy autopilot.
	PostureFullAccess Posture = "full_access"
)

// ParsePosture reads a posture's wire spelling, config spelling or label.
func ParsePosture(s string) (Posture, error) {
	if p := Posture(strings.NewReplacer("-", "_", " ", "_").Replace(fold(s))); p.known() {
		return p, nil
	}
	return "", fmt.Errorf("posture %q: %w: want ask, auto-review or full-access", s, sessioncore.ErrInvalid)
}

func (p Posture) known() bool {
	return p == PostureAsk || p == PostureAutoReview || p == PostureFullAccess
}

// ConfigName returns the posture's spelling in configuration files and flags.
func (p Posture) ConfigName() string { return strings.ReplaceAll(string(p), "_", "-") }

// Label returns the posture's name for people.
func (p Posture) Label() string {
	switch p {
	case PostureAutoReview:
		return "Auto-Review"
	case PostureFullAccess:
		return "Full Access"
	default:
		return "Ask"
	}
}

// A Setting is a session's authority, seen both as a policy and as a posture.
// The zero value is unset.
type Setting struct {
	Policy  Policy  `json:"policy"`
	Posture Posture `json:"posture"`
}

// Check returns ErrInvalid unless each half of s is unset or one of this
// package's constants.
func (s Setting) Check() error {
	if s.Policy != "" && s.Policy != s.Policy.OrStrict() {
		return fmt.Errorf("policy %q: %w: want strict, trusted or autopilot", s.Policy, sessioncore.ErrInvalid)
	}
	if s.Posture != "" && !s.Posture.known() {
		return fmt.Errorf("posture %q: %w: want ask, auto_review or full_access", s.Posture, sessioncore.ErrInvalid)
	}
	return nil
}

// Normalize returns s with both halves set and in agreement. Where they
// disagree, the policy wins.
func (s Setting) Normalize() Setting {
	if s.Policy == "" && s.Posture == PostureFullAccess {
		s.Policy = PolicyAutopilot
	}
	switch policy := s.Policy.OrStrict(); {
	case policy == PolicyAutopilot:
		return Setting{policy, PostureFullAccess}
	case policy == PolicyStrict && s.Posture == PostureAutoReview:
		return Setting{policy, PostureAutoReview}
	default:
		return Setting{policy, PostureAsk}
	}
}

// WithPosture returns s changed to a posture. A trusted session stays trusted
// under [PostureAsk].
func (s Setting) WithPosture(p Posture) Setting {
	if p == PostureAsk && s.Policy == PolicyTrusted {
		return Setting{PolicyTrusted, PostureAsk}
	}
	return Setting{Posture: p}.Normalize()
}

// A LegacyRecord holds the members by which older programs stored a session's
// mode and authority. Their "trust_mode" grants nothing and is not read.
type LegacyRecord struct {
	Mode        string `json:"mode"`
	Policy      string `json:"policy"`
	Posture     string `json:"posture"`
	AutoApprove bool   `json:"auto_approve"`
	// PermissionPosture is another name for Posture, which wins if both are set.
	PermissionPosture string `json:"permission_posture"`
}

// Import returns what the record means. A policy decides; without one, a
// posture; without that, a "yolo" mode or AutoApprove gives full access. A
// policy or posture that is present but unknown grants nothing.
func (r LegacyRecord) Import() (Mode, Setting) {
	mode, err := ParseMode(r.Mode)
	if err != nil {
		mode = ModeAgent
	}
	s := Setting{Policy: Policy(fold(r.Policy))}
	if posture := cmp.Or(fold(r.Posture), fold(r.PermissionPosture)); posture != "" {
		s.Posture, _ = ParsePosture(posture)
	} else if r.AutoApprove || ImpliedPosture(r.Mode) != "" {
		s.Posture = PostureFullAccess
	}
	return mode, s.Normalize()
}

// PermissionMode returns the posture's spelling in a plan's execution lock and
// on the stream-json duplex.
func (p Posture) PermissionMode() string {
	switch p {
	case PostureAutoReview:
		return "auto"
	case PostureFullAccess:
		return "bypassPermissions"
	default:
		return "default"
	}
}
