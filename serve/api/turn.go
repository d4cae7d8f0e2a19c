package api

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/host"
	"github.com/sessioncore/sessioncore/internal/ids"
	"github.com/sessioncore/sessioncore/llm"
	"github.com/sessioncore/sessioncore/store"
	"github.com/sessioncore/sessioncore/stream"
)

type events = iter.Seq2[stream.Event, error]

// A modelChoice picks among the server's models. Both fields are optional.
type modelChoice struct {
	Provider string `json:"provider"`
	Model    string `json:"model"`
}

// model returns nil if nothing is chosen and the host has no model.
func (s *Server) model(choice modelChoice) (stream.Model, error) {
	models := map[string]stream.Model{"": s.h.Model()}
	if own := s.h.Model(); own != nil {
		models[own.Info().Provider] = own
	}
	maps.Copy(models, s.opts.Models)
	model := models[choice.Provider]
	switch {
	case model == nil && choice != modelChoice{}:
		names := slices.DeleteFunc(slices.Sorted(maps.Keys(models)), func(name string) bool { return name == "" })
		return nil, fmt.Errorf("provider %q: %w: the server has %q", choice.Provider, sessioncore.ErrInvalid, names)
	case choice.Model != "":
		return namedModel{model, choice.Model}, nil
	default:
		return model, nil
	}
}

// A namedModel asks a provider for another model than its default one.
type namedModel struct {
	provider stream.Model
	name     string
}

func (m namedModel) Info() stream.ModelInfo {
	return stream.ModelInfo{Provider: m.provider.Info().Provider, Name: m.name}
}

func (m namedModel) Stream(ctx context.Context, req llm.Request) events {
	req.Model = cmp.Or(req.Model, m.name)
	return m.provider.Stream(ctx, req)
}

// runPrompt makes one model call, without history or tools, and stores nothing.
func (s *Server) runPrompt(ctx context.Context, c *call, p struct {
	Prompt    string `json:"prompt"`
	Provider  string `json:"provider"`
	Model     string `json:"model"`
	SessionID string `json:"sessionId"`
},
) (fields, error) {
	if strings.TrimSpace(p.Prompt) == "" {
		return nil, missing("prompt")
	}
	if err := store.CheckName(p.SessionID); p.SessionID != "" && err != nil {
		return nil, err
	}
	model, err := s.model(modelChoice{p.Provider, p.Model})
	if model == nil {
		return nil, cmp.Or(err, missing("provider"))
	}
	runID := ids.New("run_", 16)
	router := stream.Router{Logger: s.opts.Logger, OnEvent: func(e stream.Event) {
		s.runs.publish(envelope{notice: runNotice(e), SessionID: p.SessionID, RunID: runID, RequestID: c.id, Time: s.opts.Now()})
		c.emit(e)
	}}
	response, err := router.Route(model.Stream(ctx, llm.Request{Messages: []llm.Message{llm.TextMessage(llm.RoleUser, p.Prompt)}}))
	return outcome(response), recode(err, codeInternal, "STREAM_ERROR")
}

func sendText(ctx context.Context, c *call, s *host.Session, p struct {
	Text string `json:"text"`
},
) (fields, error) {
	return c.turn(s, func(s *host.Session) events { return s.Send(ctx, p.Text) })
}

// turn streams the turn that start begins, with the model that the message picks.
func (c *call) turn(s *host.Session, start func(*host.Session) events) (fields, error) {
	var choice modelChoice
	if err := decode(c.data, &choice); err != nil {
		return nil, err
	}
	model, err := c.socket.s.model(choice)
	if err != nil {
		return nil, err
	}
	var turnID string
	router := stream.Router{OnEvent: func(e stream.Event) { turnID = cmp.Or(turnID, e.TurnID) }}
	response, err := router.Route(start(s.With(host.TurnOptions{Model: model, OnEvent: c.forward})))
	result := outcome(response)
	result["sessionId"] = s.ID()
	if turnID != "" {
		result["turnId"] = turnID
	}
	return result, err
}

func (c *call) forward(e host.Event) {
	switch e.Type {
	case host.EventStream:
		c.emit(e.Stream)
	case host.EventApproval:
		for _, n := range approvalNotices(e.Approval) {
			c.emit(fields{"type": n.kind, "payload": n.payload})
		}
	case host.EventPlan:
		c.emit(fields{"type": "plan.updated", "plan": *e.Plan})
	}
}

func outcome(r stream.Response) fields {
	result := fields{"text": r.Text}
	if r.Usage != nil {
		result["usage"] = r.Usage
	}
	return result
}
