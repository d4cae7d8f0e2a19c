package session

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/sessioncore/sessioncore"
)

// A Budget limits a session. A zero field is no limit.
type Budget struct {
	// Tokens and CostUSD limit the session together with its descendants.
	Tokens  int64
	CostUSD float64
	Runtime time.Duration
}

type budgetJSON struct {
	Tokens  int64   `json:"tokens"`
	CostUSD float64 `json:"costUsd"`
	Runtime float64 `json:"runtimeMs"`
}

// MarshalJSON implements json.Marshaler.
func (b Budget) MarshalJSON() ([]byte, error) {
	// Rounded up, since zero would lift the limit.
	return json.Marshal(budgetJSON{b.Tokens, b.CostUSD, math.Ceil(float64(b.Runtime) / float64(time.Millisecond))})
}

// UnmarshalJSON implements json.Unmarshaler.
func (b *Budget) UnmarshalJSON(data []byte) error {
	var j budgetJSON
	if err := json.Unmarshal(data, &j); err != nil {
		return err
	}
	if j.Runtime < 0 {
		return fmt.Errorf("budget: %w: the runtime is negative", sessioncore.ErrInvalid)
	}
	*b = Budget{j.Tokens, j.CostUSD, span(math.Ceil(j.Runtime))}
	return nil
}

func (b Budget) check() error {
	if b.Tokens < 0 || b.Runtime < 0 || !isAmount(b.CostUSD) {
		return fmt.Errorf("budget: %w: a limit is negative or not finite", sessioncore.ErrInvalid)
	}
	return nil
}

func isAmount(usd float64) bool { return usd >= 0 && !math.IsInf(usd, 1) }

// Tokens counts what a model call used. No token is in more than one field.
type Tokens struct {
	Input, Output, CacheRead, CacheWrite int64
}

// A Price is what a million tokens of each kind cost, in US dollars. A zero
// cache price means the input price.
type Price struct {
	Input, Output, CacheRead, CacheWrite float64
}

// Cost returns what the tokens cost, in US dollars.
func (p Price) Cost(t Tokens) float64 {
	if p.CacheRead == 0 {
		p.CacheRead = p.Input
	}
	if p.CacheWrite == 0 {
		p.CacheWrite = p.Input
	}
	return (p.Input*float64(t.Input) + p.Output*float64(t.Output) +
		p.CacheRead*float64(t.CacheRead) + p.CacheWrite*float64(t.CacheWrite)) / 1e6
}

// Spent is what has been counted against a budget.
type Spent struct {
	Tokens  int64   `json:"tokens"`
	CostUSD float64 `json:"costUsd"`
	// UnpricedTokens are those of Tokens whose model had no price, and which
	// CostUSD therefore leaves out.
	UnpricedTokens int64 `json:"unpricedTokens"`
}

// Spend counts a model call against a session and all its ancestors. It does so
// even if ctx has ended or a budget is used up, since the tokens are gone; see
// [Manager.CheckBudget]. In a [Work], it also counts as activity.
func (m *Manager) Spend(ctx context.Context, id, model string, t Tokens) error {
	price, priced := m.prices[model]
	call := Spent{Tokens: sum(sum(t.Input, t.Output), sum(t.CacheRead, t.CacheWrite)), CostUSD: price.Cost(t)}
	if min(t.Input, t.Output, t.CacheRead, t.CacheWrite) < 0 || !isAmount(call.CostUSD) {
		return fmt.Errorf("session %s: %w: a token count or the price of %s is negative or not finite", id, sessioncore.ErrInvalid, model)
	}
	if !priced {
		call.UnpricedTokens = call.Tokens
	}
	ctx, cancel := detach(ctx)
	defer cancel()
	line, err := m.lineage(ctx, id)
	if err != nil {
		return err
	}
	var errs []error
	for _, s := range line {
		if !priced && s.Budget.CostUSD > 0 {
			m.logger.WarnContext(ctx, "a model has no price, so the cost budget does not see it", "session", s.ID, "model", model)
		}
		errs = append(errs, m.charge(ctx, s.ID, call))
	}
	return errors.Join(errs...)
}

func (m *Manager) charge(ctx context.Context, id string, call Spent) error {
	now, owned := m.now(), m.claimIn(ctx, id) != nil
	_, err := m.write(ctx, id, false, func(s *Session) error {
		s.Spent = Spent{
			Tokens:         sum(s.Spent.Tokens, call.Tokens),
			CostUSD:        s.Spent.CostUSD + call.CostUSD,
			UnpricedTokens: sum(s.Spent.UnpricedTokens, call.UnpricedTokens),
		}
		if owned && s.Status == StatusRunning {
			s.LastActiveAt = later(s.LastActiveAt, now)
		}
		return nil
	})
	return err
}

// CheckBudget returns an error that wraps ErrBudget if the session or one of its
// ancestors has reached a limit. Raising that limit with [Manager.Update] lets
// it go on. Otherwise it returns the least runtime that any of them has left,
// or zero if none limits its runtime.
func (m *Manager) CheckBudget(ctx context.Context, id string) (left time.Duration, err error) {
	line, err := m.lineage(ctx, id)
	if err != nil {
		return 0, err
	}
	now := m.now()
	for _, s := range line {
		if s.Budget == (Budget{}) {
			continue
		}
		if s, err = m.view(ctx, s); err != nil {
			return 0, err
		}
		runtime := s.Usage(now).Runtime
		if used := s.Budget.usedUp(s.Spent, runtime); used != "" {
			return 0, fmt.Errorf("session %s: %w: it has used %s", s.ID, sessioncore.ErrBudget, used)
		}
		if own := s.Budget.Runtime - runtime; s.Budget.Runtime > 0 && (left == 0 || own < left) {
			left = own
		}
	}
	return left, nil
}

// usedUp describes a limit that has been reached, if there is one.
func (b Budget) usedUp(spent Spent, runtime time.Duration) string {
	switch {
	case b.Tokens > 0 && spent.Tokens >= b.Tokens:
		return fmt.Sprintf("%d of %d tokens", spent.Tokens, b.Tokens)
	case b.CostUSD > 0 && spent.CostUSD >= b.CostUSD:
		return fmt.Sprintf("$%.4f of $%.4f", spent.CostUSD, b.CostUSD)
	case b.Runtime > 0 && runtime >= b.Runtime:
		return fmt.Sprintf("%s of %s of runtime", runtime, b.Runtime)
	default:
		return ""
	}
}

// sum adds two amounts that are not negative, and stops at the largest value
// rather than wrap around to below every limit.
func sum[T ~int64](a, b T) T { return a + min(b, math.MaxInt64-a) }
