package approval_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/adapters"
	"github.com/sessioncore/sessioncore/approval"
	"github.com/sessioncore/sessioncore/store"
)

// askerHome makes the test binary a process that asks through the inbox in that
// home, and prints the prompt's id and then the outcome.
const askerHome = "APPROVAL_TEST_ASKER_HOME"

func TestMain(m *testing.M) {
	home := os.Getenv(askerHome)
	if home == "" {
		goleak.VerifyTestMain(m)
		return
	}
	files, err := adapters.OpenFiles(context.Background(), home, adapters.FilesOptions{})
	if err != nil {
		panic(err)
	}
	req := risky()
	req.OnAsk = func(_ context.Context, p approval.Prompt) error {
		_, err := fmt.Println(p.ID)
		return err
	}
	gate := approval.New(approval.Options{Confirmer: approval.NewInbox(approval.InboxOptions{Store: files})})
	result, _ := gate.Decide(context.Background(), req)
	fmt.Println(result.Via)
}

func openFiles(t *testing.T, home string) store.Store {
	t.Helper()
	files, err := adapters.OpenFiles(t.Context(), home, adapters.FilesOptions{})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, files.Close()) })
	return files
}

func risky() approval.Request {
	return approval.Request{
		SessionID: "s1", TurnID: "t1", CallID: "c1", Tool: "shell",
		Args: json.RawMessage(`{"command":"rm -r build"}`), Command: "rm -r build",
		Rating: sessioncore.Rating{Risk: sessioncore.RiskHigh, Reason: "it deletes files"},
	}
}

func decide(t *testing.T, g *approval.Gate, req approval.Request) approval.Result {
	t.Helper()
	result, err := g.Decide(t.Context(), req)
	assert.NoError(t, err)
	assert.Equal(t, result.Allowed(), result.Denial == nil)
	return result
}

func says(approve bool) approval.ConfirmerFunc {
	return func(context.Context, approval.Prompt) (bool, error) { return approve, nil }
}

func judges(allow bool) approval.ReviewerFunc {
	return func(context.Context, approval.Prompt) (approval.Verdict, error) {
		return approval.Verdict{Allow: allow, Reason: "so I judge"}, nil
	}
}

var (
	strict     = approval.Setting{Policy: approval.PolicyStrict, Posture: approval.PostureAsk}
	trusted    = approval.Setting{Policy: approval.PolicyTrusted, Posture: approval.PostureAsk}
	autoReview = approval.Setting{Policy: approval.PolicyStrict, Posture: approval.PostureAutoReview}
	autopilot  = approval.Setting{Policy: approval.PolicyAutopilot, Posture: approval.PostureFullAccess}
)
