package anthropic

import (
	"cmp"
	"encoding/json"

	"github.com/sessioncore/sessioncore/adapters/internal/modelcall"
	"github.com/sessioncore/sessioncore/internal/jsonx"
	"github.com/sessioncore/sessioncore/llm"
)

type request struct {
	Model     string    `json:"model"`
	MaxTokens int       `json:"max_tokens"`
	System    []block   `json:"system,omitempty"`
	Messages  []message `json:"messages"`
	Tools     []tool    `json:"tools,omitempty"`
	Stream    bool      `json:"stream"`
}

type tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	InputSchema json.RawMessage `json:"input_schema"`
}

type message struct {
	Role    llm.Role `json:"role"`
	Content []block  `json:"content"`
}

// A block is a piece of content. Its type says which fields are set.
type block struct {
	Type string `json:"type"`
	Text string `json:"text,omitempty"`
	// Thinking is sent even if it is empty, as it is where the API withholds it.
	Thinking  *string         `json:"thinking,omitempty"`
	Signature string          `json:"signature,omitempty"`
	ID        string          `json:"id,omitempty"`
	Name      string          `json:"name,omitempty"`
	Input     json.RawMessage `json:"input,omitempty"`
	ToolUseID string          `json:"tool_use_id,omitempty"`
	Content   []block         `json:"content,omitempty"`
	IsError   bool            `json:"is_error,omitempty"`

	opaque json.RawMessage // stands for the whole block
}

func (b block) MarshalJSON() ([]byte, error) {
	if b.opaque != nil {
		return b.opaque, nil
	}
	type fields block
	return jsonx.Marshal(fields(b))
}

func text(s string) []block { return []block{{Type: "text", Text: s}} }

func (m *Model) request(req llm.Request) request {
	r := request{Model: req.Model, MaxTokens: cmp.Or(req.MaxTokens, m.maxTokens), Stream: true}
	for _, spec := range req.Tools {
		r.Tools = append(r.Tools, tool{spec.Name, spec.Description, spec.Schema()})
	}
	for i, msg := range req.Messages {
		switch {
		case msg.Role == llm.RoleSystem && i == 0:
			r.System = text(msg.Text())
		case msg.Role == llm.RoleSystem:
			// Every model takes this form, and it keeps the message's place.
			r.add(llm.RoleUser, text("<system-message>\n"+msg.Text()+"\n</system-message>"))
		case msg.Role == llm.RoleAssistant:
			r.add(llm.RoleAssistant, blocks(msg.Parts))
		default:
			r.add(llm.RoleUser, blocks(msg.Parts))
		}
	}
	// A last message of the assistant is a prefill, which some models refuse.
	if r.Messages[len(r.Messages)-1].Role == llm.RoleAssistant {
		r.add(llm.RoleUser, text(modelcall.Nudge))
	}
	return r
}

// add keeps the roles alternating.
func (r *request) add(role llm.Role, content []block) {
	if n := len(r.Messages); n > 0 && r.Messages[n-1].Role == role {
		r.Messages[n-1].Content = append(r.Messages[n-1].Content, content...)
		return
	}
	r.Messages = append(r.Messages, message{role, content})
}

func blocks(parts []llm.Part) []block {
	var content []block
	for _, p := range parts {
		switch {
		case p.Type == llm.PartText:
			content = append(content, text(p.Text)...)
		case p.Type == llm.PartThinking && p.Signature != "":
			content = append(content, block{Type: "thinking", Thinking: &p.Text, Signature: p.Signature})
		case p.Type == llm.PartOpaque:
			content = append(content, block{opaque: p.Data})
		case p.Call != nil:
			content = append(content, block{Type: "tool_use", ID: p.Call.ID, Name: p.Call.Name, Input: p.Call.Args})
		case p.Result != nil:
			content = append(content, block{Type: "tool_result", ToolUseID: p.Result.CallID, Content: text(p.Result.Content), IsError: p.Result.IsError})
		}
	}
	return content
}
