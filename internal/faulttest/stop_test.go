//go:build unix

package faulttest_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/internal/pgtest"
	"github.com/sessioncore/sessioncore/transcript"
)

func TestOnFilesAStoppedOwnerKeepsItsSession(t *testing.T) {
	t.Parallel()
	w := onFiles(t)
	owner, rival := w.start(endlessLease), w.start(endlessLease)
	turn := owner.sendAndHang("s")
	owner.stop()
	require.ErrorContains(t, rival.send("s", "mine")(), sessioncore.ErrBusy.Error())
	require.NoError(t, rival.send("another", toolWork)())

	owner.resume()
	owner.must(command{Op: opRelease})
	require.NoError(t, turn())
	require.NoError(t, rival.send("s", "mine")())
	w.audit()
}

func TestAStoppedOwnerIsReplacedWhenItsLeaseRunsOut(t *testing.T) {
	t.Parallel()
	w := onPostgres(t)
	owner, rival := w.start(shortLease), w.start(endlessLease)
	turn := owner.sendAndHang("s")
	owner.stop()
	await(t, "the takeover", func() bool {
		err := rival.send("s", "mine")()
		require.True(t, err == nil || mentions(err, sessioncore.ErrBusy), err)
		return err == nil
	})
	require.Equal(t, transcript.Interrupted, w.requireRefused(owner, turn, func() { owner.must(command{Op: opRelease}) }))
}

// With an endless lease the owner has no way of knowing: only the database can
// refuse it.
func TestAnOwnerStoppedInATransactionCannotWriteAfterItsSuccessor(t *testing.T) {
	t.Parallel()
	// stall has the owner store its tool's result, and stops it while that write
	// waits for the rows of a table.
	stall := func(t *testing.T, table string) (w *world, owner *process, turn func() error, unblock func()) {
		w = onPostgres(t)
		owner = w.start(endlessLease)
		turn = owner.sendAndHang("s")
		unblock = w.holding("SELECT FROM " + table + " FOR UPDATE")
		owner.must(command{Op: opRelease})
		w.awaitBlocked(owner)
		owner.stop()
		w.expireLeases()
		return w, owner, turn, unblock
	}
	t.Run("before the lease is checked", func(t *testing.T) {
		w, owner, turn, unblock := stall(t, "receipts")
		require.NoError(t, w.start(endlessLease).send("s", "mine")())
		require.Equal(t, transcript.Interrupted, w.requireRefused(owner, turn, unblock))
	})
	t.Run("after the lease is checked", func(t *testing.T) {
		w, owner, turn, unblock := stall(t, "logs")
		rival := w.start(endlessLease)
		takeover := rival.send("s", "mine")
		w.awaitBlocked(rival)
		unblock()
		require.NoError(t, takeover())
		require.Contains(t, w.requireRefused(owner, turn, func() {}), "did ", "the write under way lands before the takeover")
	})
}

func TestAHostStoppedWhileItOpensTheDatabaseDoesNotShutOthersOut(t *testing.T) {
	t.Parallel()
	w := onPostgres(t)
	unblock := w.holding(`SELECT pg_advisory_xact_lock(hashtextextended('sessioncore ' || current_setting('search_path'), 0))`)
	first := w.start(shortLease)
	w.awaitBlocked(first)
	first.stop()
	unblock()
	require.NoError(t, w.start(endlessLease).send("s", toolWork)())
	w.audit()
}

// holding keeps the locks that a statement takes, until unblock.
func (w *world) holding(sql string) (unblock func()) {
	w.t.Helper()
	tx, err := pgtest.Connect(w.t, w.location).Begin(w.t.Context())
	require.NoError(w.t, err)
	_, err = tx.Exec(w.t.Context(), sql)
	require.NoError(w.t, err)
	return func() { require.NoError(w.t, tx.Rollback(w.t.Context())) }
}

func (w *world) awaitBlocked(p *process) {
	w.t.Helper()
	await(w.t, "a statement that waits for a lock", func() bool {
		return w.exists(`SELECT FROM pg_stat_activity WHERE application_name = $1 AND wait_event_type = 'Lock'`, p.name)
	})
}

// requireRefused continues an owner that has been replaced, and checks that its
// turn fails and changes nothing. It returns the stored result of its call.
func (w *world) requireRefused(owner *process, turn func() error, unblock func()) (result string) {
	w.t.Helper()
	a, st, leave := w.join()
	defer leave()
	ctx := w.t.Context()
	state := func() ([]transcript.Event, []byte) {
		events, _, err := a.Transcripts().Events(ctx, "s")
		require.NoError(w.t, err)
		record, err := st.Get(ctx, "sessions", "s")
		require.NoError(w.t, err)
		return events, record.Value
	}
	events, record := state()
	owner.resume()
	unblock()
	require.ErrorContains(w.t, turn(), sessioncore.ErrLeaseLost.Error())
	eventsAfter, recordAfter := state()
	require.Equal(w.t, events, eventsAfter)
	require.Equal(w.t, record, recordAfter)

	await(w.t, "the old owner to take a turn again", func() bool { return owner.send("s", toolWork)() == nil })
	w.bury(owner)
	w.audit()
	for _, e := range events {
		if r, ok := e.ToolResult(); ok {
			result = r.Content
		}
	}
	return result
}
