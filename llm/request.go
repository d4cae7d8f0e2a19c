package llm

import (
	"fmt"
	"slices"

	"github.com/sessioncore/sessioncore"
)

// A Request is one call to a model.
type Request struct {
	// Model overrides the model that the adapter was made with.
	Model string
	// Messages is the history. System messages may stand anywhere in it.
	Messages []Message
	Tools    []ToolSpec
	// MaxTokens caps the answer. Zero leaves it to the adapter.
	MaxTokens int
}

// Usage counts the tokens of model calls. Where a *Usage is nil, the provider
// did not say, which is not the same as zero.
type Usage struct {
	// InputTokens leaves out the tokens that the cache fields count.
	InputTokens      int64 `json:"input_tokens"`
	OutputTokens     int64 `json:"output_tokens"`
	CacheReadTokens  int64 `json:"cache_read_input_tokens,omitempty"`
	CacheWriteTokens int64 `json:"cache_creation_input_tokens,omitempty"`
}

// Add returns the sum of u and v.
func (u Usage) Add(v Usage) Usage {
	return Usage{
		InputTokens:      u.InputTokens + v.InputTokens,
		OutputTokens:     u.OutputTokens + v.OutputTokens,
		CacheReadTokens:  u.CacheReadTokens + v.CacheReadTokens,
		CacheWriteTokens: u.CacheWriteTokens + v.CacheWriteTokens,
	}
}

// A StopReason says why a model stopped. A reason that is not listed here is
// passed on in the provider's words.
type StopReason string

// The reasons that all providers have.
const (
	StopEnd       StopReason = "stop"
	StopToolCalls StopReason = "tool_calls"
	StopLength    StopReason = "length"
)

// CheckHistory returns ErrInvalid if a provider would refuse messages for the
// way they pair tool calls and results: each call needs an id, arguments that
// are a JSON object, and exactly one result before any other message follows.
func CheckHistory(messages []Message) error {
	var open []string
	fail := func(i int, format string, id string) error {
		return fmt.Errorf("history: %w: message %d: "+format, sessioncore.ErrInvalid, i, id)
	}
	for i, m := range messages {
		if m.Role != RoleTool && len(open) > 0 {
			return fail(i, "it comes before the result of call %q", open[0])
		}
		for _, r := range m.Results() {
			at := slices.Index(open, r.CallID)
			if at < 0 {
				return fail(i, "result %q answers no open call", r.CallID)
			}
			open = slices.Delete(open, at, at+1)
		}
		for _, c := range m.Calls() {
			if c.ID == "" || slices.Contains(open, c.ID) {
				return fail(i, "call id %q is empty or repeated", c.ID)
			}
			if c.Check() != nil {
				return fail(i, "call %q lacks a name or an object of arguments", c.ID)
			}
			open = append(open, c.ID)
		}
	}
	if len(open) > 0 {
		return fail(len(messages)-1, "call %q has no result", open[0])
	}
	return nil
}
