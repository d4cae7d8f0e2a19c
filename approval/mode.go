package approval

import (
	"fmt"

	"github.com/sessioncore/sessioncore"
)

// A Mode is the way an agent works. It is independent of the [Posture]. An
// unset Mode acts as [ModeAgent].
type Mode string

// The modes.
const (
	// ModeAgent acts directly.
	ModeAgent Mode = "agent"
	// ModePlan only reads until a plan is approved.
	ModePlan Mode = "plan"
	// ModeOperate has the authority of ModeAgent, and delegates to subagents.
	ModeOperate Mode = "operate"
)

// ParseMode reads a mode's name, alias or number. "yolo" and its like read as
// [ModeAgent]; [ImpliedPosture] gives the other half of their meaning.
func ParseMode(s string) (Mode, error) {
	switch fold(s) {
	case "agent", "act", "work", "auto", "normal", "1":
		return ModeAgent, nil
	case "plan", "2":
		return ModePlan, nil
	case "operate", "operation", "ops", "3":
		return ModeOperate, nil
	}
	if ImpliedPosture(s) != "" {
		return ModeAgent, nil
	}
	return "", fmt.Errorf("mode %q: %w: want agent, plan or operate", s, sessioncore.ErrInvalid)
}

// ImpliedPosture returns [PostureFullAccess] for the spellings of a mode that
// also ask for it, such as "yolo", and "" for all others.
func ImpliedPosture(mode string) Posture {
	switch fold(mode) {
	case "yolo", "4", "bypass", "bypass-permissions", "bypasspermissions":
		return PostureFullAccess
	}
	return ""
}

// Label returns the mode's name for people.
func (m Mode) Label() string {
	switch m {
	case ModePlan:
		return "Plan"
	case ModeOperate:
		return "Operate"
	default:
		return "Act"
	}
}
