package approval

import (
	"fmt"
	"strings"

	"github.com/sessioncore/sessioncore"
)

// A Policy says which calls need a person's confirmation. An unset or unknown
// Policy acts as [PolicyStrict].
type Policy string

// The policies, from least to most authority.
const (
	// PolicyStrict confirms medium and high risks.
	PolicyStrict Policy = "strict"
	// PolicyTrusted confirms high risks.
	PolicyTrusted Policy = "trusted"
	// PolicyAutopilot confirms nothing.
	PolicyAutopilot Policy = "autopilot"
)

// ParsePolicy reads a policy's name, whatever its case and surrounding space.
func ParsePolicy(s string) (Policy, error) {
	if p := Policy(fold(s)); p == p.OrStrict() {
		return p, nil
	}
	return "", fmt.Errorf("policy %q: %w: want strict, trusted or autopilot", s, sessioncore.ErrInvalid)
}

// OrStrict returns p if it is a known policy, else [PolicyStrict].
func (p Policy) OrStrict() Policy {
	if p == PolicyTrusted || p == PolicyAutopilot {
		return p
	}
	return PolicyStrict
}

// Decide returns [DecisionAllow] or [DecisionConfirm] for a risk.
func (p Policy) Decide(risk sessioncore.Risk) Decision {
	if p == PolicyAutopilot || risk == sessioncore.RiskLow || p == PolicyTrusted && risk == sessioncore.RiskMedium {
		return DecisionAllow
	}
	return DecisionConfirm
}

// A Decision is what happens to a call.
type Decision string

// The decisions. Only a base decision can be DecisionConfirm.
const (
	DecisionAllow   Decision = "allow"
	DecisionConfirm Decision = "confirm"
	DecisionDeny    Decision = "deny"
)

func fold(s string) string { return strings.ToLower(strings.TrimSpace(s)) }
