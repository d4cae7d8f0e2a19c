package anthropic

import (
	"encoding/json"
	"fmt"

	"github.com/sessioncore/sessioncore/internal/jsonx"
	"github.com/sessioncore/sessioncore/llm"
)

// A draft is a block that is still arriving.
type draft struct {
	start blockStart
	raw   json.RawMessage // of the start

	text, signature, input []byte
}

type blockStart struct {
	delta
	Type  string          `json:"type"`
	ID    string          `json:"id"`
	Name  string          `json:"name"`
	Input json.RawMessage `json:"input"`
}

// newDraft also returns the content that the block starts with.
func newDraft(raw json.RawMessage) (*draft, delta, error) {
	d := &draft{raw: raw}
	if err := json.Unmarshal(raw, &d.start); err != nil {
		return nil, delta{}, fmt.Errorf("the start of a block is malformed: %w", err)
	}
	if d.start.Type != "text" && d.start.Type != "thinking" {
		return d, delta{}, nil
	}
	return d, d.start.delta, nil
}

func (d *draft) extend(more delta) {
	d.text = append(append(d.text, more.Text...), more.Thinking...)
	d.signature = append(d.signature, more.Signature...)
	d.input = append(d.input, more.JSON...)
}

func (d *draft) part() (part llm.Part, err error) {
	switch d.start.Type {
	case "text":
		part = llm.Part{Type: llm.PartText, Text: string(d.text)}
	case "thinking":
		part = llm.Part{Type: llm.PartThinking, Text: string(d.text), Signature: string(d.signature)}
		if part.Signature != "" {
			part.Provider = provider
		}
	case "tool_use":
		part = llm.Part{Type: llm.PartToolCall, Call: &llm.ToolCall{ID: d.start.ID, Name: d.start.Name, Args: d.input}}
		// A block starts with {} for a placeholder, which must not hide that
		// the arguments never came.
		if len(d.input) == 0 && string(d.start.Input) != "{}" {
			part.Call.Args = d.start.Input
		}
	default:
		part = llm.Part{Type: llm.PartOpaque, Provider: provider, Data: d.raw}
		if len(d.input) > 0 {
			part.Data, err = jsonx.Overlay(d.raw, map[string]json.RawMessage{"input": d.input})
		}
	}
	return part, err
}
