package api

import "context"

func (s *Server) listFlags(ctx context.Context, _ *call, _ none) (fields, error) {
	flags, err := s.h.Flags().List(ctx)
	return fields{"flags": flags}, err
}

func switchFlag(set func(context.Context, string) error, enabled bool) starter {
	return takes(func(ctx context.Context, _ *call, p struct {
		Flag string `json:"flag"`
	},
	) (fields, error) {
		if p.Flag == "" {
			return nil, missing("flag")
		}
		return fields{"flag": p.Flag, "enabled": enabled}, recode(set(ctx, p.Flag), codeBadRequest, "INVALID_FLAG")
	})
}
