package store_test

import (
	"context"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/adapters"
	"github.com/sessioncore/sessioncore/store"
)

func put(t *testing.T, s store.Store, collection, id, value string) {
	t.Helper()
	_, err := s.Write(t.Context(), collection, store.Write{ID: id, Value: []byte(value), If: store.AnyVersion})
	require.NoError(t, err)
}

func add(t *testing.T, s store.Store, id, line string) {
	t.Helper()
	_, err := s.Append(t.Context(), store.Transcripts, id, store.AtEnd, []byte(line))
	require.NoError(t, err)
}

// dump returns a store's content, a record or an entry a line.
func dump(t *testing.T, s store.Store) (lines []string) {
	t.Helper()
	all, err := s.Collections(t.Context())
	require.NoError(t, err)
	for _, collection := range all.Records {
		page, err := s.List(t.Context(), collection, "", 0)
		require.NoError(t, err)
		for _, r := range page.Records {
			lines = append(lines, fmt.Sprintf("%s/%s=%s", collection, r.ID, r.Value))
		}
	}
	logs, err := s.Logs(t.Context(), store.Transcripts)
	require.NoError(t, err)
	for _, log := range logs {
		for e, err := range s.Read(t.Context(), store.Transcripts, log.ID, 0) {
			require.NoError(t, err)
			lines = append(lines, fmt.Sprintf("%s+%s", log.ID, e.Data))
		}
	}
	return lines
}

func losses(report store.CopyReport) (all []string) {
	for _, p := range report.Problems {
		all = append(all, fmt.Sprintf("%s %s/%s", p.Loss, p.Collection, p.ID))
	}
	return all
}

func openHome(t *testing.T, content map[string]string) store.Store {
	t.Helper()
	files := fstest.MapFS{}
	for name, data := range content {
		files[name] = &fstest.MapFile{Data: []byte(data)}
	}
	home := filepath.Join(t.TempDir(), "home")
	require.NoError(t, os.CopyFS(home, files))
	s, err := adapters.OpenFiles(t.Context(), home, adapters.FilesOptions{})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, s.Close()) })
	return s
}

func TestCopyGoesOnWhereItWasStopped(t *testing.T) {
	src, dst := store.NewMemory(), store.NewMemory()
	for i := 6000; i > 0; i-- {
		put(t, src, "notes", fmt.Sprint(i), "1")
	}
	for range 3 {
		add(t, src, "long", `{"x":"`+strings.Repeat("x", 600<<10)+`"}`)
	}
	ctx, cancel := context.WithCancel(t.Context())
	first, err := store.Copy(ctx, dst, src, store.CopyOptions{Progress: func(store.CopyProgress) { cancel() }})
	require.ErrorIs(t, err, context.Canceled)

	var last store.CopyProgress
	second, err := store.Copy(t.Context(), dst, src, store.CopyOptions{Progress: func(p store.CopyProgress) { last = p }})
	require.NoError(t, err)
	require.Equal(t, store.CopyCounts{Records: 6000 - first.Records, Present: first.Records, Entries: 3, Logs: 1}, second.CopyCounts)
	require.Equal(t, second.CopyCounts, last.CopyCounts)

	add(t, src, "long", `{}`)
	put(t, src, "notes", "new", "1")
	third, err := store.Copy(t.Context(), dst, src, store.CopyOptions{})
	require.NoError(t, err)
	require.Equal(t, store.CopyCounts{Records: 1, Entries: 1, Logs: 1, Present: 6003}, third.CopyCounts)
	require.Equal(t, dump(t, src), dump(t, dst))
}

func TestCopyKeepsAndReportsWhatDiverged(t *testing.T) {
	src, dst := store.NewMemory(), store.NewMemory()
	put(t, src, "notes", "a", "1")
	put(t, dst, "notes", "a", "2")
	put(t, src, "notes", "spaced", "[ 1 ]")
	put(t, dst, "notes", "spaced", "[1]")
	put(t, src, "notes", "z", "1")
	add(t, src, "ahead", `{}`)
	add(t, dst, "ahead", `{}`)
	add(t, dst, "ahead", `{"more":1}`)
	add(t, src, "forked", `{"n":1}`)
	add(t, src, "forked", `{"n":2}`)
	add(t, dst, "forked", `{"n":9}`)

	report, err := store.Copy(t.Context(), dst, src, store.CopyOptions{})
	require.ErrorIs(t, err, sessioncore.ErrConflict)
	require.Equal(t, []string{"diverged notes/a", "diverged transcripts/forked"}, losses(report))
	require.Equal(t, []string{"notes/a=2", "notes/spaced=[1]", "notes/z=1", "ahead+{}", `ahead+{"more":1}`, `forked+{"n":9}`}, dump(t, dst))
}

