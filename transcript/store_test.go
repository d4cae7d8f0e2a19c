package transcript_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/llm"
	"github.com/sessioncore/sessioncore/transcript"
)

func TestAppendAfterACutAtAnyByteKeepsEveryWholeEvent(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	h.add("s", say("one"), say("二"))
	text := h.read("s")
	for cut := strings.Index(text, "\n") + 1; cut <= len(text); cut++ {
		id := fmt.Sprint("cut", cut)
		h.write(id, text[:cut])
		h.add(id, say("new"))
		want := []string{"one", "new"}
		if cut >= len(text)-1 {
			want = []string{"one", "二", "new"}
		}
		again := h.reopen()
		require.Equal(t, want, texts(again.events(id)), "cut at %d", cut)
		require.Equal(t, verified, again.verify(id))
	}
}

func TestWritersShareOneChain(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	var wg sync.WaitGroup
	for w, writer := range []home{h, h, h.reopen(), h.reopen()} {
		wg.Go(func() {
			for i := range 15 {
				_, err := writer.Append(t.Context(), "s", say(fmt.Sprint(w, "-", i)))
				assert.NoError(t, err)
				assert.NoError(t, writer.Rename(t.Context(), "s", "title"))
			}
		})
	}
	wg.Wait()
	require.Len(t, h.events("s"), 120)
	require.Equal(t, verified, h.verify("s"))
}

// The clock stands still, since an append after a pause reads one line.
func TestNothingRereadsALongTranscript(t *testing.T) { synctest.Test(t, nothingRereads) }

func nothingRereads(t *testing.T) {
	h := newHome(t)
	h.add("s", slices.Repeat([]transcript.Event{say("old")}, 500)...)
	history, other := h.history("s"), h.reopen()
	list := func() {
		_, err := h.List(t.Context(), transcript.Filter{})
		require.NoError(t, err)
	}
	list()
	reads := func(f func()) int64 {
		h.lines.Store(0)
		f()
		return h.lines.Load()
	}
	require.Zero(t, reads(list))
	require.Zero(t, reads(func() { h.add("s", say("ours")) }))
	other.add("s", say("theirs"))
	require.EqualValues(t, 1, reads(func() { h.add("s", say("last")) }))
	require.EqualValues(t, 4, reads(list))
	require.EqualValues(t, 4, reads(func() { require.NoError(t, history.Refresh(t.Context())) }))
	require.Len(t, history.Messages(), 503)
	require.EqualValues(t, 3, reads(func() {
		last, _, err := h.Last(t.Context(), "s", 2)
		require.NoError(t, err)
		require.Equal(t, []string{"theirs", "last"}, texts(last))
	}))
}

func TestCreateRenameRemove(t *testing.T) {
	s, ctx := transcript.New(transcript.Options{}), t.Context()
	require.ErrorIs(t, s.Rename(ctx, "s", "x"), sessioncore.ErrNotFound)
	for range 2 {
		_, err := s.Create(ctx, "s", transcript.Start(transcript.Header{Model: "m"}))
		require.NoError(t, err)
		_, err = s.Create(ctx, "s", say("x"))
		require.ErrorIs(t, err, sessioncore.ErrExists)
		info, err := s.Get(ctx, "s")
		require.NoError(t, err)
		require.Equal(t, transcript.Header{Title: "Untitled", Model: "m"}, info.Header)

		require.ErrorIs(t, s.Rename(ctx, "s", " "), sessioncore.ErrInvalid)
		require.NoError(t, s.Rename(ctx, "s", "新"))
		info, err = s.Get(ctx, "s")
		require.NoError(t, err)
		require.Equal(t, transcript.Header{Title: "新", Model: "m"}, info.Header)
		require.NoError(t, s.Remove(ctx, "s"))
	}
	require.ErrorIs(t, s.Remove(ctx, "s"), sessioncore.ErrNotFound)
	_, err := s.History(ctx, "s")
	require.ErrorIs(t, err, sessioncore.ErrNotFound)
	_, err = s.Append(ctx, "../s", say("x"))
	require.ErrorIs(t, err, sessioncore.ErrInvalid)
}

