package openai

import (
	"github.com/sessioncore/sessioncore/adapters/internal/modelcall"
	"github.com/sessioncore/sessioncore/llm"
)

type request struct {
	Model         string                   `json:"model"`
	Messages      []message                `json:"messages"`
	Tools         []modelcall.FunctionTool `json:"tools,omitempty"`
	MaxTokens     int                      `json:"max_completion_tokens,omitempty"`
	LegacyMax     int                      `json:"max_tokens,omitempty"`
	Stream        bool                     `json:"stream"`
	StreamOptions struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options"`
}

type message struct {
	Role llm.Role `json:"role"`
	// Content is null beside calls without text.
	Content    *string    `json:"content"`
	ToolCalls  []toolCall `json:"tool_calls,omitempty"`
	ToolCallID string     `json:"tool_call_id,omitempty"`
}

type toolCall struct {
	ID       string   `json:"id"`
	Type     string   `json:"type"`
	Function function `json:"function"`
}

type function struct {
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
}

func (m *Model) request(req llm.Request) request {
	r := request{Model: req.Model, Tools: modelcall.FunctionTools(req.Tools), MaxTokens: req.MaxTokens, Stream: true}
	r.StreamOptions.IncludeUsage = true
	if m.legacyMaxTokens {
		r.MaxTokens, r.LegacyMax = 0, req.MaxTokens
	}
	for _, msg := range req.Messages {
		if msg.Role != llm.RoleTool {
			r.Messages = append(r.Messages, convert(msg))
		}
		for _, result := range msg.Results() {
			r.Messages = append(r.Messages, message{Role: llm.RoleTool, Content: new(modelcall.ResultText(result)), ToolCallID: result.CallID})
		}
	}
	return r
}

func convert(msg llm.Message) message {
	m := message{Role: msg.Role}
	if text := msg.Text(); text != "" {
		m.Content = &text
	}
	for _, call := range msg.Calls() {
		m.ToolCalls = append(m.ToolCalls, toolCall{call.ID, "function", function{call.Name, string(call.Args)}})
	}
	return m
}
