package main_test

import (
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sessioncore/sessioncore/stream/streamtest"
)

func TestTheREPLAsksAndUndoes(t *testing.T) {
	u := newUser(t)
	p := u.provider(writes("a.txt", "x"), writes("b.txt", "x"), streamtest.Say("Done"), streamtest.Say("Fine"), streamtest.Say("Finer"))
	out := u.typing("Write\nn\ny\n/changes\n/undo --files\n/nope\n/etc/hosts is odd\n/retry\n/fork\n/sessions\n/help\n/exit\nunread\n", p.with("agent")...)
	assert.Zero(t, out.code)
	assert.Regexp(t, `(?s)Done\ncreated b.txt.*Fine\nFiner\n.*Write\n.*/restore`, out.stdout)
	assert.Regexp(t, `(?s)path: a.txt.*Allow write_file\?.*denied.*error: command /nope.*--resume`, out.stderr)
	assert.Empty(t, u.files())
	assert.Equal(t, []any{"parked", "parked", "parked", "parked"}, at(t, u.json("session", "lifecycle"), "*.status"))
}

func TestTheREPLReviewsAPlan(t *testing.T) {
	u := newUser(t)
	p := u.provider(
		writes("first.txt", "x"), streamtest.Say("Planned"),
		writes("a.txt", "x"), writes("b.txt", "x"), streamtest.Say("Revised"),
		writes("b.txt", "x"), streamtest.Say("Carried out"),
		writes("c.txt", "x"), streamtest.Say("Planned"))
	out := u.typing("/plan Write\n/revise Two files\n/approve 3\n/approve 2\n/plan More\n/reject\n/auto full-access\n/mode operate\n", p.with("agent")...)
	assert.Regexp(t, `(?s)version 1.*first.txt.*version 2.*step 3: not found.*\[rejected\].*\[completed\].*is rejected.*mode operate, policy autopilot`, out.stderr)
	assert.NotContains(t, out.stderr, "Allow")
	assert.Equal(t, map[string]string{"b.txt": "x"}, u.files())
}

func TestTheREPLRestoresASnapshot(t *testing.T) {
	u := newUser(t)
	u.turn("s", "Write", writes("a.txt", "x"), streamtest.Say("Done"))
	agent := u.provider().with("agent", "--resume", "s")
	match := regexp.MustCompile(`(?m)^(\S+) .*pre_turn`).FindStringSubmatch(u.typing("/restore\n", agent...).stdout)
	require.NotNil(t, match)
	u.typing("/restore "+match[1]+"\nn\n", agent...)
	assert.NotEmpty(t, u.files())
	assert.Contains(t, u.typing("/restore "+match[1]+"\ny\n", agent...).stderr, "To take this back")
	assert.Empty(t, u.files())
}

func TestCtrlCEndsTheTurnAndKeepsTheSession(t *testing.T) {
	u := newUser(t)
	u.needsUnix()
	p := u.provider(streamtest.Reply{Text: "Working", Hang: true}, writes("a.txt", "x"), streamtest.Say("Still here"))
	agent := u.start(p.with("agent")...)
	for _, moment := range []string{"Working", "[y/N]"} {
		agent.send("Go")
		agent.until(moment)
		agent.interrupt()
		agent.until("Interrupted.")
	}
	agent.send("yes")
	agent.until("Still here")
	assert.Zero(t, agent.finish())
	assert.Empty(t, u.files())
}

func TestAnotherProcessAnswersAnApproval(t *testing.T) {
	u := newUser(t)
	p := u.provider(writes("a.txt", "x"), writes("b.txt", "x"), streamtest.Say("Done"))
	agent := u.start(p.with("agent", "--session", "s")...)
	agent.send("Write")
	for _, answer := range []string{"deny", "approve"} {
		agent.until("[y/N]")
		listed := regexp.MustCompile(`(?s)^(\S+)  write_file in session s\n.*path: `).FindStringSubmatch(u.line("approvals", "list"))
		require.NotNil(t, listed)
		u.ok("approvals", answer, listed[1])
		agent.until("Answered from another process.")
	}
	agent.until("Done")
	assert.Zero(t, agent.finish())
	assert.Equal(t, map[string]string{"b.txt": "x"}, u.files())
}

func TestTheREPLReadsAScriptWithAByteOrderMark(t *testing.T) {
	u := newUser(t)
	for _, script := range []string{"\ufeff/mode plan\r\n", "\xff\xfe/\x00p\x00l\x00a\x00n\x00\r\x00\n\x00"} {
		p := u.provider()
		assert.Regexp(t, "mode plan|Planning", u.typing(script, p.with("agent")...).stderr)
		assert.Empty(t, p.Requests())
	}
}

func TestAShortFirstLineIsReadAtOnce(t *testing.T) {
	u := newUser(t)
	agent := u.start(u.provider(streamtest.Say("Read")).with("agent")...)
	agent.send("y")
	agent.until("Read")
	assert.Zero(t, agent.finish())
}
