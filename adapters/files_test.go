package adapters_test

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/gofrs/flock"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/adapters"
	"github.com/sessioncore/sessioncore/store"
	"github.com/sessioncore/sessioncore/store/storetest"
)

// A home is a handle on a folder, with what it has logged.
type home struct {
	*adapters.Files
	t      testing.TB
	logged bytes.Buffer
}

func openHome(t testing.TB, dir string) *home {
	t.Helper()
	h := &home{t: t}
	var err error
	h.Files, err = adapters.OpenFiles(t.Context(), dir, adapters.FilesOptions{Logger: slog.New(slog.NewTextHandler(&h.logged, nil))})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, h.Close()) })
	return h
}

func newHome(t testing.TB) *home { return openHome(t, t.TempDir()) }

func (h *home) path(name string) string { return filepath.Join(h.Home(), filepath.FromSlash(name)) }

// save writes a file in place, as another program does.
func (h *home) save(name, content string) {
	h.t.Helper()
	require.NoError(h.t, os.MkdirAll(filepath.Dir(h.path(name)), 0o700))
	require.NoError(h.t, os.WriteFile(h.path(name), []byte(content), 0o600))
}

// text returns the content of the one file that matches a pattern.
func (h *home) text(pattern string) string {
	h.t.Helper()
	paths, err := filepath.Glob(h.path(pattern))
	require.NoError(h.t, err)
	require.Len(h.t, paths, 1, pattern)
	content, err := os.ReadFile(paths[0])
	require.NoError(h.t, err)
	return string(content)
}

// put sets a record, or deletes it if value is empty.
func (h *home) put(collection, id, value string) error {
	w := store.Write{ID: id, If: store.AnyVersion}
	if value != "" {
		w.Value = []byte(value)
	}
	_, err := h.Write(h.t.Context(), collection, w)
	return err
}

func (h *home) records(collection string) (all []string) {
	h.t.Helper()
	page, err := h.List(h.t.Context(), collection, "", 0)
	require.NoError(h.t, err)
	for _, r := range page.Records {
		all = append(all, r.ID+"="+string(r.Value))
	}
	return all
}

func (h *home) add(id, line string) error {
	_, err := h.Append(h.t.Context(), store.Transcripts, id, store.AtEnd, []byte(line))
	return err
}

func TestFilesKeepTheContract(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	storetest.Run(t, func(t *testing.T) storetest.Opener {
		dir := filepath.Join(t.TempDir(), "home")
		return func() (store.Store, error) { return adapters.OpenFiles(t.Context(), dir, adapters.FilesOptions{}) }
	})
}

func TestOpeningAndReadingWriteNothing(t *testing.T) {
	h := openHome(t, filepath.Join(t.TempDir(), "home"))
	_, stop := h.Watch(store.Topic{Collection: store.Transcripts, Log: "a"})
	defer stop()
	require.Empty(t, h.records(store.Memories))
	require.Empty(t, h.records("plans"))
	_, err := h.Held(t.Context(), "a")
	require.NoError(t, err)
	_, err = h.Collections(t.Context())
	require.NoError(t, err)
	require.NoDirExists(t, h.Home())
	require.Empty(t, h.logged.String())
}

func TestFilesAndFoldersArePrivate(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no permission bits")
	}
	h := openHome(t, filepath.Join(t.TempDir(), "home"))
	require.NoError(t, h.put(store.BetaFlags, "a", "true"))
	require.NoError(t, h.put("Plans", "a", "1"))
	require.NoError(t, h.add("a", `{}`))
	_, err := h.Acquire(t.Context(), "a")
	require.NoError(t, err)
	require.NoError(t, filepath.Walk(h.Home(), func(path string, info os.FileInfo, err error) error {
		require.NoError(t, err)
		require.Contains(t, []os.FileMode{0o600, os.ModeDir | 0o700}, info.Mode(), path)
		require.NotEqual(t, ".lock", filepath.Ext(path))
		return nil
	}))
}

func TestANewerFormatIsRefused(t *testing.T) {
	h := newHome(t)
	h.save("sessioncore/format.json", `{"version":2}`)
	_, err := adapters.OpenFiles(t.Context(), h.Home(), adapters.FilesOptions{})
	require.ErrorIs(t, err, sessioncore.ErrState)
	require.ErrorContains(t, err, "format 2, from a newer release")
	require.ErrorIs(t, h.put("plans", "a", "1"), sessioncore.ErrState)
}

func TestAWatcherFollowsFoldersAsTheyAreMade(t *testing.T) {
	h := openHome(t, filepath.Join(t.TempDir(), "home"))
	woken, stop := h.Watch(store.Topic{Collection: "traces", Log: "a"})
	defer stop()
	_, err := openHome(t, h.Home()).Append(t.Context(), "traces", "a", 0, []byte(`{}`))
	require.NoError(t, err)
	select {
	case <-woken:
	case <-time.After(time.Minute):
		t.Fatal("no wake-up")
	}
}

func TestNoDescriptorStaysOpenForALog(t *testing.T) {
	before, err := os.ReadDir("/proc/self/fd")
	if err != nil {
		t.Skip("needs /proc")
	}
	h := newHome(t)
	for i := range 100 {
		require.NoError(t, h.add(fmt.Sprint(i), `{}`))
		for _, err := range h.ReadBack(t.Context(), store.Transcripts, fmt.Sprint(i)) {
			require.NoError(t, err)
			break
		}
	}
	after, err := os.ReadDir("/proc/self/fd")
	require.NoError(t, err)
	require.Less(t, len(after), len(before)+10)
}

func TestAWriteThatIsCancelledWhileItWaitsNeverLands(t *testing.T) {
	h := newHome(t)
	require.NoError(t, h.put("plans", "a", "1"))
	unlock := holdTheLock(t, h)
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	patient := make(chan error)
	go func() { patient <- h.put("plans", "patient", "1") }()
	_, err := h.Write(ctx, "plans", store.Write{ID: "hasty", Value: []byte("1")})
	require.ErrorIs(t, err, context.DeadlineExceeded)
	unlock()
	require.NoError(t, <-patient)
	require.Equal(t, []string{"a=1", "patient=1"}, h.records("plans"))
}

func holdTheLock(t *testing.T, h *home) (unlock func()) {
	t.Helper()
	paths, err := filepath.Glob(h.path("sessioncore/locks/*"))
	require.NoError(t, err)
	require.Len(t, paths, 1)
	lock := flock.New(paths[0])
	require.NoError(t, lock.Lock())
	return func() { require.NoError(t, lock.Unlock()) }
}
