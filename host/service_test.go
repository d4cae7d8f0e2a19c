package host_test

import (
	"encoding/json"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/approval"
	"github.com/sessioncore/sessioncore/host"
	"github.com/sessioncore/sessioncore/llm"
	"github.com/sessioncore/sessioncore/session"
	"github.com/sessioncore/sessioncore/stream/streamtest"
)

func TestOpenSessionRefusesAnotherAgentsSession(t *testing.T) {
	h := open(t, host.Config{})
	s, err := h.OpenSession(t.Context(), host.SessionOptions{ID: "chat", AgentID: "first"})
	require.NoError(t, err)

	_, err = h.OpenSession(t.Context(), host.SessionOptions{ID: "chat", AgentID: "second", Policy: approval.PolicyAutopilot})
	require.ErrorIs(t, err, sessioncore.ErrExists)
	assert.Equal(t, approval.PolicyStrict, info(t, s).Policy)

	for _, agentID := range []string{"first", ""} {
		_, err = h.OpenSession(t.Context(), host.SessionOptions{ID: "chat", AgentID: agentID})
		require.NoError(t, err)
	}
}

func TestAGrandchildsQuestionIsListedAndAnsweredUnderTheRoot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var box toolbox
		delegate := call("delegate", `{"task":"dig"}`)
		cfg := delegating(streamtest.New(delegate, delegate, call("write", "{}"), say("a"), say("b"), say("c")), &box)
		cfg.RemoteApprovals = true
		s := start(t, cfg, host.SessionOptions{})
		done := background(s.Send(t.Context(), "go"))
		synctest.Wait()

		inbox := s.Host().Inbox()
		prompts, err := inbox.List(t.Context(), approval.Filter{SessionID: s.ID()})
		require.NoError(t, err)
		require.Len(t, prompts, 1)
		assert.NotEqual(t, s.ID(), prompts[0].SessionID)
		require.ErrorIs(t, inbox.Answer(t.Context(), approval.Answer{ID: prompts[0].ID, SessionID: "another"}), sessioncore.ErrNotFound)
		answer := approval.Answer{ID: prompts[0].ID, SessionID: s.ID(), Approve: true}
		require.NoError(t, inbox.Answer(t.Context(), answer))
		require.NoError(t, <-done)
		assert.Equal(t, []string{"write{}"}, box.runs())
		require.ErrorContains(t, inbox.Answer(t.Context(), answer), "answered or withdrawn")

		_, decided := until(t, s.Follow(t.Context(), 0), "decided")
		assert.Equal(t, s.ID(), decided.Approval.Prompt.RootID)
	})
}

func TestAMessageSentPastTheBudgetIsNotKept(t *testing.T) {
	s := start(t, host.Config{Model: streamtest.New(costing(say("one"), 10))}, host.SessionOptions{Budget: session.Budget{Tokens: 10}})
	send(t, s, "first")
	require.ErrorIs(t, failure(s.Send(t.Context(), "second")), sessioncore.ErrBudget)
	assert.Equal(t, []string{"user: first", "assistant: one"}, history(t, s))
}

func TestAnEventsJSONHasOnlyWhatIsSet(t *testing.T) {
	data, err := json.Marshal(host.Event{
		Type: host.EventUsage, SessionID: "s", TurnID: "t", Time: time.Unix(0, 0).UTC(), Position: 7, Usage: &llm.Usage{InputTokens: 1},
	})
	require.NoError(t, err)
	assert.JSONEq(t, `{"type":"usage","sessionId":"s","turnId":"t","time":"1970-01-01T00:00:00Z","position":7,
		"usage":{"input_tokens":1,"output_tokens":0}}`, string(data))
}
