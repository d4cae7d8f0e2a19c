package host_test

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/agentdef"
	"github.com/sessioncore/sessioncore/approval"
	"github.com/sessioncore/sessioncore/group"
	"github.com/sessioncore/sessioncore/host"
	"github.com/sessioncore/sessioncore/llm"
	"github.com/sessioncore/sessioncore/session"
	"github.com/sessioncore/sessioncore/store"
	"github.com/sessioncore/sessioncore/stream/streamtest"
	"github.com/sessioncore/sessioncore/tasklist"
)

func TestThePolicyDecidesWhoIsAsked(t *testing.T) {
	for _, tc := range []struct {
		policy approval.Policy
		person *person
		runs   int
		result string
	}{
		{result: "nobody to ask"},
		{person: &person{}, result: "declined"},
		{person: &person{yes: true}, runs: 1, result: "did write"},
		{policy: approval.PolicyTrusted, runs: 1, result: "did write"},
	} {
		var box toolbox
		s := start(t, host.Config{Model: streamtest.New(call("write", "{}"), say("ok")), Tools: box.tools()}, host.SessionOptions{Policy: tc.policy})
		if tc.person != nil {
			s = s.With(host.TurnOptions{Confirmer: tc.person})
		}
		assert.Contains(t, send(t, s, "go").Results[0].Content, tc.result)
		assert.Len(t, box.runs(), tc.runs)
	}
}

func TestAutoReviewAsksTheModelAndPaysForIt(t *testing.T) {
	var box toolbox
	nobody := &person{yes: true}
	model := streamtest.New(call("write", "{}"), costing(say("no idea"), 9), say("ok"))
	s := start(t, host.Config{Model: model, Tools: box.tools(), Confirmer: nobody}, host.SessionOptions{Posture: approval.PostureAutoReview})
	assert.True(t, send(t, s, "go").Results[0].IsError)
	assert.Empty(t, nobody.asked)
	assert.Empty(t, model.Requests()[1].Tools)
	assert.EqualValues(t, 9, info(t, s).Spent.Tokens)
}

func TestHooksRunByPriorityAndTheGatesSeeTheirArguments(t *testing.T) {
	var box toolbox
	var order []string
	rewrite := func(name string, priority int) host.Hook {
		return host.Hook{Name: name, Priority: priority, BeforeTool: func(ctx context.Context, use *host.ToolUse) error {
			s, turnID := host.FromContext(ctx)
			assert.Equal(t, []string{use.SessionID, use.TurnID}, []string{s.ID(), turnID})
			order, use.Call.Args = append(order, name), []byte(`{"by":"`+name+`"}`)
			return nil
		}}
	}
	mask := host.Hook{AfterTool: func(_ context.Context, use *host.ToolUse) error {
		use.Result.Content = "masked"
		return nil
	}}
	asked := &person{yes: true}
	s := start(t, host.Config{
		Model: streamtest.New(call("write", "{}"), say("ok")), Tools: box.tools(), Confirmer: asked,
		Hooks: []host.Hook{rewrite("last", -1), mask, rewrite("first", 5)},
	}, host.SessionOptions{})
	send(t, s, "go")
	assert.Equal(t, []string{"first", "last"}, order)
	assert.Equal(t, []string{`write{"by":"last"}`}, asked.asked)
	assert.Equal(t, asked.asked, box.runs())
	assert.Equal(t, "tool: masked", history(t, s)[2])
}

func TestAHookCanRefuseACallOrItsResult(t *testing.T) {
	refuse := func(context.Context, *host.ToolUse) error { return errors.New("not today") }
	for _, tc := range []struct {
		hook   host.Hook
		runs   int
		result string
	}{
		{host.Hook{Name: "guard", BeforeTool: refuse}, 0, `denied by hook "guard": not today`},
		{host.Hook{BeforeTool: func(context.Context, *host.ToolUse) error { panic("oops") }}, 0, "oops"},
		{host.Hook{AfterTool: refuse}, 1, "withheld"},
	} {
		var box toolbox
		s := start(t, host.Config{Model: streamtest.New(call("read", "{}"), say("ok")), Tools: box.tools(), Hooks: []host.Hook{tc.hook}}, host.SessionOptions{})
		result := send(t, s, "go").Results[0]
		assert.True(t, result.IsError)
		assert.Contains(t, result.Content, tc.result)
		assert.NotContains(t, result.Content, "did read")
		assert.Len(t, box.runs(), tc.runs)
	}
}

func TestAnAgentNarrowsToolsAndCanOnlyRaiseTheirRisk(t *testing.T) {
	var box toolbox
	agent, err := agentdef.New(agentdef.Spec{Name: "careful", Tools: []llm.ToolSpec{
		{Name: "read", Risk: sessioncore.RiskHigh}, {Name: "write", Risk: sessioncore.RiskLow},
	}})
	require.NoError(t, err)
	model := streamtest.New(calls(call("read", "{}"), call("write", "{}"), call("wait", "{}")), say("ok"))
	cfg := host.Config{Store: store.NewMemory(), Model: model, Tools: box.tools()}
	s := reopen(t, cfg, start(t, cfg, host.SessionOptions{Agent: agent}).ID())
	assert.Equal(t, `there is no tool named "wait"`, send(t, s, "go").Results[2].Content)
	assert.Empty(t, box.runs())
	offered, err := s.Tools(t.Context())
	require.NoError(t, err)
	assert.Len(t, offered, 2)
	assert.Equal(t, lastRequest(model).Tools, offered)
}

func TestSessionToolsMakeAPeerOfATeam(t *testing.T) {
	team, err := group.Create(t.Context(), group.Options{})
	require.NoError(t, err)
	require.NoError(t, team.Add(t.Context(), group.Member{AgentID: "ann"}))
	send(t, start(t, host.Config{
		Model:        streamtest.New(call("add_task", `{"title":"Review"}`), say("ok")),
		SessionTools: func(s session.Session) []llm.Tool { return team.Tools(s.AgentID) },
	}, host.SessionOptions{AgentID: "ann"}), "go")
	tasks, err := team.Tasks().List(t.Context(), tasklist.Filter{})
	require.NoError(t, err)
	require.Len(t, tasks, 1)
	assert.Equal(t, "ann", tasks[0].CreatedBy)
}