func TestOneBadEventRefusesItsBatch(t *testing.T) {
	h := newHome(t)
	nested := func(n int) transcript.Event {
		return transcript.Event{Type: "x", Data: json.RawMessage(strings.Repeat("[", n) + strings.Repeat("]", n))}
	}
	h.add("s", nested(transcript.MaxDepth-1))
	_, err := h.Append(t.Context(), "s", say("good"), nested(transcript.MaxDepth))
	require.ErrorIs(t, err, sessioncore.ErrLimit)
	for _, bad := range []transcript.Event{
		{},
		{Type: "x", Data: json.RawMessage(`1,"type":"forged"`)},
		transcript.NewEvent("x", "t", make(chan int)),
		transcript.NewEvent("x", "t", "no object"),
		transcript.Message("t", llm.TextMessage("narrator", "x"))[0],
	} {
		_, err := h.Append(t.Context(), "s", say("good"), bad)
		require.ErrorIs(t, err, sessioncore.ErrInvalid)
	}
	require.Len(t, h.events("s"), 1)
	require.Equal(t, verified, h.verify("s"))
}

func TestLongLinesPassEveryReader(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	want := []string{strings.Repeat("a", 65<<10), strings.Repeat("b", 5<<20)}
	h.add("s", say(want[0]), say(want[1]))
	last, _, err := h.Last(t.Context(), "s", 2)
	require.NoError(t, err)
	for _, events := range [][]transcript.Event{h.events("s"), last, tailOnce(h, transcript.TailOptions{FromStart: true})} {
		require.True(t, slices.Equal(want, texts(events)))
	}
	require.Greater(t, h.history("s").Size(), 5<<20+65<<10)
	h.reopen().add("s", say("after"))
	require.Equal(t, verified, h.verify("s"))
}

func TestLineSizeIsLimited(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	h.add("probe", say(""))
	fits := strings.Repeat("a", transcript.MaxLineSize+1-len(h.read("probe")))
	_, err := h.Append(t.Context(), "s", say(fits+"a"))
	require.ErrorIs(t, err, sessioncore.ErrLimit)
	h.add("s", say(fits))
	require.Len(t, h.events("s"), 1)

	h.write("s", " "+h.read("s")+h.read("probe"))
	events, skipped, err := h.Events(t.Context(), "s")
	require.NoError(t, err)
	require.Len(t, events, 1)
	require.Len(t, skipped, 1)
	require.ErrorIs(t, skipped[0].Cause, sessioncore.ErrLimit)
}

func TestDamageIsSkippedAndReported(t *testing.T) {
	h := newHome(t)
	line := legacy(`user_message {"content":"ok"}`)
	h.write("s", line+"{broken\n"+line+`{"data":1}`+"\n"+line+`{"torn`)
	h.write("utf16", "\xff\xfe{\x00}\x00")
	events, skipped, err := h.Events(t.Context(), "s")
	require.NoError(t, err)
	require.Len(t, events, 3)
	require.Len(t, skipped, 3)
	require.Contains(t, skipped[0].String(), fmt.Sprint("byte ", len(line), ": damaged"))
	require.Equal(t, skipped, h.history("s").Skipped())

	infos, err := h.List(t.Context(), transcript.Filter{})
	require.NoError(t, err)
	require.Len(t, infos, 2)
	require.Equal(t, 3, infos[0].Skipped)
	require.Contains(t, infos[1].Error, "UTF-16")
}

