package api

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/sessioncore/sessioncore/host"
	"github.com/sessioncore/sessioncore/stream"
	"github.com/sessioncore/sessioncore/transcript"
)

// onThread is endpoint for a path that names an existing session.
func (s *Server) onThread(answer func(context.Context, *host.Session, request) (any, error)) http.HandlerFunc {
	return s.endpoint(func(ctx context.Context, r request) (any, error) {
		thread, err := s.h.Session(ctx, r.PathValue("id"))
		if err != nil {
			return nil, err
		}
		return answer(ctx, thread, r)
	})
}

func getThread(ctx context.Context, thread *host.Session, _ request) (any, error) {
	info, infoErr := thread.Info(ctx)
	turns, err := thread.Turns(ctx)
	return fields{"thread": info, "turns": list(turns)}, cmp.Or(infoErr, err)
}

func patchThread(ctx context.Context, thread *host.Session, r request) (any, error) {
	var p struct {
		Mode    string `json:"mode"`
		Posture string `json:"permission_posture"`
	}
	if err := decodeReal(r.body, &p); err != nil {
		return nil, err
	}
	mode, posture, err := modeAndPosture(p.Mode, p.Posture)
	if err == nil && mode == "" && posture == "" {
		err = missing("mode or permission_posture")
	}
	// The mode goes first, because a plan can make it fail.
	if err == nil && mode != "" {
		err = thread.SetMode(ctx, mode)
	}
	if err == nil && posture != "" {
		err = thread.SetPosture(ctx, posture)
	}
	if err != nil {
		return nil, err
	}
	return thread.Info(ctx)
}

func callChanges(ctx context.Context, thread *host.Session, r request) (any, error) {
	return thread.Changes(ctx, r.PathValue("turn"), r.PathValue("call"))
}

func undo(ctx context.Context, thread *host.Session, r request) (any, error) {
	return dropTurns(ctx, r, thread.Undo)
}

func patchUndo(ctx context.Context, thread *host.Session, r request) (any, error) {
	return dropTurns(ctx, r, thread.PatchUndo)
}

func dropTurns(ctx context.Context, r request, drop func(context.Context, host.UndoOptions) (host.Branch, error)) (any, error) {
	var p struct {
		Depth  int    `json:"depth"`
		TurnID string `json:"turn_id"`
		DryRun bool   `json:"dry_run"`
	}
	// A misspelt dry_run must not turn into a real restore.
	if err := decodeWith(r.body, &p, (*json.Decoder).DisallowUnknownFields); err != nil {
		return nil, err
	}
	branch, err := drop(ctx, host.UndoOptions{Depth: p.Depth, TurnID: p.TurnID, DryRun: p.DryRun})
	if err != nil {
		return nil, err
	}
	return branchReply(branch), nil
}

func forkAtTurn(ctx context.Context, thread *host.Session, r request) (any, error) {
	var p struct {
		TurnID string `json:"turn_id"`
	}
	if err := decodeReal(r.body, &p); err != nil {
		return nil, err
	}
	if p.TurnID == "" {
		return nil, missing("turn_id")
	}
	branch, err := thread.Fork(ctx, p.TurnID)
	if err != nil {
		return nil, err
	}
	return branchReply(branch), nil
}

func branchReply(branch host.Branch) any {
	if branch.Session == nil { // a dry run
		return branch
	}
	return created{branch}
}

// retry answers once the new turn has begun. The turn outlives the request.
func (s *Server) retry(ctx context.Context, thread *host.Session, r request) (any, error) {
	var p struct {
		Depth  int    `json:"depth"`
		TurnID string `json:"turn_id"`
		Prompt string `json:"prompt"`
	}
	if err := decodeReal(r.body, &p); err != nil {
		return nil, err
	}
	if !s.requests.take() {
		return nil, s.requests.full("requests in flight")
	}
	branch, turn, err := thread.Retry(s.open, host.RetryOptions{Depth: p.Depth, TurnID: p.TurnID, Prompt: p.Prompt})
	if err != nil {
		s.requests.release()
		return nil, err
	}
	begun := make(chan error, 2)
	s.work.Go(func() {
		defer s.requests.release()
		_, err := stream.Router{OnEvent: func(e stream.Event) {
			if e.Type == stream.EventStart && e.TurnID != "" {
				begun <- nil
			}
		}}.Route(turn)
		begun <- err
	})
	if err := <-begun; err != nil {
		return nil, fmt.Errorf("the retry in thread %s: %w", branch.Session.ID(), err)
	}
	info, infoErr := branch.Session.Info(ctx)
	turns, err := branch.Session.Turns(ctx)
	var last transcript.Turn
	if len(turns) > 0 {
		last = turns[len(turns)-1]
	}
	return created{fields{"thread": info, "turn": last}}, cmp.Or(infoErr, err)
}
