package adapters_test

import (
	"context"
	"fmt"
	"iter"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/adapters"
	"github.com/sessioncore/sessioncore/ideindex"
	"github.com/sessioncore/sessioncore/internal/fixtures"
)

// indexWith returns an index in a new home, and the path of its file.
func indexWith(t *testing.T, content string) (*adapters.IDEIndex, string) {
	home := t.TempDir()
	path := filepath.Join(home, "ide", "session-index.json")
	require.NoError(t, os.Mkdir(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return adapters.NewIDEIndex(home, adapters.IDEIndexOptions{}), path
}

func indexList(t *testing.T, x *adapters.IDEIndex) []ideindex.Record {
	records, err := x.List(t.Context())
	require.NoError(t, err)
	return records
}

func indexText(t *testing.T, path string) string {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(data)
}

func TestIDEIndexRewritesThePluginsFileByteForByte(t *testing.T) {
	original := string(fixtures.Read(t, "home/ide/session-index.json"))
	x, path := indexWith(t, original)
	require.NoError(t, x.Upsert(t.Context(), ideindex.Record{ID: "new"}))
	require.Len(t, indexList(t, x), 3)
	require.NoError(t, x.Remove(t.Context(), "new"))
	require.Equal(t, original, indexText(t, path))
}

func TestIDEIndexReadsUTF16AndKeepsUnknownMembers(t *testing.T) {
	saved, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("{\"theme\":1,\r\n\"sessions\":[{\"id\":\"a\",\"title\":\"猫\",\"pinned\":true}]}")
	require.NoError(t, err)
	x, path := indexWith(t, saved)
	require.NoError(t, x.Upsert(t.Context(), ideindex.Record{ID: "a"}))
	require.Equal(t, "猫", indexList(t, x)[0].Title)
	require.NoError(t, x.Rename(t.Context(), "a", "Cat"))
	for _, member := range []string{`"theme": 1`, `"pinned": true`, `"title": "Cat"`} {
		require.Contains(t, indexText(t, path), member)
	}
}

func TestIDEIndexSetsADamagedFileAside(t *testing.T) {
	const damaged = `{"sessions":[{"id":"a"`
	x, path := indexWith(t, damaged)
	records, err := x.List(t.Context())
	require.ErrorIs(t, err, sessioncore.ErrCorrupt)
	require.Empty(t, records)

	require.NoError(t, x.Upsert(t.Context(), ideindex.Record{ID: "b"}))
	require.Len(t, indexList(t, x), 1)
	aside, _ := filepath.Glob(path + ".corrupt-*")
	require.Len(t, aside, 1)
	require.Equal(t, damaged, indexText(t, aside[0]))
}

func TestIDEIndexKeepsEntriesWithoutAnID(t *testing.T) {
	x, path := indexWith(t, `{"sessions":[{"title":"typed by hand"},{"id":"a"}]}`)
	require.NoError(t, x.Rename(t.Context(), "a", "New"))
	require.Len(t, indexList(t, x), 1)
	require.Contains(t, indexText(t, path), "typed by hand")
}

func TestIDEIndexKeepsAFileInALegacyEncoding(t *testing.T) {
	const latin1 = "[{\"id\":\"a\",\"title\":\"caf\xe9\"}]"
	x, path := indexWith(t, latin1)
	require.NoError(t, x.Rename(t.Context(), "b", "New"))
	require.Len(t, indexList(t, x), 2)
	kept, err := filepath.Glob(path + ".corrupt-*")
	require.NoError(t, err)
	require.Len(t, kept, 1)
	require.Equal(t, latin1, indexText(t, kept[0]))
}

func TestIDEIndexReadsTheCommonSpellingsOfATime(t *testing.T) {
	for _, spelled := range []string{"2026-03-04T05:06:07.5Z", "2026-03-04 05:06:07.5Z", "2026-03-04T07:06:07.500+0200"} {
		x, _ := indexWith(t, `[{"id":"a","updatedAt":"`+spelled+`"}]`)
		require.Equal(t, time.Date(2026, 3, 4, 5, 6, 7, 5e8, time.UTC), indexList(t, x)[0].UpdatedAt, spelled)
	}
}

func TestIDEIndexRefusesBadInput(t *testing.T) {
	x, path := indexWith(t, "[]"+strings.Repeat(" ", adapters.MaxIDEIndexSize-2))
	require.Empty(t, indexList(t, x))
	require.NoError(t, os.Truncate(path, adapters.MaxIDEIndexSize+1))
	require.ErrorIs(t, x.Upsert(t.Context(), ideindex.Record{ID: "a"}), sessioncore.ErrLimit)

	x, _ = indexWith(t, "")
	require.ErrorIs(t, x.Upsert(t.Context(), ideindex.Record{ID: " "}), sessioncore.ErrInvalid)
	require.ErrorIs(t, x.Rename(t.Context(), "a", " "), sessioncore.ErrInvalid)
	require.ErrorIs(t, adapters.NewIDEIndex("", adapters.IDEIndexOptions{}).Remove(t.Context(), "a"), sessioncore.ErrInvalid)
}

func TestIDEIndexWaitsForTheLockFolder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		x, path := indexWith(t, "")
		hold := func() {
			require.NoError(t, os.Mkdir(path+".lock", 0o700))
			require.NoError(t, os.Chtimes(path+".lock", time.Now(), time.Now()))
		}
		upsert := func(id string) error { return x.Upsert(t.Context(), ideindex.Record{ID: id}) }

		hold()
		done := make(chan error)
		go func() { done <- upsert("a") }()
		time.Sleep(time.Second)
		synctest.Wait()
		require.Empty(t, indexList(t, x))
		require.NoError(t, os.Remove(path+".lock"))
		require.NoError(t, <-done)

		hold()
		start := time.Now()
		require.ErrorIs(t, upsert("b"), sessioncore.ErrBusy)
		require.Equal(t, 2*time.Second, time.Since(start))
		time.Sleep(27 * time.Second)
		require.NoError(t, upsert("c"), "the lock goes stale during this wait")
		require.Greater(t, time.Since(start), 30*time.Second)
		require.Len(t, indexList(t, x), 2)
		require.NoDirExists(t, path+".lock")
	})
}