func TestCopySaysWhatStaysInARealHome(t *testing.T) {
	src := openHome(t, map[string]string{
		"approval-policies.json": `{"policies":`,
		"memory-store.json":      `{"memories":[{"id":"a"},{"content":"no id"}]}`,
		"sessions/damaged.jsonl": "{\"n\":1}\nnoise\n{\"n\":2}\n{\"n\":",
		"sessions/empty.jsonl":   "",
		"sessions/notepad.jsonl": "\ufeff{\"n\":1}\r\n\r\n{\"n\":2}",
		"sessions/utf16.jsonl":   "\xff\xfe{\x00}\x00",
	})
	dst := store.NewMemory()
	for range 2 {
		report, err := store.Copy(t.Context(), dst, src, store.CopyOptions{})
		require.NoError(t, err)
		require.Equal(t, []string{
			"skipped approval-policies/", "skipped memories/", "skipped transcripts/damaged",
			"spacing transcripts/empty", "spacing transcripts/notepad", "skipped transcripts/utf16",
		}, losses(report))
		require.Equal(t, "damaged lines: 2, the first at byte 8", report.Problems[2].Detail)
		require.Equal(t, []string{`memories/a={"id":"a"}`, `damaged+{"n":1}`, `damaged+{"n":2}`, `notepad+{"n":1}`, `notepad+{"n":2}`}, dump(t, dst))
	}
}

func TestCopySkipsOnlyWhatTheDestinationCannotHold(t *testing.T) {
	src, dst := store.NewMemory(), openHome(t, nil)
	put(t, src, store.BetaFlags, "c", "true")
	put(t, src, store.BetaFlags, "b", "false")
	put(t, src, store.BetaFlags, "a", "true")
	report, err := store.Copy(t.Context(), dst, src, store.CopyOptions{})
	require.NoError(t, err)
	require.Equal(t, []string{"skipped beta-flags/b"}, losses(report))
	require.Equal(t, []string{"beta-flags/c=true", "beta-flags/a=true"}, dump(t, dst))
}

func TestCopyReportsWhatNoListingShows(t *testing.T) {
	src := openHome(t, map[string]string{
		"memory-store.json":                 "{\"memories\":[{\"id\":\"a\",\"content\":\"caf\xe9\"}]}",
		"sessioncore/records/plans.journal": "sessioncore journal 0123456789abcdef\n00000000\ta\t1\n",
		"sessions/wait...jsonl":             "{}\n",
	})
	report, err := store.Copy(t.Context(), store.NewMemory(), src, store.CopyOptions{})
	require.NoError(t, err)
	require.Equal(t, []string{"skipped memories/", "skipped plans/", "skipped transcripts/"}, losses(report))
}

// A forbidding store may not read the log "a".
type forbidding struct{ store.Store }

func (f forbidding) Read(ctx context.Context, collection, id string, from store.Position) iter.Seq2[store.Entry, error] {
	if id == "a" {
		return func(yield func(store.Entry, error) bool) { yield(store.Entry{}, os.ErrPermission) }
	}
	return f.Store.Read(ctx, collection, id, from)
}

func TestCopyGoesOnAfterALogThatItMayNotRead(t *testing.T) {
	src, dst := store.NewMemory(), store.NewMemory()
	add(t, src, "a", `{}`)
	add(t, src, "b", `{}`)
	report, err := store.Copy(t.Context(), dst, forbidding{src}, store.CopyOptions{})
	require.NoError(t, err)
	require.Equal(t, []string{"skipped transcripts/a"}, losses(report))
	require.Equal(t, []string{"b+{}"}, dump(t, dst))
}
