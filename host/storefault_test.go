package host_test

import (
	"context"
	"errors"
	"iter"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/approval"
	"github.com/sessioncore/sessioncore/host"
	"github.com/sessioncore/sessioncore/llm"
	"github.com/sessioncore/sessioncore/planmode"
	"github.com/sessioncore/sessioncore/session"
	"github.com/sessioncore/sessioncore/store"
	"github.com/sessioncore/sessioncore/stream"
	"github.com/sessioncore/sessioncore/stream/streamtest"
	"github.com/sessioncore/sessioncore/transcript"
)

var errDisk = errors.New("the disk hiccups")

// A faultyStore asks fault before each Get, Write and Append.
type faultyStore struct {
	store.Store
	fault func(op, collection string) error
}

func (s faultyStore) Get(ctx context.Context, collection, id string) (store.Record, error) {
	if err := s.fault("get", collection); err != nil {
		return store.Record{}, err
	}
	return s.Store.Get(ctx, collection, id)
}

func (s faultyStore) Write(ctx context.Context, collection string, writes ...store.Write) ([]store.Version, error) {
	if err := s.fault("write", collection); err != nil {
		return nil, err
	}
	return s.Store.Write(ctx, collection, writes...)
}

func (s faultyStore) Append(ctx context.Context, collection, id string, at store.Position, entries ...[]byte) (store.Position, error) {
	if err := s.fault("append", collection); err != nil {
		return 0, err
	}
	return s.Store.Append(ctx, collection, id, at, entries...)
}

// eachFault runs a scenario once for every operation on its store that follows
// arm, and makes that one fail. disarm ends the chance of it.
func eachFault(t *testing.T, scenario func(st store.Store, arm, disarm func())) {
	t.Helper()
	for n, hit := int64(1), true; hit && !t.Failed(); n++ {
		var left atomic.Int64
		hit = false
		scenario(faultyStore{store.NewMemory(), func(_, _ string) error {
			if left.Add(-1) == 0 {
				return errDisk
			}
			return nil
		}}, func() { left.Store(n) }, func() { hit = left.Swap(0) <= 0 })
		if t.Failed() {
			t.Logf("operation %d failed", n)
		}
	}
}

func TestAStoreErrorAtAnyStepOfATurnOpensNoGateAndLeavesNothingRunning(t *testing.T) {
	eachFault(t, func(st store.Store, arm, disarm func()) {
		var box toolbox
		onlyYes := approval.ConfirmerFunc(func(_ context.Context, p approval.Prompt) (bool, error) { return string(p.Args) == `{"ok":1}`, nil })
		model := streamtest.New(calls(call("write", `{"ok":1}`), call("write", `{"no":1}`), call("delegate", `{"task":"x"}`)),
			call("write", `{"no":2}`), say("child"), say("done"))
		s := start(t, host.Config{Store: st, Model: model, Tools: box.tools(), Confirmer: onlyYes, Delegation: host.DelegationConfig{Tool: true}}, host.SessionOptions{})
		arm()
		_ = failure(s.Send(t.Context(), "go")) // some faults only fail a call
		disarm()

		send(t, s.With(host.TurnOptions{Model: echo()}), "again")
		assert.Empty(t, slices.DeleteFunc(box.runs(), func(run string) bool { return run == `write{"ok":1}` }))
		assert.LessOrEqual(t, len(box.runs()), 1)
		history(t, s)
		children, err := s.Host().Sessions().Children(t.Context(), s.ID())
		require.NoError(t, err)
		for _, child := range children {
			assert.NotEqual(t, session.StatusRunning, child.Status)
		}
	})
}

func TestTokensCountEvenIfTheAnswerCannotBeStored(t *testing.T) {
	var full atomic.Bool
	st := faultyStore{store.NewMemory(), func(op, _ string) error {
		if op == "append" && full.Swap(false) {
			return errDisk
		}
		return nil
	}}
	s := start(t, host.Config{Store: st, Model: streamtest.New(costing(say("hello"), 70))}, host.SessionOptions{})
	response, err := stream.Collect(s.With(host.TurnOptions{OnEvent: func(e host.Event) {
		if e.Stream.Type == stream.EventToken {
			full.Store(true)
		}
	}}).Send(t.Context(), "go"))
	require.ErrorIs(t, err, errDisk)
	assert.Equal(t, &llm.Usage{InputTokens: 70}, response.Usage)
	assert.EqualValues(t, 70, info(t, s).Spent.Tokens)
}

