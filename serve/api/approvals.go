package api

import (
	"context"

	"github.com/sessioncore/sessioncore/approval"
)

type approvalFields struct {
	SessionID  string `json:"sessionId"`
	ApprovalID string `json:"approvalId"`
	Approve    *bool  `json:"approve"`
	Digest     string `json:"digest"`
}

func (s *Server) listApprovals(ctx context.Context, _ *call, p approvalFields) (fields, error) {
	prompts, err := s.h.Inbox().List(ctx, approval.Filter{SessionID: p.SessionID})
	return fields{"approvals": list(prompts)}, err
}

func (s *Server) answerApproval(ctx context.Context, _ *call, p approvalFields) (fields, error) {
	switch {
	case p.ApprovalID == "":
		return nil, missing("approvalId")
	case p.Approve == nil:
		return nil, missing("approve")
	}
	err := s.h.Inbox().Answer(ctx, approval.Answer{ID: p.ApprovalID, Approve: *p.Approve, SessionID: p.SessionID, Digest: p.Digest})
	return fields{"approvalId": p.ApprovalID, "approved": *p.Approve}, err
}

// approvalNotices returns what clients are told of a step at the gate.
func approvalNotices(e *approval.Event) []notice {
	if e.Type == approval.EventRequested {
		return []notice{{"approval.requested", e.Prompt}}
	}
	notices := []notice{{"approval.decided", struct {
		approval.Result
		Tool   string `json:"tool"`
		CallID string `json:"tool_use_id,omitempty"`
	}{e.Result, e.Prompt.Tool, e.Prompt.CallID}}}
	if e.Result.Denial != nil {
		notices = append(notices, notice{"approval.denied", e.Result.Denial})
	}
	return notices
}
