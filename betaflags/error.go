package betaflags

import (
	"fmt"

	"github.com/sessioncore/sessioncore"
)

// A NotEnabledError is what [Flags.Require] returns for a flag that is off. It
// wraps ErrDenied.
type NotEnabledError struct {
	Flag string
}

// Code returns the error's wire code, "feature_not_enabled".
func (*NotEnabledError) Code() string { return "feature_not_enabled" }

// Error names the flag.
func (e *NotEnabledError) Error() string {
	return fmt.Sprintf("beta flag %s: %v: the feature is not enabled", e.Flag, sessioncore.ErrDenied)
}

// Unwrap returns ErrDenied.
func (*NotEnabledError) Unwrap() error { return sessioncore.ErrDenied }