func TestIDEIndexLosesNothingAcrossProcesses(t *testing.T) {
	if home := os.Getenv("IDEINDEX_TEST_HOME"); home != "" {
		x := adapters.NewIDEIndex(home, adapters.IDEIndexOptions{})
		for i := 0; i < 40; {
			// On a loaded machine one holder can stall for the whole wait.
			if err := x.Upsert(t.Context(), ideindex.Record{ID: fmt.Sprint(os.Getpid(), "-", i)}); sessioncore.Code(err) != "BUSY" {
				require.NoError(t, err)
				i++
			}
		}
		return
	}
	home := t.TempDir()
	var writers []*exec.Cmd
	for range 4 {
		cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		cmd.Env, cmd.Stdout = append(os.Environ(), "IDEINDEX_TEST_HOME="+home), new(strings.Builder)
		require.NoError(t, cmd.Start())
		writers = append(writers, cmd)
	}
	for _, cmd := range writers {
		require.NoError(t, cmd.Wait(), cmd.Stdout)
	}
	require.Len(t, indexList(t, adapters.NewIDEIndex(home, adapters.IDEIndexOptions{})), 160)
}

func TestIDEIndexWatchSeesAnotherWriter(t *testing.T) {
	home := filepath.Join(t.TempDir(), "not-yet")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	next, stop := iter.Pull2(adapters.NewIDEIndex(home, adapters.IDEIndexOptions{}).Watch(ctx))
	defer stop()
	writer := adapters.NewIDEIndex(home, adapters.IDEIndexOptions{})
	for want := range 3 {
		records, err, _ := next()
		require.NoError(t, err)
		require.Len(t, records, want)
		require.NoError(t, writer.Upsert(ctx, ideindex.Record{ID: fmt.Sprint(want)}))
	}
	cancel()
	_, _, more := next()
	require.False(t, more)
}
