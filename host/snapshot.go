package host

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/llm"
	"github.com/sessioncore/sessioncore/transcript"
	"github.com/sessioncore/sessioncore/workspace"
	"github.com/sessioncore/sessioncore/workspace/tools"
)

// A workspaceMark tells the transcript what the snapshots ought to hold, so that
// a missing one reads as unknown and never as "no changes". One with a Root says
// that the turn ran in that workspace. One with a CallID says that this call, of
// the turn or of a child's, was about to run and could change files.
type workspaceMark struct {
	Root   string `json:"root,omitempty"`
	TurnID string `json:"callTurnId,omitempty"`
	CallID string `json:"callId,omitempty"`
}

// tracksFiles tells whether a call needs snapshots. Delegating does not, since
// the child's calls get their own.
func (t *turn) tracksFiles(p passage) bool {
	return t.h.cfg.Workspace != nil && !p.tool.ReadOnly && p.tool.Name != delegateTool
}

func (t *turn) snapshotBefore(ctx context.Context, p *passage) error {
	if !t.tracksFiles(*p) {
		return nil
	}
	for owner := t; owner != nil; owner = owner.parent {
		mark := transcript.NewEvent(storedWorkspace, owner.id, workspaceMark{TurnID: t.id, CallID: p.call.ID})
		if err := owner.history.Append(ctx, mark); err != nil {
			return err
		}
	}
	ctx = context.WithoutCancel(ctx)
	if !t.wrote { // until now the turn has changed nothing
		t.snapshot(ctx, workspace.Point{Label: workspace.LabelPreTurn})
		t.wrote = true
	}
	t.snapshot(ctx, workspace.Point{Label: workspace.LabelTool, CallID: p.call.ID, ToolName: p.call.Name})
	return nil
}

func (t *turn) snapshotAfter(ctx context.Context, p passage, result llm.ToolResult) {
	if !t.tracksFiles(p) {
		return
	}
	point := workspace.Point{Label: workspace.LabelPostTool, CallID: p.call.ID, ToolName: p.call.Name}
	if !result.IsError {
		point.Paths = tools.WrittenPaths(p.call)
	}
	t.snapshot(ctx, point)
}

// snapshot never fails the turn: an undo that needs a missing snapshot refuses.
func (t *turn) snapshot(ctx context.Context, at workspace.Point) {
	at.SessionID, at.TurnID = t.s.id, t.id
	_, err := t.h.cfg.Workspace.Snapshot(ctx, at)
	t.h.warn("could not take a snapshot", t.s.id, err)
}

func (s *Session) workspace() (*workspace.Workspace, error) {
	if s.h.cfg.Workspace == nil {
		return nil, fmt.Errorf("session %s: the host has no workspace: %w", s.id, &workspace.RefusedError{Code: workspace.RefusalWorkspaceUnavailable})
	}
	return s.h.cfg.Workspace, nil
}

// Changes returns what a tool call changed in the workspace, or, if callID is
// empty, all the calls of a turn. An empty turnID is the last turn. What a
// subagent changed is listed only in the subagent's own session.
func (s *Session) Changes(ctx context.Context, turnID, callID string) (workspace.Changes, error) {
	ws, err := s.workspace()
	if err != nil {
		return workspace.Changes{}, err
	}
	turns, err := s.Turns(ctx)
	if err != nil {
		return workspace.Changes{}, err
	}
	i, err := s.findTurn(turns, turnID)
	switch {
	case err != nil:
		return workspace.Changes{}, err
	case callID == "":
		return ws.TurnChanges(ctx, turns[i].ID)
	case !slices.Contains(turns[i].CallIDs, callID):
		return workspace.Changes{}, fmt.Errorf("call %s of turn %s: %w", callID, turns[i].ID, sessioncore.ErrNotFound)
	default:
		return ws.CallChanges(ctx, turns[i].ID, callID)
	}
}

// undoRequest asks to take back what the turns did to files.
func (s *Session) undoRequest(ctx context.Context, root string, turns []transcript.Turn) (req workspace.UndoRequest, err error) {
	events, _, err := s.h.transcripts.Events(ctx, s.id)
	if err != nil {
		return req, err
	}
	here, calls := map[string]bool{}, map[string][]workspace.Call{}
	for _, e := range events {
		var mark workspaceMark
		if e.Type != storedWorkspace || json.Unmarshal(e.Data, &mark) != nil {
			continue
		}
		if turnID := e.TurnID(); mark.CallID != "" {
			calls[turnID] = append(calls[turnID], workspace.Call{TurnID: mark.TurnID, CallID: mark.CallID})
		} else {
			here[turnID] = mark.Root == root
		}
	}
	for _, turn := range turns {
		if !here[turn.ID] && calledTools(events, turn) {
			return req, fmt.Errorf("turn %s did not run in the workspace %s: %w", turn.ID, root, &workspace.RefusedError{Code: workspace.RefusalRestorePointUnavailable})
		}
		for _, call := range calls[turn.ID] {
			req.TurnIDs, req.Calls = append(req.TurnIDs, call.TurnID), append(req.Calls, call)
		}
	}
	slices.Sort(req.TurnIDs)
	req.TurnIDs = slices.Compact(req.TurnIDs)
	return req, nil
}

// calledTools goes by time for old transcripts, whose calls have no ids.
func calledTools(events []transcript.Event, turn transcript.Turn) bool {
	return len(turn.CallIDs) > 0 || slices.ContainsFunc(events, func(e transcript.Event) bool {
		return e.Type == transcript.EventToolCall && !e.Time.Before(turn.StartedAt) && e.TurnID() == ""
	})
}
