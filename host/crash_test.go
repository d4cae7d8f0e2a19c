package host_test

import (
	"bufio"
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/adapters"
	"github.com/sessioncore/sessioncore/host"
	"github.com/sessioncore/sessioncore/llm"
	"github.com/sessioncore/sessioncore/session"
	"github.com/sessioncore/sessioncore/stream/streamtest"
	"github.com/sessioncore/sessioncore/transcript"
)

// runVictim is a process that finishes one call, and hangs in the next until it
// is killed.
func runVictim(home string) {
	ctx := context.Background()
	st, err := adapters.OpenFiles(ctx, home, adapters.FilesOptions{})
	if err != nil {
		log.Fatal(err)
	}
	tools := new(toolbox).tools()
	tools[1].Risk = sessioncore.RiskLow
	tools[1].Handler = func(context.Context, llm.ToolCall) (string, error) {
		fmt.Println("in the tool")
		time.Sleep(time.Minute)
		return "", nil
	}
	h, err := host.Open(ctx, host.Config{Store: st, Tools: tools, Model: streamtest.New(calls(call("read", "{}"), call("write", "{}")))})
	if err != nil {
		log.Fatal(err)
	}
	s, err := h.NewSession(ctx, host.SessionOptions{ID: "victim"})
	if err != nil {
		log.Fatal(err)
	}
	log.Fatal("the turn ended: ", failure(s.Send(ctx, "go")))
}

func TestAProcessKilledInAToolCallResumesInAnother(t *testing.T) {
	home := t.TempDir()
	victim := exec.CommandContext(t.Context(), os.Args[0])
	victim.Env, victim.Stderr = append(os.Environ(), victimHome+"="+home), os.Stderr
	out, err := victim.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, victim.Start())
	require.True(t, bufio.NewScanner(out).Scan())

	var box toolbox
	model := streamtest.New(say("picked up"), say("again"))
	cfg := host.Config{Store: files(t, home), Model: model, Tools: box.tools()}
	s := reopen(t, cfg, "victim")
	require.ErrorIs(t, failure(s.Send(t.Context(), "me too")), sessioncore.ErrBusy)
	require.ErrorIs(t, s.Park(t.Context()), sessioncore.ErrBusy)
	assert.Equal(t, session.StatusRunning, info(t, s).Status, "reading works meanwhile")

	require.NoError(t, victim.Process.Kill())
	require.Error(t, victim.Wait())
	assert.Equal(t, session.StatusIdle, info(t, s).Status)

	assert.Equal(t, "picked up", finish(t, s.Continue(t.Context())).Text)
	cfg.Store = files(t, home)
	send(t, reopen(t, cfg, "victim"), "next")

	assert.Equal(t, []string{
		"user: go", "assistant: ->read->write", "tool: did read | " + transcript.Interrupted, "assistant: picked up", "user: next",
	}, outline(lastRequest(model).Messages))
	assert.Empty(t, box.runs(), "no call runs a second time")
	assert.Equal(t, transcript.TurnInterrupted, turns(t, s)[0].Status)

	events, _, err := s.Host().Transcripts().Events(t.Context(), "victim")
	require.NoError(t, err)
	results := 0
	for _, e := range events {
		if e.Type == transcript.EventToolResult {
			results++
		}
	}
	assert.Equal(t, 2, results)
	verdict, err := s.Host().Transcripts().Verify(t.Context(), "victim")
	require.NoError(t, err)
	assert.Equal(t, transcript.ChainVerified, verdict.Status)
}
