package api_test

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sessioncore/sessioncore/adapters"
	"github.com/sessioncore/sessioncore/approval"
	"github.com/sessioncore/sessioncore/host"
	"github.com/sessioncore/sessioncore/serve/api"
	"github.com/sessioncore/sessioncore/stream"
	"github.com/sessioncore/sessioncore/stream/streamtest"
)

// A feed reads server-sent events as a browser does.
type feed struct {
	t      testing.TB
	body   io.ReadCloser
	lines  *bufio.Scanner
	lastID string
}

func (r *rig) follow(sessionID, lastID string) *feed {
	r.t.Helper()
	resp := r.request("GET", "/v1/sessions/"+sessionID+"/events", "", "Last-Event-ID", lastID)
	r.t.Cleanup(func() { _ = resp.Body.Close() })
	require.Equal(r.t, http.StatusOK, resp.StatusCode)
	require.Equal(r.t, "text/event-stream", resp.Header.Get("Content-Type"))
	f := &feed{t: r.t, body: resp.Body, lines: bufio.NewScanner(resp.Body)}
	f.frame()
	return f
}

func (f *feed) frame() (name string, envelope doc) {
	f.t.Helper()
	for {
		require.True(f.t, f.lines.Scan(), "the stream ended: %v", f.lines.Err())
		switch field, value, _ := strings.Cut(f.lines.Text(), ": "); {
		case f.lines.Text() == "":
			return name, envelope
		case field == "id":
			f.lastID = value
		case field == "event":
			name = value
		case field == "data":
			envelope = parse([]byte(value))
		}
	}
}

// until returns the events up to one with this name, but for earlier session
// events, which have no fixed place among the others.
func (f *feed) until(last string) (names []string, envelopes []doc) {
	f.t.Helper()
	for {
		name, envelope := f.frame()
		if name == last || name != "" && !strings.HasPrefix(name, "session.") {
			names, envelopes = append(names, name), append(envelopes, has(f.t, envelope, "v", "1", "type", name))
		}
		if name == last {
			return names, envelopes
		}
	}
}

var sayNo = approval.ConfirmerFunc(func(context.Context, approval.Prompt) (bool, error) { return false, nil })

var deniedTurn = []string{
	"run.started", "run.tool_call", "approval.requested", "approval.decided", "approval.denied", "run.tool_result", "run.token", "run.message", "run.ended",
}

func TestEventsOfATurn(t *testing.T) {
	r := start(t, host.Config{Confirmer: sayNo}, api.Options{})
	s := r.session(host.SessionOptions{ID: "s1"}, "before the client came")
	f := r.follow("s1", "")
	r.session(host.SessionOptions{ID: "s2"}, "in another session")
	say(t, s, `call deploy {"to":"a\nb"}`)
	names, envelopes := f.until("run.ended")
	require.Equal(t, deniedTurn, names)
	for _, e := range envelopes {
		has(t, e, "sessionId", "s1", "runId", turnsOf(t, s)[1].ID, "requestId", "<nil>")
		require.NotEmpty(t, e.at("ts"))
	}
	has(t, envelopes[1], "payload.args.to", "a\nb")
	has(t, envelopes[4], "payload.toolName", "deploy", "payload.policy", "strict", "payload.riskLevel", "high")
	has(t, envelopes[7], "payload.content", "done")

	r.connect().fails("STREAM_ERROR", "sessions.send", s1+`,"text":"fail"`)
	names, envelopes = f.until("run.error")
	require.Contains(t, envelopes[len(names)-1].at("payload.error"), "the provider is down")
	require.NoError(t, s.Park(t.Context()))
	names, envelopes = f.until("session.parked")
	has(t, envelopes[len(names)-1], "payload.status", "parked")
}

func TestEventsOfAPromptAndOfASessionYetToBeMade(t *testing.T) {
	r := plain(t)
	f, c := r.follow("s1", ""), r.connect()
	c.streams("stream.run", `"prompt":"elsewhere","sessionId":"s2"`)
	id := c.post("stream.run", s1+`,"prompt":"hi"`)
	names, envelopes := f.until("run.ended")
	require.Equal(t, []string{"run.started", "run.token", "run.token", "run.ended"}, names)
	has(t, envelopes[2], "requestId", id, "payload.text", "hi")
	c.ok("sessions.create", s1)
	f.until("session.created")
}

func TestAClientThatReconnectsMissesNoStoredEvent(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	open := func() *adapters.Files {
		files, err := adapters.OpenFiles(t.Context(), home, adapters.FilesOptions{})
		require.NoError(t, err)
		t.Cleanup(func() { require.NoError(t, files.Close()) })
		return files
	}
	r := start(t, host.Config{Store: open()}, api.Options{})
	r.session(host.SessionOptions{ID: "s1"}, "before the client came")
	first := r.follow("s1", "")
	require.NoError(t, first.body.Close())

	elsewhere := start(t, host.Config{Store: open(), Confirmer: sayNo}, api.Options{})
	s, err := elsewhere.host.Session(t.Context(), "s1")
	require.NoError(t, err)
	say(t, s, `call deploy {"to":"prod"}`)

	// The client is cut off after every event that it can resume from.
	var got []string
	for lastID := first.lastID; len(got) == 0 || got[len(got)-1] != "run.ended"; {
		f := r.follow("s1", lastID)
		for f.lastID == lastID {
			name, _ := f.frame()
			got = append(got, name)
		}
		lastID = f.lastID
		require.NoError(t, f.body.Close())
	}
	require.Equal(t, append(deniedTurn[:6:6], deniedTurn[7:]...), got, "all but the token")

	names, _ := r.follow("s1", "0").until("run.tool_call")
	require.Equal(t, []string{"run.started", "run.message", "run.ended", "run.started", "run.tool_call"}, names)
	for _, bad := range []string{"x", "-1", "999999999"} {
		r.http(400, "GET", "/v1/sessions/s1/events", "", "Last-Event-ID", bad)
	}
}

func TestAnIdleStreamIsKeptAlive(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h, err := host.Open(t.Context(), host.Config{Model: streamtest.New()})
		require.NoError(t, err)
		srv, err := api.New(h, api.Options{Token: token})
		require.NoError(t, err)
		ctx, cancel := context.WithTimeout(t.Context(), 31*time.Second)
		defer cancel()
		req, w := httptest.NewRequestWithContext(ctx, "GET", "/v1/sessions/s1/events", nil), httptest.NewRecorder()
		req.Header.Set("Authorization", "Bearer "+token)
		srv.ServeHTTP(w, req)
		require.Equal(t, ": connected\nid: 0\n\n: keep-alive\n\n: keep-alive\n\n", w.Body.String())
		require.NoError(t, h.Close())
	})
}

func TestAStreamThatIsNeverReadGivesUpItsPlace(t *testing.T) {
	t.Parallel()
	r := start(t, host.Config{}, api.Options{StallTimeout: time.Second, MaxConnections: 1})
	s := r.session(host.SessionOptions{ID: "s1"})
	r.follow("s1", "")
	tokens := 0
	for e, err := range s.Send(t.Context(), "flood") {
		require.NoError(t, err)
		if e.Type == stream.EventToken {
			tokens++
		}
		if tokens == floodTokens {
			break
		}
	}
	eventually(t, func() bool {
		resp := r.request("GET", "/v1/sessions/s2/events", "")
		return resp.Body.Close() == nil && resp.StatusCode == http.StatusOK
	})
}
