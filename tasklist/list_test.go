package tasklist_test

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/tasklist"
)

func TestATasksLifeReadsTheSameThroughEveryHandle(t *testing.T) {
	everywhere(t, func(t *testing.T, open opener) {
		ctx, l := t.Context(), open(tasklist.Options{})
		task := add(t, l, tasklist.Draft{Title: "写测试\n<b>", CreatedBy: "lead", Metadata: map[string]any{"big": uint64(1<<63 + 1)}})
		require.Regexp(t, `^task_[0-9a-f]{12}$`, task.ID)
		_, err := l.Update(ctx, task.ID, 1, tasklist.Patch{Description: new("all"), Priority: tasklist.PriorityHigh, Actor: "lead"})
		require.NoError(t, err)
		done, err := open(tasklist.Options{}).Complete(ctx, claim(t, l, task.ID, "ann"), "fine")
		require.NoError(t, err)

		require.Equal(t, []tasklist.Task{done}, all(t, l))
		require.Equal(t, []tasklist.Task{done}, all(t, open(tasklist.Options{})))
		require.Equal(t, map[string]any{"big": json.Number("9223372036854775809"), "completionNote": "fine"}, done.Metadata)
		require.EqualValues(t, 4, done.Rev)
		var history []string
		for _, h := range done.History {
			history = append(history, h.Actor+" "+string(h.Action)+" "+strings.Join(h.Changes, ","))
		}
		require.Equal(t, []string{"lead created ", "lead updated description,priority", "ann updated status,assignee", "ann updated status,metadata"}, history)

		require.NoError(t, l.Remove(ctx, task.ID))
		require.ErrorIs(t, failure(open(tasklist.Options{}).Get(ctx, task.ID)), sessioncore.ErrNotFound)
	})
}

func TestEachRefusalHasItsOwnErrorAndChangesNothing(t *testing.T) {
	everywhere(t, func(t *testing.T, open opener) {
		ctx, l := t.Context(), open(tasklist.Options{})
		a := add(t, l, tasklist.Draft{}).ID
		b := add(t, l, tasklist.Draft{DependsOn: []string{a}}).ID
		c := add(t, l, tasklist.Draft{DependsOn: []string{b}}).ID
		reserved := add(t, l, tasklist.Draft{Assignee: "ann"}).ID
		held := claim(t, l, add(t, l, tasklist.Draft{}).ID, "ann")
		final, err := l.Update(ctx, add(t, l, tasklist.Draft{}).ID, 1, tasklist.Patch{Status: tasklist.StatusCancelled})
		require.NoError(t, err)
		blocked, err := l.Update(ctx, add(t, l, tasklist.Draft{}).ID, 1, tasklist.Patch{Status: tasklist.StatusBlocked})
		require.NoError(t, err)
		before := all(t, l)
		update := func(id string, rev int64, p tasklist.Patch) error { return failure(l.Update(ctx, id, rev, p)) }

		var conflict *tasklist.ConflictError
		require.ErrorAs(t, update(a, 7, tasklist.Patch{}), &conflict)
		require.Equal(t, tasklist.ConflictError{TaskID: a, Expected: 7, Actual: 1}, *conflict)
		for i, c := range []struct{ got, want error }{
			{conflict, sessioncore.ErrConflict},
			{update(a, 1, tasklist.Patch{DependsOn: &[]string{c}}), tasklist.ErrCycle},
			{update(a, 1, tasklist.Patch{DependsOn: &[]string{a}}), tasklist.ErrCycle},
			{update(a, 1, tasklist.Patch{DependsOn: &[]string{"nope"}}), sessioncore.ErrNotFound},
			{update(final.ID, 2, tasklist.Patch{Status: tasklist.StatusPending, Force: true}), tasklist.ErrFinal},
			{update(b, 1, tasklist.Patch{Status: tasklist.StatusCompleted}), tasklist.ErrNotReady},
			{update(held.Task.ID, 2, tasklist.Patch{DependsOn: &[]string{a}, Token: held.Token}), tasklist.ErrNotReady},
			{update(held.Task.ID, 2, tasklist.Patch{Title: new("mine"), Actor: "ann"}), tasklist.ErrTaken},
			{update(reserved, 1, tasklist.Patch{Assignee: new("bob")}), tasklist.ErrTaken},
			{update(a, 1, tasklist.Patch{Status: tasklist.StatusInProgress}), sessioncore.ErrInvalid},
			{update(a, 1, tasklist.Patch{Status: "done"}), sessioncore.ErrInvalid},
			{update(a, 1, tasklist.Patch{Title: new(" ")}), sessioncore.ErrInvalid},
			{failure(l.Claim(ctx, b, "bob")), tasklist.ErrNotReady},
			{failure(l.Claim(ctx, blocked.ID, "bob")), tasklist.ErrNotReady},
			{failure(l.Claim(ctx, reserved, "bob")), tasklist.ErrTaken},
			{failure(l.Claim(ctx, held.Task.ID, "ann")), tasklist.ErrTaken},
			{failure(l.Claim(ctx, final.ID, "bob")), tasklist.ErrFinal},
			{failure(l.Claim(ctx, a, "")), sessioncore.ErrInvalid},
			{failure(l.Complete(ctx, tasklist.Claim{Task: before[0]}, "")), tasklist.ErrClaimLost},
			{failure(l.ClaimOf(ctx, held.Task.ID, "bob")), tasklist.ErrClaimLost},
			{failure(l.Add(ctx, tasklist.Draft{})), sessioncore.ErrInvalid},
			{failure(l.Add(ctx, tasklist.Draft{Title: "x", Priority: "asap"})), sessioncore.ErrInvalid},
			{failure(l.Add(ctx, tasklist.Draft{Title: "x", Metadata: map[string]any{"f": func() {}}})), sessioncore.ErrInvalid},
			{failure(l.Add(ctx, tasklist.Draft{Title: "x", DependsOn: []string{"nope"}})), sessioncore.ErrNotFound},
			{l.Remove(ctx, a), sessioncore.ErrState},
			{l.Remove(ctx, held.Task.ID), tasklist.ErrTaken},
			{l.Restore(ctx, tasklist.Snapshot{}), sessioncore.ErrState},
		} {
			require.ErrorIs(t, c.got, c.want, "case %d", i)
		}
		require.Equal(t, before, all(t, l))
		require.Equal(t, before, all(t, open(tasklist.Options{})))
	})
}

