package streamjson_test

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/adapters"
	"github.com/sessioncore/sessioncore/approval"
	"github.com/sessioncore/sessioncore/host"
	"github.com/sessioncore/sessioncore/serve/streamjson"
	"github.com/sessioncore/sessioncore/stream/streamtest"
)

const (
	hello   = `{"type":"user","text":"Hello"}` + "\n"
	enter   = `{"type":"plan","action":"enter"}` + "\n"
	approve = `{"type":"plan","action":"approve","snapshot":"Go ahead"}` + "\n"
)

var hang = streamtest.Reply{Text: "Wait", Hang: true}

func TestAPromptIsOneTurnWithNobodyToConfirm(t *testing.T) {
	var runs int
	yes := approval.ConfirmerFunc(func(context.Context, approval.Prompt) (bool, error) { return true, nil })
	s := start(t, host.Config{Model: streamtest.New(call("deploy", `{}`), say("Denied.")), Tools: deploy(&runs), Confirmer: yes})
	var out strings.Builder
	require.NoError(t, streamjson.Serve(t.Context(), s, strings.NewReader(hello), &out, streamjson.Options{Prompt: "Deploy"}))
	results := only("result", decode(t, out.String()))
	require.Len(t, results, 1)
	require.Equal(t, "Denied.", results[0].Result)
	require.Zero(t, runs)
}

func TestAPromptsFailureIsReturned(t *testing.T) {
	s := start(t, host.Config{Model: streamtest.New(streamtest.Reply{Err: errors.New("overloaded")})})
	for prompt, want := range map[string]error{"Hello": sessioncore.ErrModel, "": sessioncore.ErrInvalid} {
		var out strings.Builder
		require.ErrorIs(t, streamjson.Serve(t.Context(), s, nil, &out, streamjson.Options{Prompt: prompt}), want)
		messages := decode(t, out.String())
		require.Equal(t, "error", only("result", messages)[0].Subtype)
		require.Equal(t, "end", messages[len(messages)-1].Subtype)
	}
}

func TestAPipedScriptApprovesThePlanThatItsTurnMakes(t *testing.T) {
	var runs int
	model := streamtest.New(call("deploy", `{}`), say("Planned."), call("deploy", `{}`), say("Done."))
	c := dial(t.Context(), t, start(t, host.Config{Model: model, Tools: deploy(&runs)}))
	c.until("system")
	c.send(enter + hello + approve)
	require.Contains(t, c.hangUp(), `"state":"completed"`)
	require.Equal(t, 1, runs)
}

func TestANewConnectionTakesUpAPlanUnderReview(t *testing.T) {
	var runs int
	home := t.TempDir()
	connect := func(input string, replies ...streamtest.Reply) []message {
		files, err := adapters.OpenFiles(t.Context(), home, adapters.FilesOptions{})
		require.NoError(t, err)
		s := start(t, host.Config{Store: files, Model: streamtest.New(replies...), Tools: deploy(&runs)})
		defer func() { require.NoError(t, errors.Join(s.Host().Close(), files.Close())) }()
		return pipe(t, s, strings.NewReader(input))
	}
	connect(enter+hello, call("deploy", `{}`), say("Planned."))
	messages := connect(approve, call("deploy", `{}`), say("Done."))
	require.Equal(t, "plan_ready", messages[1].State)
	require.Equal(t, 1, runs)
	transcript, err := os.ReadFile(filepath.Join(home, "sessions", "s.jsonl"))
	require.NoError(t, err)
	require.Contains(t, string(transcript), `[PLAN REVIEW SNAPSHOT] action=approve\nGo ahead`)
}

func TestAPlanChangedElsewhereIsNotApprovedUnseen(t *testing.T) {
	var runs int
	s := start(t, host.Config{Model: streamtest.New(call("deploy", `{}`), say("Planned."), call("deploy", `{"to":"prod"}`), say("More.")), Tools: deploy(&runs)})
	c := dial(t.Context(), t, s)
	c.until("system")
	c.send(enter + hello)
	c.until("result")
	shown := c.until("plan_update")
	pipe(t, s, strings.NewReader(hello))
	c.send(approve)
	require.Equal(t, "CONFLICT", c.until("error").Code)
	require.Greater(t, c.until("plan_update").Revision, shown.Revision)
	c.hangUp()
	require.Zero(t, runs)
}

