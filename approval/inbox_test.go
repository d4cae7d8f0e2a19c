package approval_test

import (
	"bufio"
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/approval"
	"github.com/sessioncore/sessioncore/store"
)

func pending(t *testing.T, inbox *approval.Inbox) []approval.Prompt {
	t.Helper()
	prompts, err := inbox.List(t.Context(), approval.Filter{})
	require.NoError(t, err)
	return prompts
}

// ask starts a decision, and returns when a person is being asked.
func ask(t *testing.T, gate *approval.Gate, req approval.Request) (approval.Prompt, <-chan approval.Result) {
	prompt, result := make(chan approval.Prompt), make(chan approval.Result, 1)
	req.OnAsk = func(_ context.Context, p approval.Prompt) error { prompt <- p; return nil }
	go func() { result <- decide(t, gate, req) }()
	return <-prompt, result
}

func TestAnInboxThatIsItsOwnLocalConfirmerAsksOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		inbox := approval.NewInbox(approval.InboxOptions{})
		prompt, result := ask(t, approval.New(approval.Options{Confirmer: inbox.With(inbox)}), risky())
		synctest.Wait()
		assert.NoError(t, inbox.Answer(t.Context(), approval.Answer{ID: prompt.ID, Approve: true}))
		assert.Equal(t, approval.ViaUserConfirm, (<-result).Via)
	})
}

func TestOneAnswerCountsAndOnlyForItsOwnRequest(t *testing.T) {
	home := t.TempDir()
	gate := approval.New(approval.Options{Confirmer: approval.NewInbox(approval.InboxOptions{Store: openFiles(t, home)})})
	inbox := approval.NewInbox(approval.InboxOptions{Store: openFiles(t, home)})
	first, firstResult := ask(t, gate, risky())
	req := risky()
	req.SessionID, req.Args = "s2", json.RawMessage(`{"command":"rm -r src"}`)
	second, secondResult := ask(t, gate, req)
	assert.Equal(t, []approval.Prompt{first, second}, pending(t, inbox))
	filtered, err := inbox.List(t.Context(), approval.Filter{SessionID: "s2"})
	require.NoError(t, err)
	assert.Equal(t, []approval.Prompt{second}, filtered)

	require.ErrorIs(t, inbox.Answer(t.Context(), approval.Answer{ID: second.ID, Approve: true, Digest: first.Digest}), sessioncore.ErrConflict)
	require.ErrorIs(t, inbox.Answer(t.Context(), approval.Answer{ID: second.ID, Approve: true, SessionID: "s1"}), sessioncore.ErrNotFound)
	require.ErrorIs(t, inbox.Answer(t.Context(), approval.Answer{ID: "unknown", Approve: true}), sessioncore.ErrNotFound)

	accepted := make(chan bool, 8)
	var answerers sync.WaitGroup
	for i := range cap(accepted) {
		answerers.Go(func() {
			if inbox.Answer(t.Context(), approval.Answer{ID: first.ID, Approve: i%2 == 0, Digest: first.Digest}) == nil {
				accepted <- i%2 == 0
			}
		})
	}
	answerers.Wait()
	require.Len(t, accepted, 1)
	assert.Equal(t, <-accepted, (<-firstResult).Allowed())

	assert.Equal(t, []approval.Prompt{second}, pending(t, inbox))
	require.NoError(t, inbox.Answer(t.Context(), approval.Answer{ID: second.ID}))
	assert.Equal(t, approval.ViaUserDeny, (<-secondResult).Via)
}

func TestARequestCanBeAnsweredTheMomentItIsKnown(t *testing.T) {
	inbox, req := approval.NewInbox(approval.InboxOptions{}), risky()
	req.OnAsk = func(ctx context.Context, p approval.Prompt) error {
		return inbox.Answer(ctx, approval.Answer{ID: p.ID, Approve: true})
	}
	assert.True(t, decide(t, approval.New(approval.Options{Confirmer: inbox}), req).Allowed())
}

func TestARemoteAnswerCancelsTheLocalQuestion(t *testing.T) {
	inbox, cancelled := approval.NewInbox(approval.InboxOptions{}), make(chan struct{})
	local := approval.ConfirmerFunc(func(ctx context.Context, p approval.Prompt) (bool, error) {
		defer close(cancelled)
		_ = inbox.Answer(context.WithoutCancel(ctx), approval.Answer{ID: p.ID})
		<-ctx.Done()
		return true, nil
	})
	assert.Equal(t, approval.ViaUserDeny, decide(t, approval.New(approval.Options{Confirmer: inbox.With(local)}), risky()).Via)
	<-cancelled
}

func TestAnUnansweredRequestIsWithdrawn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		shared := store.NewMemory()
		inbox := approval.NewInbox(approval.InboxOptions{Store: shared})
		p, result := ask(t, approval.New(approval.Options{Confirmer: inbox, Timeout: time.Minute}), risky())

		late := approval.NewInbox(approval.InboxOptions{Store: shared, Now: func() time.Time { return p.ExpiresAt }})
		assert.Empty(t, pending(t, late), "past its time, though the asker lives")

		assert.Equal(t, approval.ViaTimeout, (<-result).Via)
		require.ErrorIs(t, inbox.Answer(t.Context(), approval.Answer{ID: p.ID, Approve: true}), sessioncore.ErrNotFound)
		left, err := shared.Collections(t.Context())
		require.NoError(t, err)
		assert.Empty(t, left.Records)
	})
}

func TestAnInboxWorksWithoutAGate(t *testing.T) {
	approved, err := approval.NewInbox(approval.InboxOptions{}).With(says(true)).Confirm(t.Context(), approval.Prompt{Tool: "shell"})
	require.NoError(t, err)
	assert.True(t, approved)
}

func TestRequestsOfOtherProcesses(t *testing.T) {
	home := t.TempDir()
	inbox := approval.NewInbox(approval.InboxOptions{Store: openFiles(t, home)})
	start := func() (*exec.Cmd, *bufio.Scanner) {
		cmd := exec.CommandContext(t.Context(), os.Args[0])
		cmd.Env = append(os.Environ(), askerHome+"="+home)
		out, err := cmd.StdoutPipe()
		require.NoError(t, err)
		require.NoError(t, cmd.Start())
		lines := bufio.NewScanner(out)
		require.True(t, lines.Scan())
		return cmd, lines
	}

	cmd, lines := start()
	require.NoError(t, inbox.Answer(t.Context(), approval.Answer{ID: lines.Text(), Approve: true}))
	require.True(t, lines.Scan())
	assert.Equal(t, "user-confirm", lines.Text())
	require.NoError(t, cmd.Wait())

	cmd, lines = start()
	require.Len(t, pending(t, inbox), 1)
	require.NoError(t, cmd.Process.Kill())
	require.Error(t, cmd.Wait())
	require.ErrorIs(t, inbox.Answer(t.Context(), approval.Answer{ID: lines.Text(), Approve: true}), sessioncore.ErrNotFound)
	assert.Empty(t, pending(t, inbox))
}
