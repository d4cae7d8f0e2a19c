package tasklist_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/store"
	"github.com/sessioncore/sessioncore/tasklist"
)

func TestClaimNextGoesByPriorityAgeAndDependencies(t *testing.T) {
	inProcess(t, func(t *testing.T, open opener) {
		l := open(tasklist.Options{})
		low := add(t, l, tasklist.Draft{Title: "e", Priority: tasklist.PriorityLow})
		add(t, l, tasklist.Draft{Title: "b"})
		add(t, l, tasklist.Draft{Title: "c", Assignee: "ann"})
		add(t, l, tasklist.Draft{Title: "d"})
		add(t, l, tasklist.Draft{Title: "f", Priority: tasklist.PriorityUrgent, DependsOn: []string{low.ID, low.ID}})
		add(t, l, tasklist.Draft{Title: "bob's", Priority: tasklist.PriorityUrgent, Assignee: "bob"})
		cancelled, raised := add(t, l, tasklist.Draft{}), add(t, l, tasklist.Draft{Title: "a"})
		add(t, l, tasklist.Draft{Title: "never", DependsOn: []string{cancelled.ID}})
		require.NoError(t, failure(l.Update(t.Context(), cancelled.ID, 1, tasklist.Patch{Status: tasklist.StatusCancelled})))
		require.NoError(t, failure(l.Update(t.Context(), raised.ID, 1, tasklist.Patch{Priority: tasklist.PriorityHigh})))

		order := ""
		for {
			c, err := open(tasklist.Options{}).ClaimNext(t.Context(), "ann")
			if errors.Is(err, tasklist.ErrNoneReady) {
				break
			}
			require.NoError(t, failure(l.Complete(t.Context(), c, "")))
			order += c.Task.Title
		}
		require.Equal(t, "abcdef", order)
	})
}

func TestAnExpiredClaimCannotActOverItsSuccessor(t *testing.T) {
	everywhere(t, func(t *testing.T, open opener) {
		var slow, right clock
		ctx := t.Context()
		l := open(tasklist.Options{Now: right.now, ClaimTTL: time.Minute})
		lagging := open(tasklist.Options{Now: slow.now, ClaimTTL: time.Minute})
		id := add(t, l, tasklist.Draft{}).ID
		old := claim(t, lagging, id, "ann")

		right.advance(59 * time.Second)
		renewed, err := l.Renew(ctx, old)
		require.NoError(t, err)
		require.Equal(t, old.Task.Rev, renewed.Task.Rev)
		right.advance(59 * time.Second)
		require.ErrorIs(t, failure(l.Claim(ctx, id, "bob")), tasklist.ErrTaken)
		right.advance(time.Second)
		successor := claim(t, l, id, "ann") // the name does not help the old claim
		require.Equal(t, tasklist.ActionExpired, successor.Task.History[2].Action)

		for _, err := range []error{
			failure(lagging.Complete(ctx, old, "stale")),
			failure(lagging.Renew(ctx, old)),
			failure(lagging.Release(ctx, old)),
			failure(lagging.Update(ctx, id, successor.Task.Rev, tasklist.Patch{Status: tasklist.StatusCompleted, Token: old.Token, Force: true})),
		} {
			require.ErrorIs(t, err, tasklist.ErrClaimLost)
		}
		require.NoError(t, failure(l.Complete(ctx, successor, "")))
		require.ErrorIs(t, failure(l.Complete(ctx, successor, "")), tasklist.ErrFinal)
	})
}

func TestEditsKeepAClaimUnlessTheyMoveTheTask(t *testing.T) {
	ctx, l := t.Context(), tasklist.New(tasklist.Options{})
	id := add(t, l, tasklist.Draft{}).ID
	held := claim(t, l, id, "ann")
	require.NoError(t, failure(l.Update(ctx, id, 2, tasklist.Patch{Metadata: map[string]any{"half": true}, Token: held.Token})))
	require.NoError(t, failure(l.Update(ctx, id, 3, tasklist.Patch{Title: new("better"), Force: true})))
	require.NoError(t, failure(l.Renew(ctx, held)))

	moved, err := l.Update(ctx, id, 4, tasklist.Patch{Assignee: new("bob"), Force: true})
	require.NoError(t, err)
	require.Equal(t, tasklist.StatusPending, moved.Status)
	require.ErrorIs(t, failure(l.Complete(ctx, held, "")), tasklist.ErrClaimLost)
	require.ErrorIs(t, failure(l.ClaimNext(ctx, "ann")), tasklist.ErrNoneReady)
	require.NoError(t, failure(l.Release(ctx, claim(t, l, id, "bob"))))
	claim(t, l, id, "ann")
}

