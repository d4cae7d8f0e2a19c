package host_test

import (
	"context"
	"iter"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/adapters"
	"github.com/sessioncore/sessioncore/approval"
	"github.com/sessioncore/sessioncore/host"
	"github.com/sessioncore/sessioncore/llm"
	"github.com/sessioncore/sessioncore/store"
	"github.com/sessioncore/sessioncore/stream"
	"github.com/sessioncore/sessioncore/stream/streamtest"
	"github.com/sessioncore/sessioncore/transcript"
)

// The test binary plays other processes when one of these variables is set.
const (
	victimHome = "HOST_TEST_VICTIM_HOME"
	mcpServer  = "HOST_TEST_MCP_SERVER"
)

func TestMain(m *testing.M) {
	if home := os.Getenv(victimHome); home != "" {
		runVictim(home)
	}
	if os.Getenv(mcpServer) != "" {
		serveMCP()
	}
	goleak.VerifyTestMain(m)
}

var say, call = streamtest.Say, streamtest.Call

func files(t *testing.T, home string) store.Store {
	t.Helper()
	st, err := adapters.OpenFiles(t.Context(), home, adapters.FilesOptions{})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, st.Close()) })
	return st
}

func open(t *testing.T, cfg host.Config) *host.Host {
	t.Helper()
	h, err := host.Open(t.Context(), cfg)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, h.Close()) })
	return h
}

func start(t *testing.T, cfg host.Config, opts host.SessionOptions) *host.Session {
	t.Helper()
	s, err := open(t, cfg).NewSession(t.Context(), opts)
	require.NoError(t, err)
	return s
}

func reopen(t *testing.T, cfg host.Config, id string) *host.Session {
	t.Helper()
	s, err := open(t, cfg).Session(t.Context(), id)
	require.NoError(t, err)
	return s
}

// finish runs a turn that must succeed.
func finish(t *testing.T, turn iter.Seq2[stream.Event, error]) stream.Response {
	t.Helper()
	response, err := stream.Collect(turn)
	require.NoError(t, err)
	return response
}

func send(t *testing.T, s *host.Session, text string) stream.Response {
	t.Helper()
	return finish(t, s.Send(t.Context(), text))
}

func failure(turn iter.Seq2[stream.Event, error]) error {
	_, err := stream.Collect(turn)
	return err
}

func info(t *testing.T, s *host.Session) host.Info {
	t.Helper()
	info, err := s.Info(t.Context())
	require.NoError(t, err)
	return info
}

func turns(t *testing.T, s *host.Session) []transcript.Turn {
	t.Helper()
	turns, err := s.Turns(t.Context())
	require.NoError(t, err)
	return turns
}

// outline writes messages one to a line, as "user: hi" or "assistant: ->tool".
func outline(messages []llm.Message) []string {
	var lines []string
	for _, m := range messages {
		line := string(m.Role) + ": " + m.Text()
		for _, c := range m.Calls() {
			line += "->" + c.Name
		}
		var results []string
		for _, r := range m.Results() {
			results = append(results, r.Content)
		}
		lines = append(lines, line+strings.Join(results, " | "))
	}
	return lines
}

func history(t *testing.T, s *host.Session) []string {
	t.Helper()
	messages, err := s.Messages(t.Context())
	require.NoError(t, err)
	require.NoError(t, llm.CheckHistory(messages))
	return outline(messages)
}

func lastRequest(m *streamtest.Model) llm.Request {
	requests := m.Requests()
	return requests[len(requests)-1]
}

// calls returns a reply that makes all the calls of the given replies.
func calls(replies ...streamtest.Reply) (all streamtest.Reply) {
	for _, r := range replies {
		all.Calls = append(all.Calls, r.Calls...)
	}
	return all
}

func costing(r streamtest.Reply, tokens int64) streamtest.Reply {
	r.Usage = &llm.Usage{InputTokens: tokens}
	return r
}

// A toolbox has tools that note each run: "read" is read-only and low in risk,
// "write" is medium, and "wait" blocks until its turn is interrupted.
type toolbox struct {
	mu      sync.Mutex
	ran     []string
	waiting chan struct{}
}

func (b *toolbox) tools() []llm.Tool {
	b.waiting = make(chan struct{}, 64)
	note := func(_ context.Context, c llm.ToolCall) (string, error) {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.ran = append(b.ran, c.Name+string(c.Args))
		return "did " + c.Name, nil
	}
	return []llm.Tool{
		{ToolSpec: llm.ToolSpec{Name: "read", Risk: sessioncore.RiskLow, ReadOnly: true}, Handler: note},
		{ToolSpec: llm.ToolSpec{Name: "write", Risk: sessioncore.RiskMedium}, Handler: note},
		{ToolSpec: llm.ToolSpec{Name: "wait", Risk: sessioncore.RiskLow, ReadOnly: true}, Handler: func(ctx context.Context, _ llm.ToolCall) (string, error) {
			b.waiting <- struct{}{}
			<-ctx.Done()
			return "", ctx.Err()
		}},
	}
}

func (b *toolbox) runs() []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return append([]string(nil), b.ran...)
}

// A person gives one answer to every question, and notes the questions.
type person struct {
	yes   bool
	mu    sync.Mutex
	asked []string
}

func (p *person) Confirm(_ context.Context, prompt approval.Prompt) (bool, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.asked = append(p.asked, prompt.Tool+string(prompt.Args))
	return p.yes, nil
}

// background runs a turn beside the test and delivers its error.
func background(turn iter.Seq2[stream.Event, error]) <-chan error {
	done := make(chan error, 1)
	go func() { done <- failure(turn) }()
	return done
}
