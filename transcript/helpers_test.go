package transcript_test

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sessioncore/sessioncore/adapters"
	"github.com/sessioncore/sessioncore/llm"
	"github.com/sessioncore/sessioncore/store"
	"github.com/sessioncore/sessioncore/transcript"
)

// A home is a transcript store on real files that counts the lines it reads.
type home struct {
	*transcript.Store
	t     testing.TB
	dir   string
	lines *atomic.Int64
}

func newHome(t testing.TB) home { return openHome(t, t.TempDir()) }

func openHome(t testing.TB, dir string) home {
	files, err := adapters.OpenFiles(t.Context(), dir, adapters.FilesOptions{})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, files.Close()) })
	counted := &countingStore{Store: files}
	return home{transcript.New(transcript.Options{Store: counted}), t, dir, &counted.lines}
}

func (h home) reopen() home          { return openHome(h.t, h.dir) }
func (h home) path(id string) string { return filepath.Join(h.dir, "sessions", id+".jsonl") }

func (h home) write(id, text string) {
	require.NoError(h.t, os.MkdirAll(filepath.Dir(h.path(id)), 0o700))
	require.NoError(h.t, os.WriteFile(h.path(id), []byte(text), 0o600))
}

func (h home) read(id string) string {
	data, err := os.ReadFile(h.path(id))
	require.NoError(h.t, err)
	return string(data)
}

func (h home) add(id string, events ...transcript.Event) {
	_, err := h.Append(h.t.Context(), id, events...)
	require.NoError(h.t, err)
}

func (h home) history(id string) *transcript.History {
	history, err := h.History(h.t.Context(), id)
	require.NoError(h.t, err)
	require.NoError(h.t, llm.CheckHistory(history.Messages()))
	return history
}

func (h home) events(id string) []transcript.Event {
	events, _, err := h.Events(h.t.Context(), id)
	require.NoError(h.t, err)
	return events
}

func (h home) verify(id string) transcript.Verification {
	v, err := h.Verify(h.t.Context(), id)
	require.NoError(h.t, err)
	return v
}

var verified = transcript.Verification{Status: transcript.ChainVerified}

type countingStore struct {
	store.Store
	lines atomic.Int64
}

func (s *countingStore) Read(ctx context.Context, collection, id string, from store.Position) iter.Seq2[store.Entry, error] {
	return s.count(s.Store.Read(ctx, collection, id, from))
}

func (s *countingStore) ReadBack(ctx context.Context, collection, id string) iter.Seq2[store.Entry, error] {
	return s.count(s.Store.ReadBack(ctx, collection, id))
}

func (s *countingStore) count(entries iter.Seq2[store.Entry, error]) iter.Seq2[store.Entry, error] {
	return func(yield func(store.Entry, error) bool) {
		entries(func(e store.Entry, err error) bool {
			s.lines.Add(1)
			return yield(e, err)
		})
	}
}

func toJSON(t testing.TB, v any) string {
	data, err := json.Marshal(v)
	require.NoError(t, err)
	return string(data)
}

// legacy returns unchained lines, each given as a type, a space and its data.
func legacy(events ...string) string {
	var text strings.Builder
	for i, e := range events {
		eventType, data, _ := strings.Cut(e, " ")
		fmt.Fprintf(&text, `{"type":%q,"timestamp":%d,"data":%s}`+"\n", eventType, 1000*(i+1), data)
	}
	return text.String()
}

func say(text string) transcript.Event { return transcript.UserMessage("", text) }

func calling(ids ...string) llm.Message {
	m := llm.Message{Role: llm.RoleAssistant}
	for _, id := range ids {
		m.Parts = append(m.Parts, llm.Part{Type: llm.PartToolCall, Call: &llm.ToolCall{ID: id, Name: "read", Args: json.RawMessage(`{"path":"a"}`)}})
	}
	return m
}

func result(turn, id, text string) transcript.Event {
	return transcript.ToolResult(turn, llm.ToolResult{CallID: id, Name: "read", Content: text})
}

// wholeTurn returns the 8 events of a turn with one call, which costs tokens.
func wholeTurn(id, text string, tokens int64) []transcript.Event {
	events := []transcript.Event{transcript.TurnStart(id), transcript.UserMessage(id, text)}
	events = append(events, transcript.Message(id, calling("c-"+id))...)
	events = append(events, result(id, "c-"+id, "read "+text))
	events = append(events, transcript.Message(id, llm.TextMessage(llm.RoleAssistant, "did "+text))...)
	return append(events, transcript.TokenUsage(id, "p", "m", &llm.Usage{InputTokens: tokens}), transcript.TurnEnd(id, transcript.TurnCompleted, ""))
}

// outline gives one short line for each message.
func outline(messages []llm.Message) []string {
	var lines []string
	for _, m := range messages {
		line := string(m.Role) + ":" + m.Text()
		for _, c := range m.Calls() {
			line += " " + c.ID + "?"
		}
		for _, r := range m.Results() {
			line += " " + r.CallID + "=" + r.Content
		}
		lines = append(lines, line)
	}
	return lines
}

func texts(events []transcript.Event) []string {
	var all []string
	for _, e := range events {
		m, _ := e.Message()
		all = append(all, m.Text())
	}
	return all
}
