package api_test

import (
	"bufio"
	"fmt"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/sessioncore/sessioncore/host"
	"github.com/sessioncore/sessioncore/serve/api"
	"github.com/sessioncore/sessioncore/session"
)

// padded returns a JSON object with these members, and of this size.
func padded(members string, size int) string {
	head := "{" + members + `,"pad":"`
	return head + strings.Repeat("x", size-len(head)-2) + `"}`
}

func TestMessageSize(t *testing.T) {
	t.Parallel()
	const ping = `"id":1,"type":"ping"`
	r := plain(t)
	for limit, c := range map[int]*client{api.MaxAuthMessageSize: r.dial(), api.MaxMessageSize: r.connect()} {
		c.write(padded(ping, limit))
		has(t, c.read(), "id", "1")
		c.write(padded(ping, limit+1))
		c.closedWith(websocket.StatusMessageTooBig)
	}
	r.session(host.SessionOptions{ID: "s1"})
	r.http(200, "PATCH", "/v1/threads/s1", padded(`"mode":"agent"`, api.MaxMessageSize))
	has(t, r.http(413, "PATCH", "/v1/threads/s1", padded(`"mode":"agent"`, api.MaxMessageSize+1)), "error.code", "LIMIT")
	r.connect().ping()
}

func TestConnectionLimit(t *testing.T) {
	r := start(t, host.Config{}, api.Options{MaxConnections: 2})
	first := r.connect()
	r.follow("s1", "")
	r.dial().closedWith(websocket.StatusTryAgainLater)
	has(t, r.http(503, "GET", "/v1/sessions/s1/events", ""), "error.code", "BUSY")
	first.ping()
	require.NoError(t, first.ws.CloseNow())
	eventually(t, func() bool {
		resp := r.request("GET", "/v1/sessions/s1/events", "")
		return resp.Body.Close() == nil && resp.StatusCode == http.StatusOK
	})
}

func TestRequestsInFlightOnASocket(t *testing.T) {
	r := plain(t)
	c := r.connect()
	var id string
	for range api.DefaultMaxInFlight - 1 {
		id = c.post("sessions.subscribe", "")
	}
	c.ok("beta.list", "")
	c.post("sessions.subscribe", "")
	c.fails("BUSY", "beta.list", "")
	r.connect().ok("beta.list", "")
	c.cancel(id)
	c.drain(id)
	c.ok("beta.list", "")
}

func TestRetriedTurnsCountAsRequestsInFlight(t *testing.T) {
	r := start(t, host.Config{}, api.Options{MaxInFlight: 2})
	r.session(host.SessionOptions{ID: "s1"}, "hello")
	r.http(201, "POST", "/v1/threads/s1/retry", `{"prompt":"hang"}`)
	has(t, r.http(503, "POST", "/v1/threads/s1/retry", ""), "error.code", "BUSY")
	r.http(200, "GET", "/v1/threads/s1", "")
}

func TestABodyThatNeverComesIsGivenUp(t *testing.T) {
	t.Parallel()
	r := start(t, host.Config{}, api.Options{StallTimeout: time.Second})
	conn, err := net.Dial("tcp", r.web.Listener.Addr().String())
	require.NoError(t, err)
	defer func() { _ = conn.Close() }()
	require.NoError(t, conn.SetDeadline(time.Now().Add(patience)))
	fmt.Fprintf(conn, "POST /v1/threads/s1/undo HTTP/1.1\r\nHost: test\r\nAuthorization: Bearer %s\r\nContent-Length: 9\r\n\r\n{", token)
	status, err := bufio.NewReader(conn).ReadString('\n')
	require.NoError(t, err)
	require.Contains(t, status, "400")
}

func TestAClientThatNeverReadsLosesItsSession(t *testing.T) {
	t.Parallel()
	r := start(t, host.Config{}, api.Options{StallTimeout: time.Second})
	s := r.session(host.SessionOptions{ID: "s1"})
	changes := r.host.Sessions().Subscribe(t.Context())
	r.connect().post("sessions.send", s1+`,"text":"flood"`)
	for e, err := range changes {
		require.NoError(t, err)
		if e.Type == session.EventIdle {
			break
		}
	}
	require.EqualValues(t, "interrupted", turnsOf(t, s)[0].Status)
}

func TestManyClientsFinishBesideOnesThatNeverRead(t *testing.T) {
	before := goleak.IgnoreCurrent()
	t.Cleanup(func() { goleak.VerifyNone(t, before) })
	r := start(t, host.Config{}, api.Options{StallTimeout: time.Hour})
	r.follow("deaf", "")
	r.connect().post("stream.run", `"prompt":"flood","sessionId":"deaf"`)

	text := strings.Repeat("word ", 20) + "end"
	clients, turns := make([]*client, 200), make([]string, 200)
	for i := range clients {
		clients[i] = r.connect()
		clients[i].ok("sessions.create", fmt.Sprintf(`"sessionId":"s%d"`, i))
	}
	for i, c := range clients {
		turns[i] = c.post("sessions.send", fmt.Sprintf(`"sessionId":"s%d","text":"%d %s"`, i, i, text))
	}
	for i, c := range clients {
		end, types := c.drain(turns[i])
		has(t, end, "ok", "true", "text", fmt.Sprintf("heard %d %s", i, text))
		require.Len(t, types, 23+3, "the tokens, with start, message and end")
	}
	r.shutDown()
}
