package host_test

import (
	"iter"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/approval"
	"github.com/sessioncore/sessioncore/host"
	"github.com/sessioncore/sessioncore/store"
	"github.com/sessioncore/sessioncore/stream/streamtest"
)

// until names the events of a sequence up to one, and returns that one too.
func until(t *testing.T, events iter.Seq2[host.Event, error], last string) (names []string, event host.Event) {
	t.Helper()
	for e, err := range events {
		require.NoError(t, err)
		if names = append(names, eventName(e)); eventName(e) == last {
			return names, e
		}
	}
	require.Failf(t, "the events ended early", "got %v, want %s", names, last)
	return nil, event
}

func eventName(e host.Event) string {
	switch e.Type {
	case host.EventStream:
		return string(e.Stream.Type)
	case host.EventApproval:
		return string(e.Approval.Type)
	default:
		return string(e.Type)
	}
}

func TestFollowMergesTokensInOrderAndResumesWithoutAGap(t *testing.T) {
	model := streamtest.New(streamtest.Reply{Text: "One moment", Calls: call("write", "{}").Calls}, costing(say("done"), 1))
	s := start(t, host.Config{Model: model, Tools: new(toolbox).tools(), Confirmer: &person{yes: true}}, host.SessionOptions{})
	live := s.Follow(t.Context(), store.AtEnd)
	send(t, s, "go") // nobody reads meanwhile, and the turn does not mind

	names, result := until(t, live, "tool_result")
	assert.Equal(t, "start token token message tool_call requested decided tool_result", strings.Join(names, " "))
	names, _ = until(t, s.Follow(t.Context(), result.Position), "end")
	assert.Equal(t, "message usage end", strings.Join(names, " "))
}

func TestAFollowerTooFarBehindIsTold(t *testing.T) {
	s := start(t, host.Config{Model: streamtest.New(say(strings.Repeat("a ", 20_000)))}, host.SessionOptions{})
	live := s.Follow(t.Context(), 0)
	send(t, s, "go")
	var last error
	for _, err := range live {
		last = err
	}
	require.ErrorIs(t, last, sessioncore.ErrLagged)
}

func TestAnotherHostFollowsApprovesAndInterrupts(t *testing.T) {
	home := t.TempDir()
	var box toolbox
	model := streamtest.New(call("write", "{}"), call("wait", "{}"))
	here := start(t, host.Config{Store: files(t, home), Model: model, Tools: box.tools(), RemoteApprovals: true}, host.SessionOptions{})
	there := reopen(t, host.Config{Store: files(t, home)}, here.ID())
	done := background(here.Send(t.Context(), "go"))

	_, asked := until(t, there.Follow(t.Context(), 0), "requested")
	require.NoError(t, there.Host().Inbox().Answer(t.Context(), approval.Answer{ID: asked.Approval.Prompt.ID, Approve: true}))
	<-box.waiting
	require.NoError(t, there.Interrupt(t.Context()))
	require.ErrorIs(t, <-done, sessioncore.ErrInterrupted)

	assert.Equal(t, []string{"write{}"}, box.runs())
	names, _ := until(t, there.Follow(t.Context(), asked.Position), "end")
	assert.Equal(t, "decided tool_result tool_call tool_result error end", strings.Join(names, " "))
}
