package shellrisk_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/approval/shellrisk"
)

func TestBracesAndChangesOfFolderAreFollowedOnlySoFar(t *testing.T) {
	rater := shellrisk.New(shellrisk.Options{Root: t.TempDir()})
	for under, over := range map[string]string{
		"cat {1..64}":                       "cat {1..65}",
		strings.Repeat("cd a; ", 64) + "ls": strings.Repeat("cd a; ", 65) + "ls",
	} {
		assert.Equal(t, sessioncore.RiskLow, rater.Command(under).Risk, under)
		assert.Contains(t, rater.Command(over).Reason, "at run time", over)
	}
}