func TestTheFirstAnswerCountsEvenJustBeforeTheEnd(t *testing.T) {
	var runs int
	c := dial(t.Context(), t, start(t, host.Config{Model: streamtest.New(call("deploy", `{}`), say("Done.")), Tools: deploy(&runs)}))
	c.until("system")
	c.send(hello)
	answer := `{"type":"approval","id":"` + c.until("approval_request").ID + `","approve":`
	c.send(answer + "true}\n" + answer + "false}")
	require.Contains(t, c.hangUp(), `"code":"NOT_FOUND"`)
	require.Equal(t, 1, runs)
}

func TestAnInterruptFindsTheTurnSentJustBeforeIt(t *testing.T) {
	messages := pipe(t, start(t, host.Config{Model: streamtest.New(hang)}), strings.NewReader(enter+hello+`{"type":"interrupt"}`))
	require.Equal(t, "interrupted", only("result", messages)[0].Subtype)
}

func TestAPromptThatAHookRefusesIsBlocked(t *testing.T) {
	root := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(root, ".claude"), 0o700))
	settings := `{"hooks":{"UserPromptSubmit":[{"hooks":[{"type":"command","command":"exit 2"}]}]}}`
	require.NoError(t, os.WriteFile(filepath.Join(root, ".claude", "settings.json"), []byte(settings), 0o600))
	s := start(t, host.Config{Model: echo(), Customize: host.CustomizeConfig{Home: root}})
	require.Equal(t, "blocked", only("result", pipe(t, s, strings.NewReader(hello)))[0].Subtype)
}

func TestInitTellsThePermissionMode(t *testing.T) {
	s := start(t, host.Config{Model: echo()})
	for posture, want := range map[approval.Posture]string{
		approval.PostureAsk: "default", approval.PostureAutoReview: "auto", approval.PostureFullAccess: "bypassPermissions",
	} {
		require.NoError(t, s.SetPosture(t.Context(), posture))
		require.Contains(t, dial(t.Context(), t, s).hangUp(), `"permission_mode":"`+want+`","tools":[]`)
	}
}

func TestTheEndOfTheContextInterruptsTheTurn(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	c := dial(ctx, t, start(t, host.Config{Model: streamtest.New(hang)}))
	c.until("system")
	c.send(hello + hello)
	c.until("stream_event")
	cancel()
	require.Equal(t, "interrupted", c.until("result").Subtype)
	require.Equal(t, "end", c.until("system").Subtype)
	require.ErrorIs(t, <-c.served, context.Canceled)
}

// shortWriter fails after its first line.
type shortWriter struct{ used bool }

func (w *shortWriter) Write(p []byte) (int, error) {
	if w.used {
		return 0, io.ErrClosedPipe
	}
	w.used = true
	return len(p), nil
}

func TestAClientThatIsGoneStopsTheTurn(t *testing.T) {
	model := streamtest.New(hang, say("Never"))
	err := streamjson.Serve(t.Context(), start(t, host.Config{Model: model}), strings.NewReader(hello+hello), &shortWriter{}, streamjson.Options{})
	require.ErrorIs(t, err, io.ErrClosedPipe)
	require.Len(t, model.Requests(), 1)
}

func TestAReadFailureIsReturnedAfterTheQueuedTurns(t *testing.T) {
	var out strings.Builder
	in := io.MultiReader(strings.NewReader(hello+hello), iotest.ErrReader(io.ErrNoProgress))
	require.ErrorIs(t, streamjson.Serve(t.Context(), start(t, host.Config{Model: echo()}), in, &out, streamjson.Options{}), io.ErrNoProgress)
	require.Len(t, only("result", decode(t, out.String())), 2)
}
