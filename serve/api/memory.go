package api

import (
	"cmp"
	"context"
	"fmt"

	"github.com/sessioncore/sessioncore/host"
	"github.com/sessioncore/sessioncore/memstore"
)

const codeConsolidateFailed = "CONSOLIDATE_FAILED"

// memoryFields are those of storing and of recalling.
type memoryFields struct {
	Scope    string   `json:"scope"`
	ScopeID  string   `json:"scopeId"`
	Category string   `json:"category"`
	Tags     []string `json:"tags"`

	Content  string         `json:"content"`
	Metadata map[string]any `json:"metadata"`

	Query string `json:"query"`
	Limit int    `json:"limit"`
}

func (s *Server) storeMemory(ctx context.Context, _ *call, p memoryFields) (fields, error) {
	scope, err := optional(p.Scope, memstore.ParseScope)
	if err != nil {
		return nil, err
	}
	entry, err := s.h.Memory().Add(ctx, memstore.Memory{
		Scope: scope, ScopeID: p.ScopeID, Category: p.Category, Tags: p.Tags, Content: p.Content, Metadata: p.Metadata,
	})
	return fields{"entry": entry}, err
}

func (s *Server) recallMemories(ctx context.Context, _ *call, p memoryFields) (fields, error) {
	scope, err := optional(p.Scope, memstore.ParseScope)
	if err != nil {
		return nil, err
	}
	results, err := s.h.Memory().Recall(ctx, memstore.Query{
		Scope: scope, ScopeID: p.ScopeID, Category: p.Category, Tags: p.Tags, Text: p.Query, Limit: p.Limit,
	})
	return fields{"results": list(results)}, err
}

// deleteMemory falls back on the message's id, where older clients put the
// memory's.
func (s *Server) deleteMemory(ctx context.Context, c *call, p struct {
	MemoryID string `json:"memoryId"`
},
) (fields, error) {
	return fields{"deleted": true}, s.h.Memory().Remove(ctx, cmp.Or(p.MemoryID, fmt.Sprint(c.id)))
}

// A consolidation says where a session's memories go.
type consolidation struct {
	Scope   string `json:"scope"`
	ScopeID string `json:"scopeId"`
	AgentID string `json:"agentId"`
	DryRun  bool   `json:"dryRun"`
	// Consolidate is for the end of a session.
	Consolidate bool `json:"consolidate"`
}

func (p consolidation) options(defaultScope memstore.Scope) (host.ConsolidateOptions, error) {
	scope, err := optional(p.Scope, memstore.ParseScope)
	return host.ConsolidateOptions{Scope: cmp.Or(scope, defaultScope), ScopeID: p.ScopeID, AgentID: p.AgentID, DryRun: p.DryRun}, err
}

func consolidateSession(ctx context.Context, _ *call, s *host.Session, p consolidation) (fields, error) {
	into, err := p.options(memstore.ScopeAgent)
	if err != nil {
		return nil, err
	}
	result, err := s.Consolidate(ctx, into)
	return fields{"result": result}, recode(err, codeInternal, codeConsolidateFailed)
}
