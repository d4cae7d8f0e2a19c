package planmode

import (
	"strings"

	"github.com/sessioncore/sessioncore"
)

type toolKind struct {
	weight int
	impact sessioncore.Risk
}

func (s Step) kind() toolKind {
	switch name := strings.ToLower(s.Tool); name {
	case "run_shell", "run_code", "bash", "shell":
		return toolKind{3, sessioncore.RiskHigh}
	case "git":
		return toolKind{3, sessioncore.RiskLow}
	case "write_file", "edit_file", "delete_file", "move_file", "apply_patch", "write", "edit", "multiedit", "notebookedit":
		return toolKind{2, sessioncore.RiskMedium}
	}
	if len(commandArgs(decodeArgs(s.Params))) > 0 {
		return toolKind{3, sessioncore.RiskHigh}
	}
	return toolKind{1, sessioncore.RiskLow}
}

// Score returns the step's impact (1 to 3) times its tool's weight: 3 for shell
// and git, 2 for file changes, else 1.
func (s Step) Score() int { return s.kind().weight * s.Impact.Level() }

// Risk returns the plan's level and the sum of its steps' scores. The level is
// high if a score reaches 6 or their mean 4, and medium if a score reaches 4 or
// their mean 2.
func (p Plan) Risk() (level sessioncore.Risk, totalScore int) {
	highest, n := 0, max(len(p.Steps), 1)
	for _, s := range p.Steps {
		score := s.Score()
		highest, totalScore = max(highest, score), totalScore+score
	}
	switch {
	case highest >= 6 || totalScore >= 4*n:
		return sessioncore.RiskHigh, totalScore
	case highest >= 4 || totalScore >= 2*n:
		return sessioncore.RiskMedium, totalScore
	default:
		return sessioncore.RiskLow, totalScore
	}
}
