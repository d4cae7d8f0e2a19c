package approval_test

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/approval"
)

func TestPolicyTable(t *testing.T) {
	gate := approval.New(approval.Options{})
	for policy, allowed := range map[approval.Policy]int{"": 1, "unheard of": 1, "strict": 1, "trusted": 2, "autopilot": 5} {
		for i, risk := range []sessioncore.Risk{"low", "medium", "high", "", "unheard of"} {
			r := decide(t, gate, approval.Request{Policy: policy, Rating: sessioncore.Rating{Risk: risk}})
			want := []any{approval.DecisionDeny, approval.DecisionConfirm, approval.ViaNoConfirmer}
			if i < allowed {
				want = []any{approval.DecisionAllow, approval.DecisionAllow, approval.ViaPolicy}
			}
			assert.Equal(t, want, []any{r.Decision, r.Base, r.Via}, "%q, %q", policy, risk)
			assert.Equal(t, risk.OrHigh(), r.Risk)
		}
	}
}

func TestOnlyAClearYesAllows(t *testing.T) {
	for name, c := range map[string]struct {
		confirm approval.ConfirmerFunc
		want    approval.Via
	}{
		"yes":   {says(true), approval.ViaUserConfirm},
		"no":    {says(false), approval.ViaUserDeny},
		"error": {func(context.Context, approval.Prompt) (bool, error) { return true, io.EOF }, approval.ViaConfirmError},
		"panic": {func(context.Context, approval.Prompt) (bool, error) { panic("oops") }, approval.ViaConfirmError},
	} {
		for _, confirmer := range []approval.Confirmer{c.confirm, approval.NewInbox(approval.InboxOptions{}).With(c.confirm)} {
			r := decide(t, approval.New(approval.Options{Confirmer: confirmer}), risky())
			assert.Equal(t, c.want, r.Via, name)
			assert.Equal(t, name == "yes", r.Allowed(), name)
			assert.True(t, r.Asked)
		}
	}
}

func TestAStuckCallbackIsLeftBehind(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stuck := make(chan struct{})
		defer close(stuck)
		gate := approval.New(approval.Options{
			Confirmer: approval.ConfirmerFunc(func(context.Context, approval.Prompt) (bool, error) { <-stuck; return true, nil }),
			Reviewer: approval.ReviewerFunc(func(context.Context, approval.Prompt) (approval.Verdict, error) {
				<-stuck
				return approval.Verdict{Allow: true}, nil
			}),
		})
		start := time.Now()
		assert.Equal(t, approval.ViaTimeout, decide(t, gate, risky()).Via)
		assert.Equal(t, 120*time.Second, time.Since(start))

		req := risky()
		req.Posture = approval.PostureAutoReview
		assert.Equal(t, approval.ViaReviewError, decide(t, gate, req).Via)

		ctx, cancel := context.WithTimeoutCause(t.Context(), time.Second, sessioncore.ErrInterrupted)
		defer cancel()
		r, err := gate.Decide(ctx, risky())
		require.ErrorIs(t, err, sessioncore.ErrInterrupted)
		assert.Equal(t, approval.ViaCancelled, r.Denial.Via)
	})
}

func TestAutoReviewNeverAsksAPerson(t *testing.T) {
	for _, c := range []struct {
		rating   sessioncore.Rating
		reviewer approval.Reviewer
		want     approval.Via
	}{
		{sessioncore.Rating{Risk: "low"}, judges(false), approval.ViaPolicy},
		{sessioncore.Rating{Risk: "medium", WorkspaceEdit: true}, judges(false), approval.ViaPolicy},
		{sessioncore.Rating{Risk: "low", Publishes: true}, judges(true), approval.ViaPublishing},
		{sessioncore.Rating{Risk: "low", Forbidden: true}, judges(true), approval.ViaForbidden},
		{sessioncore.Rating{Risk: "high"}, judges(true), approval.ViaReviewAllow},
		{sessioncore.Rating{Risk: "medium"}, judges(false), approval.ViaReviewDeny},
		{sessioncore.Rating{Risk: "medium"}, nil, approval.ViaReviewError},
	} {
		gate := approval.New(approval.Options{Confirmer: says(true), Reviewer: c.reviewer})
		r := decide(t, gate, approval.Request{Posture: approval.PostureAutoReview, Rating: c.rating})
		assert.Equal(t, c.want, r.Via, "%+v", c.rating)
		assert.False(t, r.Asked)
	}
}

