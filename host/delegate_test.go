package host_test

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/agentdef"
	"github.com/sessioncore/sessioncore/approval"
	"github.com/sessioncore/sessioncore/host"
	"github.com/sessioncore/sessioncore/llm"
	"github.com/sessioncore/sessioncore/session"
	"github.com/sessioncore/sessioncore/store"
	"github.com/sessioncore/sessioncore/stream"
	"github.com/sessioncore/sessioncore/stream/streamtest"
)

func delegating(model stream.Model, box *toolbox) host.Config {
	return host.Config{Model: model, Tools: box.tools(), Delegation: host.DelegationConfig{Tool: true}}
}

func TestOnlyAChildsResultReturnsAndItsCostCounts(t *testing.T) {
	model := streamtest.New(call("delegate", `{"task":"dig"}`), costing(call("read", "{}"), 30), costing(say("found it"), 10), say("good"))
	s := start(t, delegating(model, new(toolbox)), host.SessionOptions{})
	send(t, s, "secret plan")
	assert.Equal(t, []string{"user: dig"}, outline(model.Requests()[1].Messages))
	assert.Equal(t, []string{"user: secret plan", "assistant: ->delegate", "tool: found it", "assistant: good"}, history(t, s))
	assert.EqualValues(t, 40, info(t, s).Spent.Tokens)

	require.NoError(t, s.SetBudget(t.Context(), session.Budget{Tokens: 40}))
	_, err := s.Delegate(t.Context(), "more", host.SessionOptions{})
	require.ErrorIs(t, err, sessioncore.ErrBudget)
}

func TestAChildHasNoMoreAuthorityThanItsParent(t *testing.T) {
	var box toolbox
	agent := func(names ...string) *agentdef.Definition {
		spec := agentdef.Spec{Name: "agent"}
		for _, name := range names {
			spec.Tools = append(spec.Tools, llm.ToolSpec{Name: name})
		}
		made, err := agentdef.New(spec)
		require.NoError(t, err)
		return made
	}
	asked := &person{}
	var seen []string
	model := streamtest.New(calls(call("write", "{}"), call("read", "{}")), say("tried"))
	s := start(t, delegating(model, &box), host.SessionOptions{Agent: agent("write")}).With(host.TurnOptions{
		Confirmer: asked, OnEvent: func(e host.Event) { seen = append(seen, eventName(e)) },
	})
	done, err := s.Delegate(t.Context(), "try", host.SessionOptions{Policy: approval.PolicyAutopilot, Agent: agent("write", "read")})
	require.NoError(t, err)
	assert.Empty(t, box.runs())
	assert.Equal(t, []string{"write{}"}, asked.asked)
	assert.Equal(t, []string{"requested", "decided"}, seen)
	_, question := until(t, s.Follow(t.Context(), 0), "requested")
	assert.Equal(t, done.SessionID, question.Approval.Prompt.SessionID)

	child, err := s.Host().Session(t.Context(), done.SessionID)
	require.NoError(t, err)
	_, err = child.Fork(t.Context(), "")
	require.ErrorIs(t, err, sessioncore.ErrState)
}

func TestChildrenAreLimitedAndInterruptedWithTheirParent(t *testing.T) {
	var box toolbox
	cfg := delegating(streamtest.NewFunc(func(llm.Request) streamtest.Reply { return call("wait", "{}") }), &box)
	cfg.Delegation.MaxChildren = 3
	s := start(t, cfg, host.SessionOptions{})
	errs := make(chan error)
	for range 4 {
		go func() {
			_, err := s.Delegate(t.Context(), "wait", host.SessionOptions{})
			errs <- err
		}()
	}
	require.ErrorIs(t, <-errs, sessioncore.ErrLimit)
	for range 3 {
		<-box.waiting
	}
	require.NoError(t, s.Interrupt(t.Context()))
	for range 3 {
		require.ErrorIs(t, <-errs, sessioncore.ErrInterrupted)
	}

	done := background(s.With(host.TurnOptions{Model: streamtest.New(call("delegate", `{"task":"wait"}`), call("wait", "{}"))}).Send(t.Context(), "go"))
	<-box.waiting
	require.NoError(t, s.Interrupt(t.Context()))
	require.ErrorIs(t, <-done, sessioncore.ErrInterrupted)
}

