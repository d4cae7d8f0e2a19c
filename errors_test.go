package sessioncore_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/sessioncore/sessioncore"
)

func TestCodeNamesTheWrappedSentinel(t *testing.T) {
	for want, err := range map[string]error{
		"":            nil,
		"INTERNAL":    errors.New("disk on fire"),
		"BAD_REQUEST": fmt.Errorf("id: %w", sessioncore.ErrInvalid),
		"NOT_FOUND":   errors.Join(sessioncore.ErrCorrupt, sessioncore.ErrNotFound),
		"NOT_ACTIVE":  sessioncore.ErrState,
		"INTERRUPTED": errors.Join(sessioncore.ErrModel, sessioncore.ErrInterrupted),
		"CANCELLED":   context.Canceled,
	} {
		assert.Equal(t, want, sessioncore.Code(err))
	}
}

func TestUnknownRiskIsHigh(t *testing.T) {
	for _, r := range []sessioncore.Risk{"", "LOW", "critical"} {
		assert.Equal(t, sessioncore.RiskHigh, r.OrHigh())
		assert.Equal(t, sessioncore.RiskHigh.Level(), r.Level())
	}
	assert.Less(t, sessioncore.RiskLow.Level(), sessioncore.RiskMedium.Level())
	assert.Less(t, sessioncore.RiskMedium.Level(), sessioncore.RiskHigh.Level())
}

func ExampleCode() {
	err := fmt.Errorf("session sess_1: %w: a turn is running", sessioncore.ErrBusy)
	fmt.Println(errors.Is(err, sessioncore.ErrBusy), sessioncore.Code(err))
	// Output: true BUSY
}
