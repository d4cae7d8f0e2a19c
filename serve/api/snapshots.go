package api

import (
	"cmp"
	"context"
	"fmt"
	"strconv"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/host"
	"github.com/sessioncore/sessioncore/workspace"
)

func (s *Server) workspace() (*workspace.Workspace, error) {
	if ws := s.h.Workspace(); ws != nil {
		return ws, nil
	}
	return nil, fmt.Errorf("the server has no workspace: %w", &workspace.RefusedError{Code: workspace.RefusalWorkspaceUnavailable})
}

func (s *Server) listSnapshots(ctx context.Context, r request) (any, error) {
	ws, err := s.workspace()
	if err != nil {
		return nil, err
	}
	query := r.URL.Query()
	limit, err := strconv.Atoi(cmp.Or(query.Get("limit"), "0"))
	if err != nil || limit < 0 {
		return nil, fmt.Errorf("limit %.40q: %w: want a number from 0", query.Get("limit"), sessioncore.ErrInvalid)
	}
	snapshots, err := ws.List(ctx, workspace.Filter{SessionID: query.Get("thread_id"), TurnID: query.Get("turn_id"), Limit: limit})
	return list(snapshots), err
}

func (s *Server) restoreSnapshot(ctx context.Context, r request) (any, error) {
	ws, err := s.workspace()
	if err := cmp.Or(err, decodeReal(r.body, &struct{}{})); err != nil {
		return nil, err
	}
	return ws.Restore(ctx, r.PathValue("id"))
}

func (s *Server) revertFile(ctx context.Context, _ *host.Session, r request) (any, error) {
	var p struct {
		Path         string `json:"path"`
		SnapshotID   string `json:"snapshot_id"`
		ExpectedHash string `json:"expected_hash"`
	}
	ws, err := s.workspace()
	if err := cmp.Or(err, decodeReal(r.body, &p)); err != nil {
		return nil, err
	}
	if p.Path == "" || p.SnapshotID == "" || p.ExpectedHash == "" {
		return nil, missing("each of path, snapshot_id and expected_hash")
	}
	return ws.RevertFile(ctx, p.Path, p.SnapshotID, p.ExpectedHash)
}
