package stream

import (
	"iter"
	"log/slog"

	"github.com/sessioncore/sessioncore/llm"
)

// A Router hands the events of a stream to callbacks while it collects them.
// Every field is optional. A callback that panics is logged, and the stream
// goes on.
type Router struct {
	// OnEvent gets every event, before the callback for its type.
	OnEvent      func(Event)
	OnToken      func(text string)
	OnThinking   func(text string)
	OnToolCall   func(llm.ToolCall)
	OnToolResult func(llm.ToolResult)
	OnMessage    func(text string)
	OnError      func(error)
	Logger       *slog.Logger
}

// Route reads a stream to its end and returns what [Collect] would.
func (r Router) Route(events iter.Seq2[Event, error]) (Response, error) {
	var c collector
	var first error
	for ev, err := range events {
		if err != nil {
			ev.Type, ev.Err = EventError, err
		}
		if first == nil {
			first = ev.Err
		}
		c.add(&ev)
		call(r.Logger, r.OnEvent, ev)
		r.dispatch(&ev)
	}
	return c.finish(), first
}

func (r *Router) dispatch(ev *Event) {
	switch {
	case ev.Type == EventToken && ev.Thinking:
		call(r.Logger, r.OnThinking, ev.Text)
	case ev.Type == EventToken:
		call(r.Logger, r.OnToken, ev.Text)
	case ev.Type == EventMessage:
		call(r.Logger, r.OnMessage, ev.Text)
	case ev.Call != nil:
		call(r.Logger, r.OnToolCall, *ev.Call)
	case ev.Result != nil:
		call(r.Logger, r.OnToolResult, *ev.Result)
	case ev.Err != nil:
		call(r.Logger, r.OnError, ev.Err)
	}
}

func call[T any](log *slog.Logger, callback func(T), v T) {
	if callback == nil {
		return
	}
	defer func() {
		if p := recover(); p != nil && log != nil {
			log.Error("a stream callback panicked", "panic", p)
		}
	}()
	callback(v)
}