func TestListAndUsage(t *testing.T) {
	h := newHome(t)
	h.write("old", legacy(
		`session_start {"title":"Plan","provider":"a","model":"x"}`,
		`user_message {"content":"hi","usage":{"input_tokens":99}}`,
		`assistant_message {"provider":"a","model":"x","usage":{"prompt_tokens":"10","completion_tokens":2,"total_tokens":15}}`,
		`llm_response {"provider":"b","model":"y","tokenUsage":{"inputTokens":100,"outputTokens":null}}`,
		`token_usage {"provider":"a","model":"x","outputTokens":1}`,
		`token_usage {"usage":{"input_tokens":0,"output_tokens":"NaN"}}`,
	))
	h.add("new", transcript.TokenUsage("t", "a", "x", nil), transcript.TokenUsage("t", "a", "x", &llm.Usage{OutputTokens: 4, CacheReadTokens: 30}))

	infos, err := h.List(t.Context(), transcript.Filter{})
	require.NoError(t, err)
	require.Equal(t, "new", infos[0].ID)
	require.JSONEq(t, `{"id":"old","title":"Plan","provider":"a","model":"x","message_count":2,
		"created_at":"1970-01-01T00:00:01.000Z","updated_at":"1970-01-01T00:00:06.000Z"}`, toJSON(t, infos[1]))

	usage, err := h.Usage(t.Context(), "old")
	require.NoError(t, err)
	require.JSONEq(t, `{"sessionId":"old","total":{"inputTokens":110,"outputTokens":3,"totalTokens":116,"calls":3},"byModel":[
		{"provider":"b","model":"y","inputTokens":100,"outputTokens":0,"totalTokens":100,"calls":1},
		{"provider":"a","model":"x","inputTokens":10,"outputTokens":3,"totalTokens":16,"calls":2}]}`, toJSON(t, usage))

	global, err := h.GlobalUsage(t.Context(), transcript.Filter{Limit: 1})
	require.NoError(t, err)
	require.Equal(t, transcript.Totals{OutputTokens: 4, TotalTokens: 4, Calls: 1, CacheReadTokens: 30, UnknownCalls: 1}, global.Total)

	global, err = newHome(t).GlobalUsage(t.Context(), transcript.Filter{})
	require.NoError(t, err)
	require.NotContains(t, toJSON(t, global), "null")
}

func TestAccessorsReadWhatConstructorsWrite(t *testing.T) {
	h := newHome(t)
	failed := llm.ToolResult{CallID: "a", Name: "read", Content: "no", IsError: true}
	h.add("s", append(transcript.Message("t", calling("a")),
		transcript.ToolResult("t", failed),
		transcript.SystemMessage("t", transcript.KindRecall, "known"),
		transcript.PartialMessage("t", calling("b")),
		transcript.NewEvent("approval", "t", map[string]string{"via": "policy"}),
		transcript.TurnEnd("t", transcript.TurnFailed, "boom"),
	)...)
	events := h.events("s")
	for _, e := range events {
		require.Equal(t, "t", e.TurnID())
	}
	call, _ := events[1].ToolCall()
	require.Equal(t, calling("a").Calls()[0], call)
	got, _ := events[2].ToolResult()
	require.Equal(t, failed, got)
	require.Contains(t, string(events[2].Data), `"result":{"error":"no"}`)
	require.Equal(t, transcript.KindRecall, events[3].Kind())
	require.True(t, events[4].Partial())
	require.Equal(t, `{"via":"policy","turnId":"t"}`, string(events[5].Data))
	status, text, _ := events[6].TurnEnd()
	require.Equal(t, "failed boom", string(status)+" "+text)
	require.Equal(t, []string{"assistant: a?", "tool: a=no", "system:known"}, outline(h.history("s").Messages()))
}

func TestWhatIsMissingIsNamedOnce(t *testing.T) {
	h := newHome(t)
	_, err := h.History(t.Context(), "nope")
	require.ErrorIs(t, err, sessioncore.ErrNotFound)
	require.EqualError(t, err, "transcript nope: not found")

	h.add("s", say("hi"))
	_, err = h.Fork(t.Context(), "s", "fork", "nope")
	require.EqualError(t, err, "transcript s: turn nope: not found")
}