func TestAChildThatIsSlowToBeStoredKeepsItsPlace(t *testing.T) {
	var box toolbox
	var writesLeft atomic.Int64
	var s *host.Session
	errs := make(chan error, 2)
	delegate := func() {
		_, err := s.Delegate(t.Context(), "wait", host.SessionOptions{})
		errs <- err
	}
	cfg := delegating(streamtest.NewFunc(func(llm.Request) streamtest.Reply { return call("wait", "{}") }), &box)
	cfg.Delegation.MaxChildren = 1
	cfg.Store = faultyStore{store.NewMemory(), func(op, collection string) error {
		if op == "write" && collection == "sessions" && writesLeft.Add(-1) == 0 {
			go delegate()
			time.Sleep(100 * time.Millisecond) // the second child's chance to overtake
		}
		return nil
	}}
	s = start(t, cfg, host.SessionOptions{})
	writesLeft.Store(2) // the parent's list, then the first child's record
	go delegate()

	<-box.waiting
	select {
	case err := <-errs:
		require.ErrorIs(t, err, sessioncore.ErrLimit)
	case <-box.waiting:
		require.Fail(t, "both children run")
	}
	require.NoError(t, s.Interrupt(t.Context()))
	require.ErrorIs(t, <-errs, sessioncore.ErrInterrupted)
}

func TestAModelThatAlwaysDelegatesIsBounded(t *testing.T) {
	delegate := call("delegate", `{"task":"you do it"}`)
	cfg := delegating(streamtest.NewFunc(func(req llm.Request) streamtest.Reply {
		if req.Messages[len(req.Messages)-1].Role == llm.RoleUser {
			return calls(delegate, delegate, delegate)
		}
		return say("done")
	}), new(toolbox))
	cfg.Delegation.MaxChildren, cfg.Delegation.MaxDepth = 2, 2
	s := start(t, cfg, host.SessionOptions{})
	assert.Contains(t, send(t, s, "go").Results[2].Content, "at most 2 subagents")
	all, err := s.Host().Sessions().List(t.Context(), session.Filter{Status: session.StatusClosed})
	require.NoError(t, err)
	assert.Len(t, all, 2+2*2)
}

func TestANamedSubagentRecallsItsParentsMemoriesAndNoOthers(t *testing.T) {
	named, err := agentdef.New(agentdef.Spec{Name: "ann"})
	require.NoError(t, err)
	model := streamtest.New(say("ok"), say("ok"), call("delegate", `{"task":"which editor do I prefer?","agent":"ann"}`), say("found"), say("done"))
	cfg := delegating(model, new(toolbox))
	cfg.Delegation.Agents = []*agentdef.Definition{named}
	h := open(t, cfg)
	for user, editor := range map[string]string{"ann": "Emacs", "bob": "Helix"} {
		s, err := h.NewSession(t.Context(), host.SessionOptions{AgentID: user})
		require.NoError(t, err)
		send(t, s, "Remember that I prefer the editor "+editor+".")
		_, err = s.End(t.Context(), host.EndOptions{})
		require.NoError(t, err)
	}
	s, err := h.NewSession(t.Context(), host.SessionOptions{AgentID: "bob"})
	require.NoError(t, err)
	send(t, s, "go")
	recalled := model.Requests()[3].Messages[0].Text()
	assert.Contains(t, recalled, "Helix")
	assert.NotContains(t, recalled, "Emacs")
	anns, err := h.Sessions().List(t.Context(), session.Filter{AgentID: "ann", Status: session.StatusClosed})
	require.NoError(t, err)
	assert.Len(t, anns, 1)
}
