package api

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/approval"
	"github.com/sessioncore/sessioncore/host"
	"github.com/sessioncore/sessioncore/memstore"
	"github.com/sessioncore/sessioncore/session"
)

const codeInvalidPolicy = "INVALID_POLICY"

// modeAndPosture parses both, either of which may be left out. A mode such as
// "yolo" stands in for a posture that is.
func modeAndPosture(modeName, postureName string) (approval.Mode, approval.Posture, error) {
	mode, modeErr := optional(modeName, approval.ParseMode)
	posture, postureErr := optional(postureName, approval.ParsePosture)
	return mode, cmp.Or(posture, approval.ImpliedPosture(modeName)), cmp.Or(modeErr, postureErr)
}

func (s *Server) createSession(ctx context.Context, _ *call, p struct {
	SessionID string         `json:"sessionId"`
	Title     string         `json:"title"`
	AgentID   string         `json:"agentId"`
	Policy    string         `json:"policy"`
	Posture   string         `json:"posture"`
	Mode      string         `json:"mode"`
	Budget    session.Budget `json:"budget"`
	Metadata  map[string]any `json:"metadata"`
},
) (fields, error) {
	policy, policyErr := optional(p.Policy, approval.ParsePolicy)
	mode, posture, err := modeAndPosture(p.Mode, p.Posture)
	if err := cmp.Or(recode(policyErr, codeBadRequest, codeInvalidPolicy), err); err != nil {
		return nil, err
	}
	made, err := s.h.NewSession(ctx, host.SessionOptions{
		ID: p.SessionID, Title: p.Title, AgentID: p.AgentID, Policy: policy, Posture: posture, Mode: mode, Budget: p.Budget, Metadata: p.Metadata,
	})
	if err != nil {
		return nil, err
	}
	info, err := made.Info(ctx)
	return fields{"sessionId": made.ID(), "thread": info}, err
}

func (s *Server) listSessions(ctx context.Context, _ *call, p struct {
	AgentID string `json:"agentId"`
	Status  string `json:"status"`
},
) (fields, error) {
	status, err := optional(p.Status, session.ParseStatus)
	if err != nil {
		return nil, err
	}
	sessions, err := s.h.Sessions().List(ctx, session.Filter{AgentID: p.AgentID, Status: status})
	return fields{"sessions": list(sessions)}, err
}

func (s *Server) showSession(ctx context.Context, id string, _ none) (fields, error) {
	record, err := s.h.Sessions().Get(ctx, id)
	source := "live"
	if record.Status == session.StatusParked {
		source = "parked"
	}
	return fields{"session": record, "source": source}, err
}

func parkSession(ctx context.Context, _ *call, s *host.Session, _ none) (fields, error) {
	return fields{"sessionId": s.ID(), "parked": true}, recode(s.Park(ctx), codeInternal, "PARK_FAILED")
}

func unparkSession(ctx context.Context, _ *call, s *host.Session, _ none) (fields, error) {
	return fields{"sessionId": s.ID(), "resumed": true}, s.Unpark(ctx)
}

func interruptSession(ctx context.Context, _ *call, s *host.Session, _ none) (fields, error) {
	return fields{"sessionId": s.ID()}, s.Interrupt(ctx)
}

func endSession(ctx context.Context, _ *call, s *host.Session, p consolidation) (fields, error) {
	if p.DryRun {
		return nil, errNoDryRun
	}
	into, err := p.options(memstore.ScopeSession)
	if err != nil {
		return nil, err
	}
	result, err := s.End(ctx, host.EndOptions{NoConsolidate: !p.Consolidate, Consolidate: into})
	reply := fields{"sessionId": s.ID(), "closed": true, "consolidated": result.Consolidated}
	if result.ConsolidateErr != nil {
		reply["consolidateError"] = fault{Code: codeConsolidateFailed, Message: result.ConsolidateErr.Error()}
	}
	return reply, err
}

// getPolicy also answers for a session that does not exist, since a policy can
// be set ahead of it.
func (s *Server) getPolicy(ctx context.Context, id string, _ none) (fields, error) {
	record, err := s.h.Sessions().Get(ctx, id)
	if err != nil && !errors.Is(err, sessioncore.ErrNotFound) {
		return nil, err
	}
	setting, err := s.h.Approvals().Effective(ctx, id, record.Setting())
	return fields{"sessionId": id, "policy": setting.Policy}, err
}

func (s *Server) setPolicy(ctx context.Context, id string, p struct {
	Policy string `json:"policy"`
},
) (fields, error) {
	if p.Policy == "" {
		return nil, missing("policy")
	}
	policy, err := approval.ParsePolicy(p.Policy)
	if err != nil {
		return nil, recode(err, codeBadRequest, codeInvalidPolicy)
	}
	return fields{"sessionId": id, "policy": policy}, s.h.Approvals().Set(ctx, id, approval.Setting{Policy: policy})
}

// subscribeSessions subscribes before the socket's next message is read, so the
// client misses nothing that its later requests cause.
func (s *Server) subscribeSessions(ctx context.Context, c *call) func() (fields, error) {
	events := s.h.Sessions().Subscribe(ctx)
	return takes(func(_ context.Context, c *call, p struct {
		Events []string `json:"events"`
	},
	) (fields, error) {
		for e, err := range events {
			if err != nil {
				return nil, err
			}
			if name := sessionEventName(e); len(p.Events) == 0 || slices.Contains(p.Events, name) || slices.Contains(p.Events, string(e.Type)) {
				c.emit(fields{"type": name, "session": e.Session})
			}
		}
		return nil, nil
	})(ctx, c)
}

func sessionEventName(e session.Event) string { return "session." + string(e.Type) }
