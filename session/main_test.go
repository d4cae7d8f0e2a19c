package session_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/sessioncore/sessioncore/adapters"
	"github.com/sessioncore/sessioncore/session"
	"github.com/sessioncore/sessioncore/store"
)

// workerHome makes the test binary a process that begins work on session "s1"
// in that home, spends a minute in, prints a line and waits for its input to end.
const workerHome = "SESSION_TEST_WORKER_HOME"

func TestMain(m *testing.M) {
	home := os.Getenv(workerHome)
	if home == "" {
		goleak.VerifyTestMain(m)
	} else if err := workUntilKilled(context.Background(), home); err != nil {
		panic(err)
	}
}

func workUntilKilled(ctx context.Context, home string) error {
	files, err := adapters.OpenFiles(ctx, home, adapters.FilesOptions{})
	if err != nil {
		return err
	}
	var c clock
	m := session.New(session.Options{Store: files, Now: c.now})
	work, err := m.Begin(ctx, "s1")
	if err != nil {
		return err
	}
	c.advance(time.Minute)
	if err := m.Spend(work.Context(), "s1", "model", session.Tokens{Input: 5}); err != nil {
		return err
	}
	fmt.Println("working")
	_, err = io.Copy(io.Discard, os.Stdin)
	return errors.Join(err, work.End())
}

var epoch = time.UnixMilli(1_800_000_000_000)

// A clock starts at epoch.
type clock struct{ elapsed atomic.Int64 }

func (c *clock) now() time.Time          { return epoch.Add(time.Duration(c.elapsed.Load())) }
func (c *clock) advance(d time.Duration) { c.elapsed.Add(int64(d)) }

// A rig is a manager with shorthands that fail the test.
type rig struct {
	*session.Manager
	*clock
	t *testing.T
}

func newRig(t *testing.T, s store.Store) rig { return rig{clock: &clock{}, t: t}.peer(s) }

// peer returns another manager on the same clock.
func (r rig) peer(s store.Store) rig {
	prices := map[string]session.Price{"priced": {Input: 2, Output: 10, CacheRead: 1}}
	r.Manager = session.New(session.Options{Store: s, Now: r.now, Prices: prices})
	r.t.Cleanup(func() { assert.NoError(r.t, r.Close()) })
	return r
}

func eachBackend(t *testing.T, test func(*testing.T, rig)) {
	t.Run("memory", func(t *testing.T) { test(t, newRig(t, nil)) })
	t.Run("files", func(t *testing.T) { test(t, newRig(t, openFiles(t, t.TempDir()))) })
}

func openFiles(t *testing.T, home string) store.Store {
	t.Helper()
	files, err := adapters.OpenFiles(t.Context(), home, adapters.FilesOptions{})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, files.Close()) })
	return files
}

func (r rig) must(s session.Session, err error) session.Session {
	r.t.Helper()
	require.NoError(r.t, err)
	return s
}

func (r rig) create(id, parent string) session.Session {
	r.t.Helper()
	return r.must(r.Create(r.t.Context(), session.CreateOptions{ID: id, ParentID: parent, AgentID: "coder", Idle: true}))
}

func (r rig) get(id string) session.Session {
	r.t.Helper()
	return r.must(r.Get(r.t.Context(), id))
}

func (r rig) begin(id string) *session.Work {
	r.t.Helper()
	work, err := r.Begin(r.t.Context(), id)
	require.NoError(r.t, err)
	return work
}

func (r rig) update(id string, change func(*session.Session)) session.Session {
	r.t.Helper()
	return r.must(r.Update(r.t.Context(), id, func(s *session.Session) error { change(s); return nil }))
}

func (r rig) ids(sessions []session.Session, err error) (ids []string) {
	r.t.Helper()
	require.NoError(r.t, err)
	for _, s := range sessions {
		ids = append(ids, s.ID)
	}
	return ids
}

func errOf[T any](_ T, err error) error { return err }

// A spyStore lets a test see leases and reads, and stop or fail writes.
type spyStore struct {
	store.Store
	beforeWrite func(collection string) error
	lastLease   store.Lease
	recordsRead int
}

func newSpy() *spyStore { return &spyStore{Store: store.NewMemory()} }

func (s *spyStore) Write(ctx context.Context, collection string, writes ...store.Write) ([]store.Version, error) {
	if s.beforeWrite != nil {
		if err := s.beforeWrite(collection); err != nil {
			return nil, err
		}
	}
	return s.Store.Write(ctx, collection, writes...)
}

func (s *spyStore) Acquire(ctx context.Context, name string) (store.Lease, error) {
	lease, err := s.Store.Acquire(ctx, name)
	if err == nil {
		s.lastLease = lease
	}
	return lease, err
}

func (s *spyStore) Changes(ctx context.Context, collection string, since store.Cursor) (store.Changes, error) {
	changes, err := s.Store.Changes(ctx, collection, since)
	s.recordsRead += len(changes.Records)
	return changes, err
}

var errDiskFull = errors.New("disk full")