func TestAReplacedOwnerCannotClaim(t *testing.T) {
	s := store.NewMemory()
	l := tasklist.New(tasklist.Options{Store: s})
	task := add(t, l, tasklist.Draft{})
	lease, err := s.Acquire(t.Context(), "owner")
	require.NoError(t, err)
	require.NoError(t, lease.Release(t.Context()))
	require.ErrorIs(t, failure(l.ClaimNext(store.WithLease(t.Context(), lease), "ann")), sessioncore.ErrLeaseLost)
	require.Equal(t, []tasklist.Task{task}, all(t, l))
}

func timed(t *testing.T, test func(*testing.T, opener)) {
	inProcess(t, func(t *testing.T, open opener) { synctest.Test(t, func(t *testing.T) { test(t, open) }) })
}

func TestWaitNextWakesForNewWorkAndForExpiry(t *testing.T) {
	timed(t, func(t *testing.T, open opener) {
		opts := tasklist.Options{ClaimTTL: time.Minute, PollInterval: time.Hour}
		l, other, start := open(opts), open(opts), time.Now()
		time.AfterFunc(time.Second, func() { add(t, other, tasklist.Draft{}) })
		require.NoError(t, failure(l.WaitNext(t.Context(), "ann")))
		require.Equal(t, time.Second, time.Since(start))
		require.NoError(t, failure(other.WaitNext(t.Context(), "bob")))
		require.Equal(t, time.Second+time.Minute, time.Since(start))

		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		require.ErrorIs(t, failure(l.WaitNext(ctx, "ann")), context.DeadlineExceeded)
	})
}

func TestWorkRenewsItsClaimAndTakesOverFromTheDead(t *testing.T) {
	timed(t, func(t *testing.T, open opener) {
		l := open(tasklist.Options{ClaimTTL: time.Minute, PollInterval: time.Hour})
		claim(t, l, add(t, l, tasklist.Draft{}).ID, "dead")
		require.NoError(t, l.Work(t.Context(), "ann", func(context.Context, tasklist.Task) (string, error) {
			time.Sleep(time.Hour)
			return "slow", nil
		}))
		done := all(t, l)[0]
		require.Equal(t, "slow", done.Note())
		require.Len(t, done.History, 5) // created, claimed, expired, claimed, completed
	})
}

func TestWorkStopsOnALostClaimAndReleasesOnFailure(t *testing.T) {
	timed(t, func(t *testing.T, open opener) {
		l := open(tasklist.Options{PollInterval: time.Hour})
		add(t, l, tasklist.Draft{Title: "revoked"})
		add(t, l, tasklist.Draft{Title: "broken"})
		err := l.Work(t.Context(), "ann", func(ctx context.Context, task tasklist.Task) (string, error) {
			if task.Title == "broken" {
				panic("boom")
			}
			require.NoError(t, failure(l.Update(ctx, task.ID, task.Rev, tasklist.Patch{Status: tasklist.StatusCancelled, Force: true})))
			<-ctx.Done()
			require.ErrorIs(t, context.Cause(ctx), tasklist.ErrClaimLost)
			return "too late", nil
		})
		require.ErrorContains(t, err, "boom")
		tasks := all(t, l)
		require.Empty(t, tasks[0].Note())
		require.Equal(t, tasklist.StatusPending, tasks[1].Status)
	})
}

func TestSubscribersSeeEveryHandlesChangesInOrder(t *testing.T) {
	everywhere(t, func(t *testing.T, open opener) {
		l, other := open(tasklist.Options{}), open(tasklist.Options{})
		add(t, other, tasklist.Draft{Title: "earlier"})
		events := l.Subscribe(t.Context())
		id := add(t, other, tasklist.Draft{}).ID
		held := claim(t, l, id, "ann")
		var got []string
		for ev, err := range events {
			require.NoError(t, err)
			require.Equal(t, id, ev.Task.ID)
			got = append(got, string(ev.Type)+" "+string(ev.Task.Status))
			if len(got) == 2 {
				require.NoError(t, failure(other.Renew(t.Context(), held)))
				require.NoError(t, failure(other.Complete(t.Context(), held, "")))
				require.NoError(t, other.Remove(t.Context(), id))
			}
			if ev.Type == tasklist.EventRemoved {
				break
			}
		}
		require.Equal(t, []string{"added pending", "updated in_progress", "updated completed", "completed completed", "removed completed"}, got)
	})
}

func TestASubscriptionEndsWithItsStore(t *testing.T) {
	s := store.NewMemory()
	events := tasklist.New(tasklist.Options{Store: s}).Subscribe(t.Context())
	require.NoError(t, s.Close())
	var last error
	for _, last = range events {
		require.Error(t, last)
	}
	require.ErrorIs(t, last, sessioncore.ErrClosed)
}