func TestASessionIsNeverSeenWithoutThePlanModeItWasMadeWith(t *testing.T) {
	var box toolbox
	st := store.NewMemory()
	other := open(t, host.Config{Store: st, Model: streamtest.New(call("write", "{}"), say("ok")), Tools: box.tools()})
	meddling := faultyStore{st, func(op, collection string) error {
		if op == "write" && collection == "plans" {
			if s, err := other.Session(t.Context(), "shared"); err == nil {
				send(t, s, "go")
			}
		}
		return nil
	}}
	h := open(t, host.Config{Store: meddling, Policy: approval.PolicyAutopilot})
	_, err := h.NewSession(t.Context(), host.SessionOptions{ID: "shared", Mode: approval.ModePlan})
	require.NoError(t, err)
	assert.Empty(t, box.runs())

	_, err = other.NewSession(t.Context(), host.SessionOptions{ID: "bad", Mode: approval.ModePlan, Budget: session.Budget{Tokens: -1}})
	require.ErrorIs(t, err, sessioncore.ErrInvalid)
	left, err := h.Plans().Get(t.Context(), "bad")
	require.NoError(t, err)
	assert.Equal(t, planmode.StateInactive, left.State, "a session that was not made leaves no plan")
}

func TestASessionWithADamagedRecordCanBeRemoved(t *testing.T) {
	st := store.NewMemory()
	s := start(t, host.Config{Store: st}, host.SessionOptions{})
	_, err := st.Write(t.Context(), "sessions", store.Write{ID: s.ID(), Value: []byte(`[1]`), If: store.AnyVersion})
	require.NoError(t, err)
	_, err = s.Info(t.Context())
	require.ErrorIs(t, err, sessioncore.ErrCorrupt)

	require.NoError(t, s.Host().RemoveSession(t.Context(), s.ID()))
	_, err = s.Info(t.Context())
	require.ErrorIs(t, err, sessioncore.ErrNotFound)
}

func TestAStoreErrorAtAnyStepOfAPlanRunsNoStepTwiceAndNoRejectedOne(t *testing.T) {
	a, b, rejected := call("write", `{"n":"a"}`), call("write", `{"n":"b"}`), call("write", `{"n":"rejected"}`)
	for _, carryOut := range []func(*host.Session, context.Context) iter.Seq2[stream.Event, error]{(*host.Session).ExecutePlan, (*host.Session).RunPlan} {
		eachFault(t, func(st store.Store, arm, disarm func()) {
			var box toolbox
			model := streamtest.New(calls(a, rejected, b), say("planned"), calls(a, rejected, b), say("done"))
			s := start(t, host.Config{Store: st, Model: model, Tools: box.tools(), Policy: approval.PolicyAutopilot}, host.SessionOptions{Mode: approval.ModePlan})
			send(t, s, "go")
			steps := plan(t, s).Steps
			approve(t, s, host.PlanApproval{StepIDs: []string{steps[0].ID, steps[2].ID}})
			arm()
			_ = failure(carryOut(s, t.Context())) // some faults only fail a step
			disarm()

			// Both fail if the plan is over.
			_, _ = s.Host().Plans().Resume(t.Context(), s.ID())
			_ = failure(s.ExecutePlan(t.Context()))
			assert.False(t, plan(t, s).Active())
			assert.NotContains(t, box.runs(), `write{"n":"rejected"}`)
			assert.Equal(t, len(box.runs()), len(slices.Compact(slices.Sorted(slices.Values(box.runs())))), box.runs())
			history(t, s)
		})
	}
}

func TestAChildEndsItsTurnWhenItsParentLosesTheLease(t *testing.T) {
	var parent store.Lease
	var child *host.Session
	hook := host.Hook{BeforeTool: func(ctx context.Context, use *host.ToolUse) error {
		if use.Call.Name == "delegate" {
			parent = store.LeaseFrom(ctx)
			return nil
		}
		child, _ = host.FromContext(ctx)
		return parent.Release(ctx)
	}}
	s := start(t, host.Config{
		Model: streamtest.New(call("delegate", `{"task":"x"}`), call("wait", "{}")), Tools: new(toolbox).tools(),
		Hooks: []host.Hook{hook}, Delegation: host.DelegationConfig{Tool: true},
	}, host.SessionOptions{})
	require.ErrorIs(t, failure(s.Send(t.Context(), "go")), sessioncore.ErrLeaseLost)
	assert.NotEqual(t, transcript.TurnRunning, turns(t, child)[0].Status)
	assert.Equal(t, session.StatusClosed, info(t, child).Status)
}