func TestAPlanSkipsAskingButNoRefusal(t *testing.T) {
	gate, req := approval.New(approval.Options{Confirmer: says(false)}), risky()
	req.PlanApproved = true
	r := decide(t, gate, req)
	assert.Equal(t, approval.ViaPlan, r.Via)
	assert.True(t, r.Allowed())

	req.Posture, req.Rating.Publishes = approval.PostureAutoReview, true
	assert.Equal(t, approval.ViaPublishing, decide(t, gate, req).Denial.Via)

	req.Policy, req.Rating.Forbidden = approval.PolicyAutopilot, true
	assert.Equal(t, approval.ViaForbidden, decide(t, gate, req).Denial.Via)
}

func TestAChildMayDoOnlyWhatItAndItsParentBothMay(t *testing.T) {
	settings := []approval.Setting{strict, trusted, autoReview, autopilot}
	for bits := range 1 << 5 {
		on := func(bit int) bool { return bits>>bit&1 == 1 }
		gate := approval.New(approval.Options{Confirmer: says(on(0)), Reviewer: judges(on(1))})
		for _, risk := range []sessioncore.Risk{"low", "medium", "high"} {
			allowed := func(s approval.Setting, ancestors ...approval.Ancestor) bool {
				return decide(t, gate, approval.Request{
					Policy: s.Policy, Posture: s.Posture, Ancestors: ancestors,
					Rating: sessioncore.Rating{Risk: risk, Publishes: on(2), WorkspaceEdit: on(3), Forbidden: on(4)},
				}).Allowed()
			}
			for _, child := range settings {
				for _, parent := range settings {
					got := allowed(child, approval.Ancestor{Policy: parent.Policy, Posture: parent.Posture})
					require.Equal(t, allowed(child) && allowed(parent), got, "%05b %s %v under %v", bits, risk, child, parent)
				}
			}
		}
	}
}

func TestTighteningAnAncestorBindsItsDescendants(t *testing.T) {
	gate, req := approval.New(approval.Options{Default: approval.PolicyAutopilot}), risky()
	req.Ancestors = []approval.Ancestor{{SessionID: "parent"}, {SessionID: "root"}}
	assert.True(t, decide(t, gate, req).Allowed())
	require.NoError(t, gate.Set(t.Context(), "root", trusted))
	assert.Equal(t, approval.PolicyTrusted, decide(t, gate, req).Denial.Policy)
}

func TestTheCallerHearsFirstAndEveryDecisionIsObservable(t *testing.T) {
	var asked approval.Prompt
	gate := approval.New(approval.Options{Confirmer: approval.ConfirmerFunc(func(_ context.Context, p approval.Prompt) (bool, error) {
		assert.Equal(t, asked, p)
		clear(p.Args)
		return false, nil
	})})
	ctx, cancel := context.WithCancel(t.Context())
	events := gate.Subscribe(ctx)
	req := risky()
	req.OnAsk = func(_ context.Context, p approval.Prompt) error { asked = p; return nil }
	denied := decide(t, gate, req)
	assert.Equal(t, risky().Args, req.Args, "the confirmer changed the arguments")
	req.Policy = approval.PolicyAutopilot
	allowed := decide(t, gate, req)
	cancel()

	var got []string
	for ev, err := range events {
		require.NoError(t, err)
		got = append(got, string(ev.Type)+" "+ev.Prompt.ID)
	}
	assert.Equal(t, []string{"requested " + asked.ID, "decided " + denied.ID, "denied " + denied.ID, "decided " + allowed.ID}, got)
	assert.NotEqual(t, denied.ID, allowed.ID)
}

func TestNobodyIsAskedIfTheCallerCannotRecordIt(t *testing.T) {
	inbox := approval.NewInbox(approval.InboxOptions{})
	for _, confirmer := range []approval.Confirmer{says(true), inbox.With(says(true))} {
		req := risky()
		req.OnAsk = func(context.Context, approval.Prompt) error { return errors.New("disk full") }
		r := decide(t, approval.New(approval.Options{Confirmer: confirmer}), req)
		assert.Contains(t, r.Denial.Reason, "disk full")
		assert.False(t, r.Asked)
	}
	assert.Empty(t, pending(t, inbox))
}

func TestADenialExplainsItself(t *testing.T) {
	gate, req := approval.New(approval.Options{Confirmer: says(false)}), risky()
	denial := decide(t, gate, req).Denial
	assert.Contains(t, denial.Text(), "shell was denied and did not run: the user declined it")
	assert.Contains(t, denial.Hint, "trusted")

	req.Policy = approval.PolicyTrusted
	data, err := json.Marshal(decide(t, gate, req).Denial)
	require.NoError(t, err)
	assert.JSONEq(t, `{"toolName":"shell","reason":"the user declined it","policy":"trusted","via":"user-deny","riskLevel":"high"}`, string(data))
}
