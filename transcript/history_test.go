package transcript_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sessioncore/sessioncore/llm"
	"github.com/sessioncore/sessioncore/store"
	"github.com/sessioncore/sessioncore/transcript"
)

func TestRepairAnswersAnOpenCallExactlyOnce(t *testing.T) {
	h := newHome(t)
	h.add("s", transcript.TurnStart("t1"), transcript.UserMessage("t1", "go"))
	h.add("s", append(transcript.Message("t1", calling("A", "B")), result("t1", "A", "done"))...)
	require.Equal(t, calling("B").Calls(), h.history("s").Unanswered())

	var wg sync.WaitGroup
	repaired := make([]int, 4)
	for i := range repaired {
		history := h.reopen().history("s")
		wg.Go(func() {
			calls, err := history.Repair(t.Context())
			assert.NoError(t, err)
			repaired[i] = len(calls)
		})
	}
	wg.Wait()
	require.ElementsMatch(t, []int{1, 0, 0, 0}, repaired)
	require.Equal(t, 1, strings.Count(h.read("s"), transcript.Interrupted))
	require.Equal(t, 1, strings.Count(h.read("s"), "turn_end"))

	history := h.history("s")
	require.NoError(t, history.Append(t.Context(), transcript.UserMessage("t2", "next")))
	require.Equal(t, []string{"user:go", "assistant: A? B?", "tool: A=done B=interrupted, outcome unknown", "user:next"}, outline(history.Messages()))
	require.Equal(t, transcript.TurnInterrupted, history.Turns()[0].Status)
	require.Equal(t, []string{"A", "B"}, history.Turns()[0].CallIDs)
	require.EqualValues(t, len(h.read("s")), history.End())
}

func TestSignedThinkingComesBackUnchanged(t *testing.T) {
	h := newHome(t)
	m := llm.Message{Role: llm.RoleAssistant, Parts: append([]llm.Part{
		{Type: llm.PartThinking, Text: " <想>\n\u2028\x00\"\\ ", Signature: "Eq+/==", Provider: "anthropic"},
		{Type: llm.PartOpaque, Provider: "anthropic", Data: json.RawMessage(`{"type":"redacted_thinking","data":"<x>","2":1.0}`)},
		{Type: llm.PartText, Text: "Reading."},
	}, calling("a").Parts...)}
	h.add("s", append(transcript.Message("t", m), result("t", "a", "ok"))...)
	history := h.reopen().history("s")
	before := history.Messages()
	require.Equal(t, m, before[0])

	history.Messages()[0].Parts[3].Call.Args[2] = 'X'
	require.Equal(t, before, history.Messages())

	require.NoError(t, history.Append(t.Context(), transcript.Compact("t", before)))
	require.Equal(t, before, history.Messages())
	require.Equal(t, transcript.Size(before...), history.Size())
	replay, _, err := h.Replay(t.Context(), "s")
	require.NoError(t, err)
	require.JSONEq(t, `[{"role":"assistant","content":"Reading."}]`, toJSON(t, replay))
}

func TestEveryPrefixOfATurnIsValidHistory(t *testing.T) {
	h := newHome(t)
	events := wholeTurn("t", "go", 1)
	for n := 1; n <= len(events); n++ {
		id := fmt.Sprint("first", n)
		h.add(id, events[:n]...)
		history := h.history(id)
		before := history.Messages()
		_, err := history.Repair(t.Context())
		require.NoError(t, err)
		require.Equal(t, before, history.Messages())
		require.Empty(t, history.Unanswered())
		require.Len(t, history.Turns(), 1)
		require.Equal(t, n == len(events), history.Turns()[0].Status == transcript.TurnCompleted)
		require.NotEqual(t, transcript.TurnRunning, history.Turns()[0].Status)
	}
}

func TestCallIDsAreMadeUniqueAndResultsStayAdjacent(t *testing.T) {
	h := newHome(t)
	h.add("s", append(transcript.Message("", calling("x", "x", "")), result("", "x", "1"), transcript.SystemMessage("", "", "note"), result("", "x", "2"), result("", "", "3"))...)
	h.add("s", append(transcript.Message("", calling("x")), result("", "stray", "?"))...)
	history := h.history("s")
	require.Equal(t, "x", history.Unanswered()[0].ID)
	require.NoError(t, history.Append(t.Context(), result("", "x", "4"), result("", "x", "again")))
	require.Equal(t, []string{"assistant: x? x_2? call_1?", "tool: x=1 x_2=2 call_1=3", "system:note", "assistant: x_3?", "tool: x_3=4"}, outline(history.Messages()))
}

func TestUnfinishedArgumentsAreStoredAsNone(t *testing.T) {
	h := newHome(t)
	m := calling("a")
	m.Parts[0].Call.Args = json.RawMessage(`{"path":"a`)
	h.add("s", transcript.Message("", m)...)
	require.Equal(t, "{}", string(h.history("s").Messages()[0].Calls()[0].Args))
}

