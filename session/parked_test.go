package session_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/internal/fixtures"
	"github.com/sessioncore/sessioncore/session"
	"github.com/sessioncore/sessioncore/store"
)

func mirrored(t *testing.T, s store.Store, id string) bool {
	t.Helper()
	_, err := s.Get(t.Context(), store.ParkedSessions, id)
	if err != nil {
		require.ErrorIs(t, err, sessioncore.ErrNotFound)
	}
	return err == nil
}

func TestASessionThatAnotherProgramParked(t *testing.T) {
	home, ctx := t.TempDir(), t.Context()
	path := filepath.Join(home, "parked-sessions.json")
	require.NoError(t, os.WriteFile(path, []byte(`{"js":`+sharedEntry+`,"bad":{"runtimeMs":"long"}}`), 0o600))
	files := openFiles(t, home)
	r := newRig(t, files)
	assert.Equal(t, []string{"js"}, r.ids(r.List(ctx, session.Filter{Status: session.StatusParked})))
	require.ErrorIs(t, errOf(r.Create(ctx, session.CreateOptions{ID: "js", AgentID: "coder", Idle: true})), sessioncore.ErrExists)
	require.ErrorIs(t, errOf(r.Get(ctx, "bad")), sessioncore.ErrCorrupt)

	work := r.begin("js")
	assert.False(t, mirrored(t, files, "js"))
	r.advance(10 * time.Second)
	require.NoError(t, work.End())
	r.must(r.Park(ctx, "js"))
	r.update("js", func(s *session.Session) { s.Metadata["title"], s.Budget.Tokens = "renamed", 9 })
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	for _, want := range []string{`"runtimeMs":100000`, `"future":[9007199254740993]`, `"n":9007199254740993`, `"renamed"`, `"bad"`} {
		assert.Contains(t, strings.Join(strings.Fields(string(data)), ""), want)
	}

	// The other program resumes it, works, and parks it again.
	require.NoError(t, os.WriteFile(path, []byte(`{"js":{"agentId":"coder","runtimeMs":200000,"lastActiveAt":1900000000000}}`), 0o600))
	assert.Equal(t, 200*time.Second, r.get("js").Runtime)
	assert.EqualValues(t, 9, r.get("js").Budget.Tokens)

	require.NoError(t, r.Remove(ctx, "js"))
	assert.Empty(t, r.ids(r.List(ctx, session.Filter{})))
}

func TestTheHomeThatJavaScriptWrote(t *testing.T) {
	home := fixtures.Copy(t, "home")
	s := newRig(t, openFiles(t, home)).get("sess_00c0ffee00c0ffee")
	data, err := json.Marshal(map[string]session.Session{s.ID: s})
	require.NoError(t, err)
	assert.JSONEq(t, string(fixtures.Read(t, "home/parked-sessions.json")), string(data))
}

func TestAFailedParkLeavesTheSessionLive(t *testing.T) {
	for _, failing := range []string{store.ParkedSessions, "sessions"} {
		spy := newSpy()
		r := newRig(t, spy)
		before := r.create("s1", "")
		r.advance(time.Hour)
		spy.beforeWrite = func(collection string) error {
			if collection == failing {
				return errDiskFull
			}
			return nil
		}
		parker := session.NewParker(r.Manager, session.ParkerOptions{})
		require.ErrorIs(t, errOf(parker.Scan(t.Context())), errDiskFull)
		assert.Equal(t, session.ParkerStats{Scans: 1, Errors: 1}, parker.Stats())
		assert.Equal(t, before, r.get("s1"))
		assert.False(t, mirrored(t, spy, "s1"))
	}
}

func TestACrashBetweenAnyTwoWritesLosesNothing(t *testing.T) {
	const writes = 8 // each of the four steps writes the record and the shared list
	for crashAt := range writes + 1 {
		spy, ctx, done := newSpy(), t.Context(), 0
		r := newRig(t, spy)
		r.create("s1", "")
		spy.beforeWrite = func(string) error {
			if done++; done > crashAt {
				return errDiskFull
			}
			return nil
		}
		acknowledged := session.StatusIdle
		for _, step := range []func(context.Context, string) (session.Session, error){r.Park, r.Unpark, r.Park, r.CloseSession} {
			r.advance(time.Minute)
			s, err := step(ctx, "s1")
			if err != nil {
				break
			}
			acknowledged = s.Status
		}

		next := r.peer(spy.Store)
		status := next.get("s1").Status
		if status != acknowledged {
			assert.Equal(t, []session.Status{"idle", "parked"}, []session.Status{acknowledged, status}, "only a park may be ahead")
		}
		if status == session.StatusParked {
			assert.True(t, mirrored(t, spy, "s1"), "crash at %d", crashAt)
		}
		next.must(next.CloseSession(ctx, "s1"))
		assert.False(t, mirrored(t, spy, "s1"), "crash at %d", crashAt)
	}
}

func TestTheParkerParksOnlyWhatIsIdleTooLong(t *testing.T) {
	for _, stored := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			var opts session.Options
			if stored {
				opts.Store = store.NewMemory()
			}
			r := rig{Manager: session.New(opts), t: t}
			r.create("idle", "")
			r.create("working", "")
			work := r.begin("working")
			parker := session.NewParker(r.Manager, session.ParkerOptions{})
			go parker.Run(t.Context())
			after := func(d time.Duration) []string {
				time.Sleep(d)
				synctest.Wait()
				return r.ids(r.List(t.Context(), session.Filter{Status: session.StatusParked}))
			}
			assert.Empty(t, after(9*time.Minute))
			assert.Equal(t, []string{"idle"}, after(time.Minute))
			assert.Equal(t, []string{"idle"}, after(time.Hour))
			require.NoError(t, work.End())
			assert.Equal(t, []string{"idle"}, after(9*time.Minute))
			assert.Equal(t, []string{"idle", "working"}, after(time.Minute))
			assert.Equal(t, session.ParkerStats{Scans: 80, Parks: 2}, parker.Stats())
		})
	}
}

func TestAScanReadsOnlyWhatChangedAndFindsOrphans(t *testing.T) {
	spy := newSpy()
	r := newRig(t, spy)
	for i := range 600 {
		r.must(r.CloseSession(t.Context(), r.create(fmt.Sprint("old", i), "").ID))
	}
	assert.Len(t, r.ids(r.List(t.Context(), session.Filter{})), 600)
	parker := session.NewParker(r.Manager, session.ParkerOptions{})
	require.NoError(t, errOf(parker.Scan(t.Context())))

	r.create("s1", "")
	work := r.begin("s1")
	require.NoError(t, spy.lastLease.Release(t.Context()))
	require.ErrorIs(t, work.End(), sessioncore.ErrLeaseLost)
	r.advance(time.Hour)
	spy.recordsRead = 0
	parked, err := parker.Scan(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []string{"s1"}, parked)
	assert.Equal(t, 1, spy.recordsRead)
	assert.Zero(t, r.get("s1").Runtime)
}
