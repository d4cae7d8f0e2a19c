package tasklist

import (
	"fmt"

	"github.com/sessioncore/sessioncore"
)

// The reasons for which a list refuses an operation. A refusal changes nothing.
var (
	// ErrFinal marks a change to a completed or cancelled task.
	ErrFinal = fmt.Errorf("%w: the task is final", sessioncore.ErrState)
	// ErrNotReady marks a task that is blocked or has unfinished dependencies.
	ErrNotReady = fmt.Errorf("%w: the task is not ready", sessioncore.ErrState)
	// ErrTaken marks a task that is claimed, or assigned to someone else.
	ErrTaken = fmt.Errorf("%w: the task is taken", sessioncore.ErrBusy)
	// ErrClaimLost marks the use of a claim that has ended.
	ErrClaimLost = fmt.Errorf("%w: the claim is not held", sessioncore.ErrConflict)
	// ErrCycle marks dependencies by which a task would wait for itself.
	ErrCycle = fmt.Errorf("%w: the dependencies form a cycle", sessioncore.ErrInvalid)
	// ErrNoneReady tells [List.ClaimNext]'s caller that there is nothing to do.
	ErrNoneReady = fmt.Errorf("%w: no task is ready", sessioncore.ErrNotFound)
)

// A ConflictError refuses an update that was based on an outdated revision. It
// wraps ErrConflict.
type ConflictError struct {
	TaskID string
	// Expected is the revision that the caller gave, and Actual the task's.
	Expected, Actual int64
}

// Error implements the error interface.
func (e *ConflictError) Error() string {
	return fmt.Sprintf("task %s: %v: it is at revision %d, not %d", e.TaskID, sessioncore.ErrConflict, e.Actual, e.Expected)
}

// Unwrap returns ErrConflict.
func (e *ConflictError) Unwrap() error { return sessioncore.ErrConflict }
