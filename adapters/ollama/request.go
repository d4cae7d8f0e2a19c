package ollama

import (
	"encoding/json"
	"strings"

	"github.com/sessioncore/sessioncore/adapters/internal/modelcall"
	"github.com/sessioncore/sessioncore/llm"
)

type request struct {
	Model    string                   `json:"model"`
	Messages []message                `json:"messages"`
	Tools    []modelcall.FunctionTool `json:"tools,omitempty"`
	Stream   bool                     `json:"stream"`
	Think    *bool                    `json:"think,omitempty"`
	Options  tuning                   `json:"options,omitzero"`
}

type tuning struct {
	ContextSize int      `json:"num_ctx,omitempty"`
	MaxTokens   int      `json:"num_predict,omitempty"`
	Temperature *float64 `json:"temperature,omitempty"`
}

type message struct {
	Role       llm.Role   `json:"role"`
	Content    string     `json:"content"`
	Thinking   string     `json:"thinking,omitempty"`
	ToolCalls  []toolCall `json:"tool_calls,omitempty"`
	ToolName   string     `json:"tool_name,omitempty"`
	ToolCallID string     `json:"tool_call_id,omitempty"`
}

type toolCall struct {
	ID       string   `json:"id"`
	Function function `json:"function"`
}

type function struct {
	Index     int             `json:"index"`
	Name      string          `json:"name"`
	Arguments json.RawMessage `json:"arguments"`
}

func (m *Model) request(req llm.Request) request {
	r := request{Model: req.Model, Tools: modelcall.FunctionTools(req.Tools), Stream: true, Think: m.think, Options: m.tuning}
	r.Options.MaxTokens = req.MaxTokens
	for _, msg := range req.Messages {
		if msg.Role != llm.RoleTool {
			r.Messages = append(r.Messages, convert(msg))
		}
		for _, result := range msg.Results() {
			r.Messages = append(r.Messages, message{Role: llm.RoleTool, Content: modelcall.ResultText(result), ToolName: result.Name, ToolCallID: result.CallID})
		}
	}
	return r
}

func convert(msg llm.Message) message {
	var thinking strings.Builder
	for _, p := range msg.Parts {
		if p.Type == llm.PartThinking {
			thinking.WriteString(p.Text)
		}
	}
	m := message{Role: msg.Role, Content: msg.Text(), Thinking: thinking.String()}
	for i, call := range msg.Calls() {
		m.ToolCalls = append(m.ToolCalls, toolCall{call.ID, function{i, call.Name, call.Args}})
	}
	return m
}
