package host_test

import (
	"context"
	"iter"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/host"
	"github.com/sessioncore/sessioncore/llm"
	"github.com/sessioncore/sessioncore/planreview"
	"github.com/sessioncore/sessioncore/session"
	"github.com/sessioncore/sessioncore/stream"
	"github.com/sessioncore/sessioncore/stream/streamtest"
	"github.com/sessioncore/sessioncore/transcript"
)

func TestAMessageOverTheLimitChangesNothing(t *testing.T) {
	ctx, model := t.Context(), streamtest.New(say("read"))
	s := start(t, host.Config{Model: model, CompactAt: -1, Memory: host.MemoryConfig{NoRecall: true}}, host.SessionOptions{})
	full := strings.Repeat("a", host.MaxMessageSize)
	send(t, s, full)

	over := full + "a"
	_, _, retryErr := s.Retry(ctx, host.RetryOptions{Prompt: over})
	_, delegateErr := s.Delegate(ctx, over, host.SessionOptions{})
	reviseErr := failure(s.RevisePlan(ctx, planreview.ActionRegenerate, over))
	for _, err := range []error{failure(s.Send(ctx, over)), retryErr, delegateErr, reviseErr} {
		require.ErrorIs(t, err, sessioncore.ErrLimit)
	}
	assert.Len(t, turns(t, s), 1)
	all, err := s.Host().Sessions().List(ctx, session.Filter{})
	require.NoError(t, err)
	assert.Len(t, all, 1)
}

// A babbler sends its tokens, and then single bytes for ever if it is endless.
type babbler struct {
	tokens  []string
	endless bool
}

func (babbler) Info() stream.ModelInfo { return stream.ModelInfo{} }

func (b babbler) Stream(context.Context, llm.Request) iter.Seq2[stream.Event, error] {
	return func(yield func(stream.Event, error) bool) {
		for _, text := range b.tokens {
			if !yield(stream.Event{Type: stream.EventToken, Text: text}, nil) {
				return
			}
		}
		for more := b.endless; more; {
			more = yield(stream.Event{Type: stream.EventToken, Text: "x"}, nil)
		}
	}
}

func TestAnEndlessAnswerIsCutOffAndKept(t *testing.T) {
	tokens := slices.Repeat([]string{strings.Repeat("a", host.MaxMessageSize/8)}, 8)
	s := start(t, host.Config{Model: babbler{tokens: tokens}}, host.SessionOptions{})
	assert.Equal(t, host.MaxMessageSize, len(send(t, s, "go").Text))

	s = start(t, host.Config{Model: babbler{tokens: tokens, endless: true}}, host.SessionOptions{})
	err := failure(s.Send(t.Context(), "go"))
	require.ErrorIs(t, err, sessioncore.ErrLimit)
	require.ErrorIs(t, err, sessioncore.ErrModel)
	assert.Equal(t, len("assistant: ")+host.MaxMessageSize, len(history(t, s)[1]))
}

func TestAnAnswerWithTooManyCallsRunsNoneAndIsPaidFor(t *testing.T) {
	reads := func(n int) streamtest.Reply {
		return costing(calls(slices.Repeat([]streamtest.Reply{call("read", "{}")}, n)...), 7)
	}
	var box toolbox
	s := start(t, host.Config{Model: streamtest.New(reads(host.MaxCalls+1), reads(host.MaxCalls), say("done")), Tools: box.tools()}, host.SessionOptions{})
	response, err := stream.Collect(s.Send(t.Context(), "too many"))
	require.ErrorIs(t, err, sessioncore.ErrLimit)
	assert.Empty(t, box.runs())
	assert.Equal(t, &llm.Usage{InputTokens: 7}, response.Usage)

	send(t, s, "just enough")
	assert.Len(t, box.runs(), host.MaxCalls)
}

func TestALongTitleIsRefusedBeforeAnyHookButCanBeForked(t *testing.T) {
	ctx, starts, st := t.Context(), 0, files(t, t.TempDir())
	h := open(t, host.Config{Store: st, Model: streamtest.New(say("hi")), Hooks: []host.Hook{{SessionStart: func(context.Context, session.Session) error {
		starts++
		return nil
	}}}})
	full := strings.Repeat("a", transcript.MaxTitleSize)
	_, err := h.NewSession(ctx, host.SessionOptions{Title: full + "a"})
	require.ErrorIs(t, err, sessioncore.ErrLimit)
	assert.Zero(t, starts)
	s, err := h.NewSession(ctx, host.SessionOptions{Title: full})
	require.NoError(t, err)
	send(t, s, "hello")

	// Another program knows no such limit.
	rename := transcript.NewEvent(transcript.EventRename, "", map[string]string{"title": full + "a"})
	_, err = transcript.New(transcript.Options{Store: st}).Append(ctx, s.ID(), rename)
	require.NoError(t, err)
	branch, err := s.Fork(ctx, "")
	require.NoError(t, err)
	assert.Equal(t, full+"a", info(t, branch.Session).Title)
}

func TestASummaryIsMadeFromTheEndsOfALongResult(t *testing.T) {
	const part = 2000
	dump := llm.NewTool(llm.ToolSpec{Name: "dump", Risk: sessioncore.RiskLow}, func(_ context.Context, in struct{ Size int }) (string, error) {
		return strings.Repeat("x", in.Size), nil
	})
	model := streamtest.New(calls(call("dump", `{"Size":2000}`), call("dump", `{"Size":2001}`)), say("seen"), say("yes"), say("summary"))
	s := start(t, host.Config{Model: model, Tools: []llm.Tool{dump}}, host.SessionOptions{})
	send(t, s, "dump")
	send(t, s, "next")
	_, err := s.Compact(t.Context())
	require.NoError(t, err)
	half := strings.Repeat("x", part/2)
	assert.Contains(t, lastRequest(model).Messages[1].Text(), "result of dump: "+half+half+"\nresult of dump: "+half+" […] "+half+"\n")
}

func TestAPlannerReadsTheEndsOfALongHistory(t *testing.T) {
	const fits = 64<<10 - len("user: \nassistant: ok\n")
	for over := range 2 {
		model := streamtest.New(say("ok"), say("no plan"))
		s := start(t, host.Config{Model: model}, host.SessionOptions{})
		send(t, s, strings.Repeat("a", fits+over))
		_, err := s.GeneratePlan(t.Context(), "task")
		require.Error(t, err)
		assert.Equal(t, over, strings.Count(strings.Join(outline(lastRequest(model).Messages), ""), "[…]"))
	}
}
