package session_test

import (
	"context"
	"fmt"
	"math"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/approval"
	"github.com/sessioncore/sessioncore/session"
	"github.com/sessioncore/sessioncore/store"
)

func TestEachLimitStopsTheFamilyUntilItIsRaised(t *testing.T) {
	eachBackend(t, func(t *testing.T, r rig) {
		ctx := t.Context()
		r.create("parent", "")
		r.create("child", "parent")
		work := r.begin("parent")
		r.advance(time.Minute)
		require.NoError(t, r.Spend(ctx, "child", "priced", session.Tokens{Input: 1e6, Output: 1e6, CacheRead: 1e6, CacheWrite: 1e6}))
		require.NoError(t, r.Spend(ctx, "child", "unpriced", session.Tokens{Output: 7}))
		assert.Equal(t, session.Spent{Tokens: 4_000_007, CostUSD: 15, UnpricedTokens: 7}, r.get("parent").Spent)

		for _, reached := range []session.Budget{{Tokens: 4_000_007}, {CostUSD: 15}, {Runtime: time.Minute}} {
			r.update("parent", func(s *session.Session) { s.Budget = reached })
			_, err := r.CheckBudget(ctx, "child")
			require.ErrorIs(t, err, sessioncore.ErrBudget)
			assert.ErrorContains(t, err, "session parent")
		}
		r.update("parent", func(s *session.Session) {
			s.Budget = session.Budget{Tokens: 4_000_008, CostUSD: 15.01, Runtime: 3 * time.Minute}
		})
		r.update("child", func(s *session.Session) { s.Budget.Runtime = time.Hour })
		left, err := r.CheckBudget(ctx, "child")
		require.NoError(t, err)
		assert.Equal(t, 2*time.Minute, left)
		require.NoError(t, work.End())
	})
}

func TestConcurrentChildrenLoseNoCount(t *testing.T) {
	eachBackend(t, func(t *testing.T, r rig) {
		r.create("root", "")
		r.create("parent", "root")
		var children sync.WaitGroup
		for i := range 4 {
			id := r.create(fmt.Sprint("child", i), "parent").ID
			children.Go(func() {
				for range 10 {
					assert.NoError(t, r.Spend(t.Context(), id, "priced", session.Tokens{Input: 1}))
				}
			})
		}
		r.must(r.Park(t.Context(), "root"))
		require.NoError(t, r.begin("parent").End())
		children.Wait()
		assert.EqualValues(t, 10, r.get("child0").Spent.Tokens)
		assert.EqualValues(t, 40, r.get("parent").Spent.Tokens)
		assert.EqualValues(t, 40, r.get("root").Spent.Tokens)
	})
}

func TestSpendingCannotBeUndone(t *testing.T) {
	r := newRig(t, nil)
	r.create("s1", "")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	require.ErrorIs(t, r.Spend(ctx, "s1", "", session.Tokens{Input: -1}), sessioncore.ErrInvalid)
	require.NoError(t, r.Spend(ctx, "s1", "", session.Tokens{Input: math.MaxInt64, Output: 1}))
	assert.EqualValues(t, int64(math.MaxInt64), r.get("s1").Spent.Tokens)
}

func TestChildrenAndAncestors(t *testing.T) {
	eachBackend(t, func(t *testing.T, r rig) {
		ctx := t.Context()
		r.create("root", "")
		r.create("a", "root")
		r.create("b", "root")
		r.create("leaf", "a")
		r.update("root", func(s *session.Session) { s.Policy = approval.PolicyAutopilot })
		r.update("a", func(s *session.Session) { s.Posture = approval.PostureAutoReview })
		assert.Equal(t, []string{"a", "b"}, r.ids(r.Children(ctx, "root")))
		ancestors, err := r.Ancestors(ctx, "leaf")
		require.NoError(t, err)
		assert.Equal(t, "[{a strict auto_review} {root autopilot full_access}]", fmt.Sprint(ancestors))

		require.NoError(t, r.Remove(ctx, "a"))
		assert.Equal(t, []string{"b"}, r.ids(r.Children(ctx, "root")))
		_, err = r.CloseSession(ctx, "b")
		require.NoError(t, err)
		r.create("c", "root")
		assert.Equal(t, []string{"c"}, r.ids(r.Children(ctx, "root")))
		assert.Equal(t, []string{"b", "c"}, r.ids(r.List(ctx, session.Filter{ParentID: "root"})))
		ancestors, err = r.Ancestors(ctx, "leaf")
		require.NoError(t, err)
		assert.Equal(t, "[{a strict ask}]", fmt.Sprint(ancestors))
		assert.ErrorIs(t, errOf(r.Create(ctx, session.CreateOptions{ID: "a", ParentID: "leaf", AgentID: "coder"})), sessioncore.ErrInvalid)
	})
}

func TestRemovedChildrenLeaveTheParentsRecord(t *testing.T) {
	s := store.NewMemory()
	r := newRig(t, s)
	r.create("parent", "")
	r.create("kept", "parent")
	r.create("gone", "parent")
	require.NoError(t, r.Remove(t.Context(), "gone"))
	record, err := s.Get(t.Context(), "sessions", "parent")
	require.NoError(t, err)
	require.NotContains(t, string(record.Value), "gone")
	require.Equal(t, []string{"kept"}, r.ids(r.Children(t.Context(), "parent")))
}

func TestNestingHasALimit(t *testing.T) {
	r, id := newRig(t, nil), ""
	for range session.MaxDepth + 1 {
		id = r.create("", id).ID
	}
	ancestors, err := r.Ancestors(t.Context(), id)
	require.NoError(t, err)
	assert.Len(t, ancestors, session.MaxDepth)
	assert.ErrorIs(t, errOf(r.Create(t.Context(), session.CreateOptions{ParentID: id, AgentID: "coder"})), sessioncore.ErrLimit)
}
