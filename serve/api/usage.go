package api

import (
	"cmp"
	"context"

	"github.com/sessioncore/sessioncore/transcript"
)

// defaultUsageLimit is how many sessions the global usage adds up.
const defaultUsageLimit = 1000

func (s *Server) sessionUsage(ctx context.Context, id string, _ none) (fields, error) {
	usage, err := s.h.Transcripts().Usage(ctx, id)
	return fields{"usage": usage}, err
}

func (s *Server) globalUsage(ctx context.Context, _ *call, p struct {
	Limit int `json:"limit"`
},
) (fields, error) {
	usage, err := s.h.Transcripts().GlobalUsage(ctx, transcript.Filter{Limit: cmp.Or(p.Limit, defaultUsageLimit)})
	return fields{"usage": usage}, err
}