var oldSession = legacy(
	`user_message {"content":"one"}`,
	`tool_result {"tool":"ls","result":"orphan"}`,
	`tool_call {"tool":"ls","args":null}`,
	`tool_call {"tool":"cat","args":{}}`,
	`tool_result {"tool":"cat","result":{"error":"exit 1","stderr":"why"}}`,
	`assistant_message {"content":[{"type":"text","text":"blocks"}],"usage":{"input_tokens":100}}`,
	`compact {"saved":0}`,
	`user_message {"content":"two"}`,
	`tool_call {"tool":"ls"}`,
)

func TestOldEventsArePairedByOrderAndSplitIntoTurns(t *testing.T) {
	h := newHome(t)
	h.write("s", oldSession)
	history := h.history("s")
	require.Equal(t, []string{
		"user:one", "assistant: call_1? call_2?", `tool: call_2={"error":"exit 1","stderr":"why"} call_1=` + transcript.Interrupted,
		"assistant:blocks", "user:two", "assistant: call_3?", "tool: call_3=" + transcript.Interrupted,
	}, outline(history.Messages()))
	require.JSONEq(t, `[
		{"id":"turn_1","user_text":"one","status":"completed","started_at":"1970-01-01T00:00:01.000Z","ended_at":"1970-01-01T00:00:06.000Z","call_ids":[]},
		{"id":"turn_2","user_text":"two","status":"running","started_at":"1970-01-01T00:00:08.000Z","call_ids":[]}]`, toJSON(t, history.Turns()))
	calls, err := history.Repair(t.Context())
	require.NoError(t, err)
	require.Len(t, calls, 1)
	require.Equal(t, transcript.TurnInterrupted, h.history("s").Turns()[1].Status)
}

var oldCompaction = legacy(`user_message {"content":"gone"}`, `compact {"messages":[{"role":"tool","tool_call_id":"lost","content":"?"},`+
	`{"role":"assistant","content":null,"tool_calls":[{"id":"k","function":{"name":"ls","arguments":"{\"a\":1}"}}]},{"role":"tool","tool_call_id":"k","content":"out"}]}`)

func TestJavaScriptCompactionKeepsItsCalls(t *testing.T) {
	h := newHome(t)
	h.write("s", oldCompaction)
	messages := h.history("s").Messages()
	require.Equal(t, []string{"assistant: k?", "tool: k=out"}, outline(messages))
	require.Equal(t, `{"a":1}`, string(messages[0].Calls()[0].Args))
}

func TestRefreshNoticesAReplacedTranscript(t *testing.T) {
	h := newHome(t)
	h.add("s", say("a"), say("b"))
	history := h.history("s")
	for _, words := range []string{"c d", "e f g", "h"} {
		require.NoError(t, h.Remove(t.Context(), "s"))
		var want []string
		for word := range strings.FieldsSeq(words) {
			h.add("s", say(word))
			want = append(want, "user:"+word)
		}
		require.NoError(t, history.Refresh(t.Context()))
		require.Equal(t, want, outline(history.Messages()))
		info, err := h.Get(t.Context(), "s")
		require.NoError(t, err)
		require.Equal(t, len(want), info.MessageCount)
	}
}

// FuzzHistory holds for any lines: the history is valid, reading line by line
// equals loading at once, repairing ends, and a fork verifies.
func FuzzHistory(f *testing.F) {
	h := newHome(f)
	h.add("s", append(wholeTurn("t", "go", 1), transcript.Compact("t", []llm.Message{calling("a", "a")}))...)
	for _, seed := range []string{h.read("s"), oldSession, oldCompaction} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		ctx, logs := t.Context(), store.NewMemory()
		s := transcript.New(transcript.Options{Store: logs})
		_, err := s.Create(ctx, "s", transcript.Start(transcript.Header{}))
		require.NoError(t, err)
		followed, err := s.History(ctx, "s")
		require.NoError(t, err)
		for line := range bytes.SplitSeq(text, []byte("\n")) {
			if _, err := logs.Append(ctx, store.Transcripts, "s", store.AtEnd, line); err == nil {
				require.NoError(t, followed.Refresh(ctx))
				require.NoError(t, llm.CheckHistory(followed.Messages()))
			}
		}
		loaded, err := s.History(ctx, "s")
		require.NoError(t, err)
		require.Equal(t, loaded.Messages(), followed.Messages())
		require.Equal(t, loaded.Turns(), followed.Turns())

		_, err = loaded.Repair(ctx)
		require.NoError(t, err)
		require.Empty(t, loaded.Unanswered())
		_, err = s.Fork(ctx, "s", "fork", "")
		require.NoError(t, err)
		v, err := s.Verify(ctx, "fork")
		require.NoError(t, err)
		require.Equal(t, verified, v)
	})
}
