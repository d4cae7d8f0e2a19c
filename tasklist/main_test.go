package tasklist_test

import (
	"fmt"
	"os"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/sessioncore/sessioncore/adapters"
	"github.com/sessioncore/sessioncore/adapters/postgres"
	"github.com/sessioncore/sessioncore/internal/pgtest"
	"github.com/sessioncore/sessioncore/store"
	"github.com/sessioncore/sessioncore/tasklist"
)

func TestMain(m *testing.M) {
	if role := os.Getenv(roleVariable); role != "" {
		if err := child(role, os.Args[1], os.Args[2]); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		return
	}
	goleak.VerifyTestMain(m)
}

// An opener gives another handle on one and the same list.
type opener func(tasklist.Options) *tasklist.List

func plain(*testing.T) opener {
	var l *tasklist.List
	return func(opts tasklist.Options) *tasklist.List {
		if l == nil {
			l = tasklist.New(opts)
		}
		return l
	}
}

func onStore(connect func() store.Store) opener {
	return func(opts tasklist.Options) *tasklist.List {
		opts.Store = connect()
		return tasklist.New(opts)
	}
}

func memory(*testing.T) opener {
	s := store.NewMemory()
	return onStore(func() store.Store { return s })
}

func openFiles(t *testing.T, home string) store.Store {
	s, err := adapters.OpenFiles(t.Context(), home, adapters.FilesOptions{})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, s.Close()) })
	return s
}

func files(t *testing.T) opener {
	home := t.TempDir()
	return onStore(func() store.Store { return openFiles(t, home) })
}

func database(t *testing.T) opener {
	url := pgtest.URL(t)
	return onStore(func() store.Store {
		s, err := postgres.Open(t.Context(), url, postgres.Options{})
		require.NoError(t, err)
		t.Cleanup(func() { require.NoError(t, s.Close()) })
		return s
	})
}

func inProcess(t *testing.T, test func(*testing.T, opener)) {
	t.Run("plain", func(t *testing.T) { test(t, plain(t)) })
	t.Run("memory", func(t *testing.T) { test(t, memory(t)) })
}

func everywhere(t *testing.T, test func(*testing.T, opener)) {
	inProcess(t, test)
	t.Run("files", func(t *testing.T) { test(t, files(t)) })
	t.Run("postgres", func(t *testing.T) { test(t, database(t)) })
}

type clock struct{ elapsed atomic.Int64 }

func (c *clock) now() time.Time          { return time.Unix(1_800_000_000, c.elapsed.Load()) }
func (c *clock) advance(d time.Duration) { c.elapsed.Add(int64(d)) }

func add(t testing.TB, l *tasklist.List, d tasklist.Draft) tasklist.Task {
	t.Helper()
	if d.Title == "" {
		d.Title = "task"
	}
	task, err := l.Add(t.Context(), d)
	require.NoError(t, err)
	return task
}

func claim(t *testing.T, l *tasklist.List, id, agent string) tasklist.Claim {
	t.Helper()
	c, err := l.Claim(t.Context(), id, agent)
	require.NoError(t, err)
	return c
}

func all(t *testing.T, l *tasklist.List) []tasklist.Task {
	t.Helper()
	tasks, err := l.List(t.Context(), tasklist.Filter{})
	require.NoError(t, err)
	return tasks
}

func failure[T any](_ T, err error) error { return err }
