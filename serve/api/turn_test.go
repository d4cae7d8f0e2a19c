package api_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sessioncore/sessioncore/host"
	"github.com/sessioncore/sessioncore/llm"
	"github.com/sessioncore/sessioncore/serve/api"
	"github.com/sessioncore/sessioncore/stream"
	"github.com/sessioncore/sessioncore/stream/streamtest"
	"github.com/sessioncore/sessioncore/transcript"
)

const deployProd = s1 + `,"text":"call deploy {\"to\":\"prod\"}"`

func TestRunningAPrompt(t *testing.T) {
	c := plain(t).connect()
	types := c.streams("stream.run", `"prompt":"你好"`, "text", "heard 你好", "usage.input_tokens", "3")
	require.Equal(t, []string{"start", "token", "token", "end"}, types)
	c.fails("BAD_REQUEST", "stream.run", "")
	has(t, c.fails("STREAM_ERROR", "stream.run", `"prompt":"fail"`), "type", "stream.run.end", "text", "half")

	id := c.post("stream.run", `"prompt":"hang"`)
	c.await(id, "token")
	c.cancel(id)
	end, _ := c.drain(id)
	has(t, end, "type", "stream.run.end", "ok", "false", "error.code", "CANCELLED", "text", "wait")
	c.cancel(id)
	c.ping()
	require.Empty(t, c.held[id], "cancelling what has ended has no reply")
}

func TestClientsPickAmongTheServersModels(t *testing.T) {
	other := streamtest.NewFunc(func(req llm.Request) streamtest.Reply { return streamtest.Say("other:" + req.Model) })
	r := start(t, host.Config{}, api.Options{Models: map[string]stream.Model{"other": other}})
	r.session(host.SessionOptions{ID: "s1"})
	c := r.connect()
	c.streams("stream.run", `"prompt":"hi","provider":"other"`, "text", "other:")
	c.streams("stream.run", `"prompt":"hi","provider":"`+r.host.Model().Info().Provider+`"`, "text", "heard hi")
	c.streams("sessions.send", s1+`,"text":"hi","provider":"other","model":"large"`, "text", "other:large")
	c.ok("usage.session", s1, "usage.byModel.0.model", "large")
	require.Contains(t, c.fails("BAD_REQUEST", "stream.run", `"prompt":"hi","provider":"third"`).at("error.message"), `"other"`)
	c.fails("BAD_REQUEST", "sessions.send", s1+`,"text":"hi","provider":"third"`)
}

func TestAnApprovalIsAskedAndAnsweredOverSockets(t *testing.T) {
	r := plain(t)
	r.session(host.SessionOptions{ID: "s1"})
	sender, judge := r.connect(), r.connect()
	turn := sender.post("sessions.send", deployProd)
	asked := has(t, sender.await(turn, "approval.requested"), "event.payload.tool", "deploy", "event.payload.risk", "high")
	which := `"approvalId":"` + asked.at("event.payload.id") + `"`

	judge.ok("approval.list", s1, "approvals.#", "1", "approvals.0.args.to", "prod")
	judge.fails("BUSY", "sessions.send", s1+`,"text":"me too"`)
	judge.fails("BUSY", "sessions.park", s1)
	judge.fails("BAD_REQUEST", "approval.answer", which)
	judge.fails("BAD_REQUEST", "approval.answer", `"approve":true`)
	judge.fails("NOT_FOUND", "approval.answer", which+`,"approve":true,"sessionId":"s2"`)
	judge.fails("CONFLICT", "approval.answer", which+`,"approve":true,"digest":"another"`)
	judge.ok("approval.answer", which+`,"approve":true`, "approved", "true")

	has(t, sender.await(turn, "approval.decided"), "event.payload.decision", "allow", "event.payload.id", asked.at("event.payload.id"))
	has(t, sender.await(turn, "tool_result"), "event.result", "deployed to prod")
	end, _ := sender.drain(turn)
	has(t, end, "type", "sessions.send.end", "ok", "true", "text", "done", "turnId", asked.at("event.payload.turn_id"))
	judge.fails("NOT_FOUND", "approval.answer", which+`,"approve":false`)
	judge.ok("approval.list", "", "approvals.#", "0")

	turn = sender.post("sessions.send", deployProd)
	sender.ok("approval.answer", `"approve":false,"approvalId":"`+sender.await(turn, "approval.requested").at("event.payload.id")+`"`)
	has(t, sender.await(turn, "approval.denied"), "event.payload.toolName", "deploy", "event.payload.via", "user-deny")
	has(t, sender.await(turn, "tool_result"), "event.is_error", "true")
}

func TestATurnStopsAndItsSessionGoesOn(t *testing.T) {
	for name, stop := range map[string]func(sender, other *client, id string){
		"cancel":    func(sender, _ *client, id string) { sender.cancel(id) },
		"interrupt": func(_, other *client, _ string) { other.ok("sessions.interrupt", s1) },
		"hang up":   func(sender, _ *client, _ string) { _ = sender.ws.CloseNow() },
	} {
		t.Run(name, func(t *testing.T) {
			r := plain(t)
			s := r.session(host.SessionOptions{ID: "s1"})
			sender, other := r.connect(), r.connect()
			id := sender.post("sessions.send", s1+`,"text":"hang"`)
			sender.await(id, "token")
			stop(sender, other, id)
			if name != "hang up" {
				end, _ := sender.drain(id)
				has(t, end, "ok", "false", "error.code", "INTERRUPTED")
			}
			eventually(t, func() bool {
				end, _ := other.drain(other.post("sessions.send", s1+`,"text":"again"`))
				return end.at("text") == "heard again"
			})
			require.Equal(t, transcript.TurnInterrupted, turnsOf(t, s)[0].Status)
		})
	}
}

func turnsOf(t testing.TB, s *host.Session) []transcript.Turn {
	t.Helper()
	turns, err := s.Turns(t.Context())
	require.NoError(t, err)
	return turns
}
