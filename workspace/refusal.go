package workspace

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sessioncore/sessioncore"
)

// A Refusal says why files cannot be restored. Its value is the wire code.
type Refusal string

// The refusals.
const (
	// RefusalWorkspaceChanged means that a path has been changed since.
	RefusalWorkspaceChanged Refusal = "workspace_changed_since_turn"
	// RefusalRestorePointUnavailable means that a call lacks one of its snapshots.
	RefusalRestorePointUnavailable Refusal = "restore_point_unavailable"
	// RefusalRestorePointPruned means that a call's snapshots have been pruned.
	RefusalRestorePointPruned Refusal = "restore_point_pruned"
	// RefusalPathNotSnapshotted means that a path is ignored or too large.
	RefusalPathNotSnapshotted Refusal = "path_not_snapshotted"
	// RefusalWorkspaceUnavailable means that the folder is gone.
	RefusalWorkspaceUnavailable Refusal = "workspace_unavailable"
	// RefusalTurnRunning means that a turn is running in the workspace.
	RefusalTurnRunning Refusal = "turn_running"
)

// A RefusedError reports an operation that changed nothing. It wraps ErrBusy
// for [RefusalTurnRunning], and otherwise ErrConflict.
type RefusedError struct {
	Code Refusal
	// Paths are those at fault, sorted, if the refusal is about paths.
	Paths []string
}

func refuse(code Refusal, paths ...string) error {
	slices.Sort(paths)
	return &RefusedError{code, slices.Compact(paths)}
}

func (e *RefusedError) Error() string {
	text := e.Unwrap().Error() + ": " + map[Refusal]string{
		RefusalWorkspaceChanged:        "later changes would be lost",
		RefusalRestorePointUnavailable: "a tool call has no snapshots around it",
		RefusalRestorePointPruned:      "the snapshots have been pruned",
		RefusalPathNotSnapshotted:      "snapshots do not hold these ignored, large or unreadable paths",
		RefusalWorkspaceUnavailable:    "the folder is not there",
		RefusalTurnRunning:             "a turn is running in the workspace",
	}[e.Code]
	if len(e.Paths) > 0 {
		text += ": " + listPaths(e.Paths)
	}
	return text
}

func listPaths(paths []string) string {
	const named = 20
	text := strings.Join(paths[:min(len(paths), named)], ", ")
	if len(paths) > named {
		text += fmt.Sprintf(" and %d more", len(paths)-named)
	}
	return text
}

func (e *RefusedError) Unwrap() error {
	if e.Code == RefusalTurnRunning {
		return sessioncore.ErrBusy
	}
	return sessioncore.ErrConflict
}
