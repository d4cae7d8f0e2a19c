package planmode_test

import (
	"context"
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sessioncore/sessioncore/llm"
	"github.com/sessioncore/sessioncore/planmode"
	"github.com/sessioncore/sessioncore/store"
)

const sid = "s1"

// A loop is the tool path of a small agent, with an approval gate that allows
// everything. Its tools fail when their arguments are {"fail":true}.
type loop struct {
	*planmode.Manager
	t     *testing.T
	ctx   context.Context
	opts  planmode.Options
	now   time.Time
	ran   []string
	asked int
}

func newLoop(t *testing.T, opts planmode.Options) *loop {
	l := &loop{t: t, ctx: t.Context(), opts: opts, now: time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)}
	l.opts.Now = func() time.Time { return l.now }
	if opts.Store == nil {
		l.opts.Store = store.NewMemory()
	}
	l.restart()
	return l
}

func (l *loop) restart() { l.Manager = planmode.New(l.opts) }

func (l *loop) ok(p planmode.Plan, err error) planmode.Plan {
	require.NoError(l.t, err)
	return p
}

func errOf(_ planmode.Plan, err error) error { return err }

func (l *loop) plan() planmode.Plan { return l.ok(l.Get(l.ctx, sid)) }

func (l *loop) statuses() (all []string) {
	for _, s := range l.plan().Steps {
		all = append(all, string(s.Status))
	}
	return all
}

func step(id, args string, needs ...string) planmode.Step {
	return planmode.Step{ID: id, Tool: "write_file", Params: json.RawMessage(args), Dependencies: needs}
}

func (l *loop) draft(steps ...planmode.Step) planmode.Approval {
	p := l.ok(l.Enter(l.ctx, sid, planmode.Goal{Task: "task"}))
	for _, s := range steps {
		p = l.ok(l.AddStep(l.ctx, sid, "", s))
	}
	return planmode.Approval{Revision: p.Revision}
}

func (l *loop) approve(steps ...planmode.Step) planmode.Plan {
	return l.ok(l.Approve(l.ctx, sid, l.draft(steps...)))
}

func callOf(tool, args string) planmode.Call {
	c := planmode.Call{SessionID: sid, TurnID: "t1", ToolCall: llm.ToolCall{ID: "c1", Name: tool, Args: json.RawMessage(args)}}
	if tool != "unknown" {
		c.Spec = &llm.ToolSpec{Name: tool, ReadOnly: tool == "look"}
	}
	return c
}

func (l *loop) check(c planmode.Call) planmode.Decision {
	d, err := l.Check(l.ctx, c)
	require.NoError(l.t, err)
	return d
}

func (l *loop) send(c planmode.Call) llm.ToolResult {
	d := l.check(c)
	switch d.Verdict {
	case planmode.VerdictRefuse:
		return c.ToolCall.Fail(d.Reason)
	case planmode.VerdictPass:
		l.asked++
	}
	require.NoError(l.t, l.Start(l.ctx, d))
	l.ran = append(l.ran, string(c.ToolCall.Args))
	result := llm.ToolResult{Content: "ran", IsError: string(c.ToolCall.Args) == `{"fail":true}`}
	require.NoError(l.t, l.Settle(l.ctx, d, result))
	return result
}

func (l *loop) call(tool, args string) string { return l.send(callOf(tool, args)).Content }

func through(call llm.ToolCall) planmode.Call {
	c := callOf(call.Name, "")
	c.ToolCall = call
	return c
}

func (l *loop) run(_ context.Context, call llm.ToolCall) llm.ToolResult { return l.send(through(call)) }
