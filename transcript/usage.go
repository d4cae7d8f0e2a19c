package transcript

import (
	"cmp"
	"context"
	"slices"

	"github.com/sessioncore/sessioncore/llm"
)

// A ModelCall is the record of one call to a model.
type ModelCall struct {
	Provider, Model string
	// Usage is nil if the provider did not say.
	Usage *llm.Usage
	// TotalTokens is the stored total, or else input plus output.
	TotalTokens int64
}

// carriesUsage reports whether events of this type may have usage beside
// their own data.
func (t EventType) carriesUsage() bool {
	return t == EventAssistant || t == "llm_call" || t == "llm_response"
}

// ModelCall reads the usage of an event, in any of the spellings that the
// JavaScript tools use. A record of only zeros is no call.
func (e Event) ModelCall() (ModelCall, bool) {
	if e.Type != EventUsage && !e.Type.carriesUsage() {
		return ModelCall{}, false
	}
	data := parseObject(e.Data)
	var counts object
	switch {
	case data.has("usage"):
		counts = parseObject(data.get("usage"))
	case e.Type == EventUsage:
		counts = data
	case data.has("tokenUsage"):
		counts = parseObject(data.get("tokenUsage"))
	default:
		return ModelCall{}, false
	}
	usage := llm.Usage{
		InputTokens:      counts.count("input_tokens", "prompt_tokens", "inputTokens"),
		OutputTokens:     counts.count("output_tokens", "completion_tokens", "outputTokens"),
		CacheReadTokens:  counts.count("cache_read_input_tokens"),
		CacheWriteTokens: counts.count("cache_creation_input_tokens"),
	}
	call := ModelCall{Provider: data.text("provider"), Model: data.text("model")}
	call.TotalTokens = cmp.Or(counts.count("total_tokens", "totalTokens"), usage.InputTokens+usage.OutputTokens)
	if call.TotalTokens == 0 && usage == (llm.Usage{}) {
		return call, string(data.get("usage")) == "null"
	}
	call.Usage = &usage
	return call, true
}

// count returns the first positive number under one of the keys, or 0.
func (o object) count(keys ...string) int64 {
	for _, key := range keys {
		if n, _ := integer(o.get(key)); n > 0 {
			return n
		}
	}
	return 0
}

func (c ModelCall) row() ModelUsage {
	totals := Totals{UnknownCalls: 1}
	if u := c.Usage; u != nil {
		totals = Totals{u.InputTokens, u.OutputTokens, c.TotalTokens, 1, u.CacheReadTokens, u.CacheWriteTokens, 0}
	}
	return ModelUsage{c.Provider, c.Model, totals}
}

// Totals add up model calls.
type Totals struct {
	InputTokens  int64 `json:"inputTokens"`
	OutputTokens int64 `json:"outputTokens"`
	TotalTokens  int64 `json:"totalTokens"`
	// Calls counts the calls whose usage is known.
	Calls int `json:"calls"`
	// Cached tokens are counted apart from the input and the total.
	CacheReadTokens  int64 `json:"cacheReadTokens,omitempty"`
	CacheWriteTokens int64 `json:"cacheWriteTokens,omitempty"`
	// UnknownCalls counts the calls for which the provider gave no usage.
	UnknownCalls int `json:"unknownCalls,omitempty"`
}

func (t Totals) plus(u Totals) Totals {
	return Totals{
		t.InputTokens + u.InputTokens, t.OutputTokens + u.OutputTokens, t.TotalTokens + u.TotalTokens, t.Calls + u.Calls,
		t.CacheReadTokens + u.CacheReadTokens, t.CacheWriteTokens + u.CacheWriteTokens, t.UnknownCalls + u.UnknownCalls,
	}
}

// ModelUsage is the usage of one model.
type ModelUsage struct {
	Provider string `json:"provider"`
	Model    string `json:"model"`
	Totals
}

// SessionUsage is the usage of one session.
type SessionUsage struct {
	SessionID string `json:"sessionId"`
	Total     Totals `json:"total"`
	// ByModel has the model with the most tokens first.
	ByModel []ModelUsage `json:"byModel"`
	// Skipped counts the damaged lines, whose usage is missing.
	Skipped int `json:"skippedLines,omitempty"`
	// Error is that of [Info].
	Error string `json:"error,omitempty"`
}

// GlobalUsage is the usage of many sessions.
type GlobalUsage struct {
	// Sessions are in the order of [Store.List].
	Sessions []SessionUsage `json:"sessions"`
	Total    Totals         `json:"total"`
	ByModel  []ModelUsage   `json:"byModel"`
}

// Usage adds up a session's model calls, or returns ErrNotFound. What a fork
// copied does not count.
func (s *Store) Usage(ctx context.Context, id string) (SessionUsage, error) {
	o, err := s.overview(ctx, id)
	if err != nil {
		return SessionUsage{}, err
	}
	return o.sessionUsage(), nil
}

// GlobalUsage adds up the model calls of the sessions that f selects.
func (s *Store) GlobalUsage(ctx context.Context, f Filter) (GlobalUsage, error) {
	overviews, err := s.overviews(ctx, f)
	if err != nil {
		return GlobalUsage{}, err
	}
	global := GlobalUsage{Sessions: make([]SessionUsage, len(overviews))}
	var all tally
	for i, o := range overviews {
		global.Sessions[i] = o.sessionUsage()
		for _, row := range o.usage {
			all.add(row)
		}
	}
	global.Total, global.ByModel = all.report()
	return global, nil
}

func (o *overview) sessionUsage() SessionUsage {
	total, rows := o.usage.report()
	return SessionUsage{o.ID, total, rows, o.Skipped, o.Error}
}

// A tally holds usage by provider and model.
type tally map[[2]string]ModelUsage

func (t *tally) add(row ModelUsage) {
	if *t == nil {
		*t = tally{}
	}
	key := [2]string{row.Provider, row.Model}
	row.Totals = row.plus((*t)[key].Totals)
	(*t)[key] = row
}

func (t tally) report() (total Totals, rows []ModelUsage) {
	rows = make([]ModelUsage, 0, len(t))
	for _, row := range t {
		total, rows = total.plus(row.Totals), append(rows, row)
	}
	slices.SortFunc(rows, func(a, b ModelUsage) int {
		return cmp.Or(cmp.Compare(b.TotalTokens, a.TotalTokens), cmp.Compare(a.Provider, b.Provider), cmp.Compare(a.Model, b.Model))
	})
	return total, rows
}