func TestFiltersAndCounts(t *testing.T) {
	l := tasklist.New(tasklist.Options{})
	a := add(t, l, tasklist.Draft{Title: "a", Priority: tasklist.PriorityHigh})
	add(t, l, tasklist.Draft{Title: "b", DependsOn: []string{a.ID}})
	add(t, l, tasklist.Draft{Title: "c", Assignee: "ann"})
	claim(t, l, a.ID, "ann")
	for filter, want := range map[tasklist.Filter]string{
		{}: "abc", {Status: tasklist.StatusPending}: "bc", {Assignee: "ann"}: "ac", {Priority: tasklist.PriorityHigh}: "a", {Ready: true}: "c",
	} {
		tasks, err := l.List(t.Context(), filter)
		require.NoError(t, err)
		got := ""
		for _, task := range tasks {
			got += task.Title
		}
		require.Equal(t, want, got)
	}
	counts, err := l.Counts(t.Context())
	require.NoError(t, err)
	require.Equal(t, tasklist.Counts{Total: 3, ByStatus: map[tasklist.Status]int{tasklist.StatusPending: 2, tasklist.StatusInProgress: 1}}, counts)
}

func TestCallersHoldOnlyCopies(t *testing.T) {
	l := tasklist.New(tasklist.Options{})
	inner, dependsOn := []any{"kept"}, []string{add(t, l, tasklist.Draft{}).ID}
	task := add(t, l, tasklist.Draft{Metadata: map[string]any{"list": inner}, DependsOn: dependsOn})
	held := claim(t, l, dependsOn[0], "ann")
	inner[0], dependsOn[0], task.DependsOn[0], held.Task.History[1].Changes[0] = "changed", "changed", "changed", "changed"
	task.Metadata["list"].([]any)[0] = "changed"
	data, err := json.Marshal(all(t, l))
	require.NoError(t, err)
	require.NotContains(t, string(data), "changed")
}

func TestLimits(t *testing.T) {
	ctx, l := t.Context(), tasklist.New(tasklist.Options{})
	add(t, l, tasklist.Draft{Title: "x", Description: strings.Repeat("y", tasklist.MaxTextSize-1)})
	require.ErrorIs(t, failure(l.Add(ctx, tasklist.Draft{Title: "xx", Description: strings.Repeat("y", tasklist.MaxTextSize-1)})), sessioncore.ErrLimit)

	held := claim(t, l, add(t, l, tasklist.Draft{}).ID, "ann")
	note := strings.Repeat("y", tasklist.MaxTextSize-len(`{"completionNote":""}`))
	require.ErrorIs(t, failure(l.Complete(ctx, held, note+"y")), sessioncore.ErrLimit)
	require.NoError(t, failure(l.Complete(ctx, held, note)))

	var ids []string
	for i := range tasklist.MaxDependencies + 1 {
		ids = append(ids, add(t, l, tasklist.Draft{Title: strconv.Itoa(i)}).ID)
	}
	add(t, l, tasklist.Draft{DependsOn: ids[1:]})
	require.ErrorIs(t, failure(l.Add(ctx, tasklist.Draft{Title: "x", DependsOn: ids})), sessioncore.ErrLimit)
}

// BenchmarkAddClaimComplete fills lists to a size, so that the cost of a task
// does not depend on how long the benchmark runs.
func BenchmarkAddClaimComplete(b *testing.B) {
	for _, size := range []int{1000, 10_000, 100_000} {
		b.Run("tasks="+strconv.Itoa(size), func(b *testing.B) {
			var l *tasklist.List
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				if i%size == 0 {
					l = tasklist.New(tasklist.Options{})
				}
				cycle(b, l)
			}
		})
	}
}

func BenchmarkAddClaimCompleteBesideABacklog(b *testing.B) {
	l := tasklist.New(tasklist.Options{})
	for range 100_000 {
		add(b, l, tasklist.Draft{Priority: tasklist.PriorityLow})
	}
	for b.Loop() {
		cycle(b, l)
	}
}

func cycle(b *testing.B, l *tasklist.List) {
	ctx := context.Background()
	_, errAdd := l.Add(ctx, tasklist.Draft{Title: "task"})
	c, errClaim := l.ClaimNext(ctx, "ann")
	_, errComplete := l.Complete(ctx, c, "")
	if err := errors.Join(errAdd, errClaim, errComplete); err != nil {
		b.Fatal(err)
	}
}
