package stream

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"time"

	"github.com/sessioncore/sessioncore"
)

// Normalize turns anything that can answer into a stream with exactly one start
// first and one end last. The source may be:
//
//   - a string, or a func(context.Context) (string, error): one message
//   - an error
//   - an iter.Seq, an iter.Seq2 with errors, a slice or a channel, of strings
//     (tokens) or of events
//   - a decoded JSON object (map[string]any) with "error", "message",
//     "content" or "text"
//
// A source that fails or panics, one of another type, and a ctx that ends each
// give an error event and then end. Leaving the loop stops a sequence; a
// channel's sender has to watch ctx.
func Normalize(ctx context.Context, source any) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		f := framer{yield: yield, end: Event{Type: EventEnd}}
		if !yield(Event{Type: EventStart, Time: time.Now()}, nil) {
			return
		}
		err := f.forward(ctx, source)
		if f.left || err != nil && !yield(Event{Type: EventError, Err: err}, err) {
			return
		}
		if f.end.Time.IsZero() {
			f.end.Time = time.Now()
		}
		yield(f.end, nil)
	}
}

// A framer passes on what lies between a source's start and end.
type framer struct {
	yield  func(Event, error) bool
	end    Event
	left   bool // the reader has left the loop
	inBody bool // the reader's loop body is running, so a panic is its own
}

func (f *framer) forward(ctx context.Context, source any) (failure error) {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	defer func() {
		if f.inBody {
			return
		}
		if p := recover(); p != nil {
			failure = fmt.Errorf("the stream's source panicked: %v", p)
		}
	}()
	for ev, err := range sequence(ctx, source) {
		if err == nil && ev.Type == EventError {
			if err = ev.Err; err == nil {
				err = errors.New("the stream reported an error without a cause")
			}
		}
		switch {
		case failure != nil && ev.Type != EventEnd:
			return failure
		case ev.Type == EventEnd && err == nil:
			f.end = ev
			return failure
		case err != nil:
			// One more event is read: a failed call's end may carry its usage.
			failure = err
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case ev.Type != EventStart:
			f.inBody = true
			f.left = !f.yield(ev, nil)
			f.inBody = false
			if f.left {
				return nil
			}
		}
	}
	return failure
}

// sequence gives every kind of source one shape.
func sequence(ctx context.Context, source any) iter.Seq2[Event, error] {
	switch s := source.(type) {
	case string:
		return once(s, nil)
	case error:
		return once("", s)
	case func(context.Context) (string, error):
		return once(s(ctx))
	case map[string]any:
		return once(fromObject(s))
	}
	if seq := elements(ctx, source, func(ev Event) Event { return ev }); seq != nil {
		return seq
	}
	if seq := elements(ctx, source, func(s string) Event { return Event{Type: EventToken, Text: s} }); seq != nil {
		return seq
	}
	return once("", fmt.Errorf("stream: %w: a %T is no source of events", sessioncore.ErrInvalid, source))
}

func once(text string, err error) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) { yield(Event{Type: EventMessage, Text: text}, err) }
}

func fromObject(object map[string]any) (string, error) {
	if cause := object["error"]; cause != nil {
		if detail, ok := cause.(map[string]any); ok && detail["message"] != nil {
			cause = detail["message"]
		}
		return "", fmt.Errorf("%v", cause)
	}
	for _, key := range []string{"message", "content", "text"} {
		switch v := object[key].(type) {
		case string:
			return v, nil
		case map[string]any:
			return fromObject(v)
		}
	}
	return "", fmt.Errorf("stream: %w: the object has no message, content, text or error", sessioncore.ErrInvalid)
}
