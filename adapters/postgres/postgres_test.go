package postgres_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/adapters"
	"github.com/sessioncore/sessioncore/adapters/postgres"
	"github.com/sessioncore/sessioncore/internal/fixtures"
	"github.com/sessioncore/sessioncore/internal/pgtest"
	"github.com/sessioncore/sessioncore/store"
)

func open(t testing.TB, url string) *postgres.Store {
	t.Helper()
	s, err := postgres.Open(t.Context(), url, postgres.Options{})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, s.Close()) })
	return s
}

func put(t testing.TB, s store.Store, id string) {
	t.Helper()
	_, err := s.Write(t.Context(), "things", store.Write{ID: id, Value: []byte("1"), If: store.AnyVersion})
	require.NoError(t, err)
}

func changes(t testing.TB, s store.Store, since store.Cursor) (store.Changes, []string) {
	t.Helper()
	c, err := s.Changes(t.Context(), "things", since)
	require.NoError(t, err)
	var ids []string
	for _, r := range c.Records {
		ids = append(ids, r.ID)
	}
	return c, ids
}

func TestChangesFindAWriteThatCommitsLate(t *testing.T) {
	url := pgtest.URL(t)
	s := open(t, url)
	slow, err := pgtest.Connect(t, url).Begin(t.Context())
	require.NoError(t, err)
	_, err = slow.Exec(t.Context(), `SELECT write_records('slow', 1, '', 'things', '{late}', '{1}', '{0}', 7)`)
	require.NoError(t, err)
	put(t, s, "early")
	first, ids := changes(t, s, "")
	require.Equal(t, []string{"early"}, ids)

	require.NoError(t, slow.Commit(t.Context()))
	second, ids := changes(t, s, first.Cursor)
	require.False(t, second.Reset)
	require.Equal(t, []string{"late"}, ids)
}

func TestHostsThatStartTogetherMigrateOnce(t *testing.T) {
	url := pgtest.URL(t)
	var hosts errgroup.Group
	for range 6 {
		hosts.Go(func() error {
			s, err := postgres.Open(t.Context(), url, postgres.Options{})
			if err != nil {
				return err
			}
			return s.Close()
		})
	}
	require.NoError(t, hosts.Wait())

	_, err := pgtest.Connect(t, url).Exec(t.Context(), `INSERT INTO sessioncore_migrations VALUES (999)`)
	require.NoError(t, err)
	_, err = postgres.Open(t.Context(), url, postgres.Options{})
	require.ErrorIs(t, err, sessioncore.ErrState)
	require.ErrorContains(t, err, "version 999, from a newer release")
}

func TestTheSchemaOptionBeatsTheURLAndStaysAName(t *testing.T) {
	url := pgtest.URL(t)
	schema := (`A"; --` + url[strings.LastIndex(url, "test_"):] + strings.Repeat("x", postgres.MaxSchemaSize))[:postgres.MaxSchemaSize]
	_, err := postgres.Open(t.Context(), url, postgres.Options{Schema: schema + "x"})
	require.ErrorIs(t, err, sessioncore.ErrLimit)
	s, err := postgres.Open(t.Context(), url, postgres.Options{Schema: schema})
	require.NoError(t, err)
	put(t, s, "a")
	require.NoError(t, s.Close())
	_, ids := changes(t, open(t, url), "")
	require.Empty(t, ids)
	_, err = pgtest.Connect(t, url).Exec(t.Context(), `DROP SCHEMA "`+strings.ReplaceAll(schema, `"`, `""`)+`" CASCADE`)
	require.NoError(t, err)
}

func TestErrorsHoldNoPassword(t *testing.T) {
	nowhere := filepath.ToSlash(t.TempDir())
	for _, url := range []string{
		"postgres://app:hunter2@/app?host=" + nowhere,
		"postgres://app:hunter2@/app?sslmode=wrong&host=" + nowhere,
		"postgres://app:hunter2%zz@/app?host=" + nowhere,
		"postgres://app:1/hunter2@db/app?host=" + nowhere,
		"host=" + nowhere + " password='hunter2",
	} {
		_, err := postgres.Open(t.Context(), url, postgres.Options{})
		require.Error(t, err)
		require.NotContains(t, err.Error(), "hunter2")
	}
}

func TestAHomeComesBackFromPostgresByteForByte(t *testing.T) {
	db := open(t, pgtest.URL(t))
	var homes []*adapters.Files
	for _, dir := range []string{fixtures.Path(t, "home"), t.TempDir()} {
		home, err := adapters.OpenFiles(t.Context(), dir, adapters.FilesOptions{})
		require.NoError(t, err)
		t.Cleanup(func() { require.NoError(t, home.Close()) })
		homes = append(homes, home)
	}
	for _, hop := range [][2]store.Store{{homes[0], db}, {homes[0], db}, {db, homes[1]}} {
		report, err := store.Copy(t.Context(), hop[1], hop[0], store.CopyOptions{})
		require.NoError(t, err)
		require.Empty(t, report.Problems)
	}
	shared, _ := fs.Glob(os.DirFS(homes[0].Home()), "*.json")
	transcripts, _ := fs.Glob(os.DirFS(homes[0].Home()), "sessions/*")
	require.Len(t, append(shared, transcripts...), 6)
	for _, name := range append(shared, transcripts...) {
		got, err := os.ReadFile(filepath.Join(homes[1].Home(), name))
		require.NoError(t, err)
		require.Equal(t, string(fixtures.Read(t, "home/"+name)), string(got), name)
	}
}

func BenchmarkStore(b *testing.B) {
	s := open(b, pgtest.URL(b))
	writes := make([]store.Write, 20000)
	for i := range writes {
		writes[i] = store.Write{ID: fmt.Sprint(i), Value: []byte("1")}
	}
	_, err := s.Write(b.Context(), "things", writes...)
	require.NoError(b, err)
	b.Run("write", func(b *testing.B) {
		for b.Loop() {
			put(b, s, "a")
		}
	})
	b.Run("append", func(b *testing.B) {
		for b.Loop() {
			_, err := s.Append(b.Context(), "logs", "a", store.AtEnd, []byte(`{"n":1}`))
			require.NoError(b, err)
		}
	})
	b.Run("nothing changed", func(b *testing.B) {
		c, _ := changes(b, s, "")
		for b.Loop() {
			c, _ = changes(b, s, c.Cursor)
		}
	})
}
