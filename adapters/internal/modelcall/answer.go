package modelcall

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/sessioncore/sessioncore/internal/ids"
	"github.com/sessioncore/sessioncore/llm"
	"github.com/sessioncore/sessioncore/stream"
)

// errLeft unwinds an exchange whose reader has left the loop.
var errLeft = errors.New("the reader left")

// An Answer passes text on at once and holds everything else back until the
// response has ended properly.
type Answer struct {
	// Usage is reported even if the call fails.
	Usage *llm.Usage
	Stop  llm.StopReason
	// Parts are the answer's tool calls, unchecked, or all its parts in order
	// if some may be signed or opaque.
	Parts []llm.Part

	yield func(stream.Event, error) bool
}

// Tokens passes on a piece of reasoning and one of text; either may be empty.
// An error ends the exchange.
func (a *Answer) Tokens(thinking, text string) error {
	if thinking != "" && !a.yield(stream.Event{Type: stream.EventToken, Text: thinking, Thinking: true}, nil) ||
		text != "" && !a.yield(stream.Event{Type: stream.EventToken, Text: text}, nil) {
		return errLeft
	}
	return nil
}

// AddCall appends a tool call to Parts.
func (a *Answer) AddCall(call *llm.ToolCall) {
	a.Parts = append(a.Parts, llm.Part{Type: llm.PartToolCall, Call: call})
}

// finish emits the calls: all of them, or none if one is not whole.
func (a *Answer) finish() error {
	if err := a.checkCalls(); err != nil {
		return err
	}
	message := llm.Message{Parts: a.Parts}
	for _, call := range message.Clone().Calls() {
		if a.Stop == llm.StopEnd || a.Stop == "" {
			a.Stop = llm.StopToolCalls
		}
		if !a.yield(stream.Event{Type: stream.EventToolCall, Call: &call}, nil) {
			return errLeft
		}
	}
	sealed := slices.ContainsFunc(a.Parts, func(p llm.Part) bool { return p.Provider != "" })
	if sealed && !a.yield(stream.Event{Type: stream.EventMessage, Text: message.Text(), Parts: a.Parts}, nil) {
		return errLeft
	}
	return nil
}

func (a *Answer) checkCalls() error {
	finished := a.Stop == llm.StopEnd || a.Stop == llm.StopToolCalls
	seen := map[string]bool{"": true}
	for i, p := range a.Parts {
		call := p.Call
		if call == nil {
			continue
		}
		// No arguments mean {}, unless the model was stopped before them.
		cut := !finished && i == len(a.Parts)-1
		if args := string(bytes.TrimSpace(call.Args)); !cut && (args == "" || args == "null") {
			call.Args = []byte("{}")
		}
		if err := call.Check(); err != nil {
			// The fault is the model's, so the error must not match ErrInvalid.
			if cut {
				return fmt.Errorf("the answer stopped (%s) in the middle of a call of %s", cmp.Or(a.Stop, "no reason given"), call.Name)
			}
			return errors.New(err.Error())
		}
		if seen[call.ID] {
			call.ID = ids.New("call_", 16)
		}
		seen[call.ID] = true
	}
	return nil
}
