package streamjson

import (
	"context"
	"errors"
	"iter"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/approval"
	"github.com/sessioncore/sessioncore/host"
	"github.com/sessioncore/sessioncore/planmode"
	"github.com/sessioncore/sessioncore/stream"
)

type events = iter.Seq2[stream.Event, error]

func (c *conn) send(text string) job {
	return c.turn(func(s *host.Session, ctx context.Context) events { return s.Send(ctx, text) })
}

// turn returns the job of reporting the turn that begin starts.
func (c *conn) turn(begin func(*host.Session, context.Context) events) job {
	return func(ctx context.Context) conclusion {
		var draft *planmode.Plan
		s := c.session.With(host.TurnOptions{Confirmer: c.questions, OnEvent: func(e host.Event) {
			// Clients open a review for a draft, so it waits until it is whole. One
			// from before the turn's start is a new version, still empty.
			if e.Type == host.EventPlan && e.Plan.Planning() && e.TurnID != "" {
				draft = e.Plan
			} else {
				c.report(e)
			}
		}})
		c.turns++
		result, err := summarize(begin(s, ctx))
		result.SessionID, result.NumTurns = s.ID(), c.turns
		return func() error {
			c.out.write("result", result)
			if draft != nil {
				c.showPlan(*draft, "")
			}
			return err
		}
	}
}

// summarize runs a turn, and returns its result and its failure.
func summarize(turn events) (result resultLine, failure error) {
	var start stream.Event
	for ev, err := range turn {
		switch {
		case err != nil:
			failure = err
		case ev.Type == stream.EventStart:
			start = ev
		case ev.Type == stream.EventMessage:
			result.Result = ev.Text
		case ev.Type == stream.EventEnd:
			result.DurationMS, result.Usage = ev.Time.Sub(start.Time).Milliseconds(), (*usage)(ev.Usage)
		}
	}
	switch {
	case failure == nil:
		result.Subtype = "success"
		return result, nil
	case errors.Is(failure, sessioncore.ErrInterrupted):
		result.Subtype = "interrupted"
		return result, failure
	case errors.Is(failure, sessioncore.ErrDenied):
		result.Subtype = "blocked"
	default:
		result.Subtype = "error"
	}
	result.IsError, result.Code = true, sessioncore.Code(failure)
	result.Result, result.Error = failure.Error(), failure.Error()
	return result, failure
}

// report writes an event of the running turn. Subagents call it concurrently,
// with their approvals.
func (c *conn) report(e host.Event) {
	switch e.Type {
	case host.EventStream:
		c.reportStream(e.Stream)
	case host.EventApproval:
		c.reportApproval(*e.Approval)
	case host.EventUsage:
		c.out.write("token_usage", usageLine{(*usage)(e.Usage)})
	case host.EventCompaction:
		c.out.write("compaction", compactionLine{*e.Compaction})
	case host.EventPlan:
		c.showPlan(*e.Plan, "")
	}
}

func (c *conn) reportStream(ev stream.Event) {
	switch ev.Type {
	case stream.EventToken:
		c.out.write("stream_event", newTokenLine(ev))
	case stream.EventToolCall:
		c.out.write("tool_use", ev.Call)
	case stream.EventToolResult:
		c.out.write("tool_result", newToolResultLine(*ev.Result))
	default: // the rest makes up the result
	}
}

func (c *conn) reportApproval(e approval.Event) {
	switch {
	case e.Type == approval.EventRequested:
		c.questions.open(e.Prompt.ID)
		c.out.write("approval_request", e.Prompt)
	case c.questions.settle(e.Prompt.ID):
		c.out.write("approval_resolved", newResolvedLine(e.Result))
	}
}
