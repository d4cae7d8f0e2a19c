package customize_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/customize"
	"github.com/sessioncore/sessioncore/llm"
	"github.com/sessioncore/sessioncore/store"
)

func withAndWithoutStore(t *testing.T, test func(*testing.T, customize.Options)) {
	t.Run("memory", func(t *testing.T) { test(t, customize.Options{}) })
	t.Run("store", func(t *testing.T) { test(t, customize.Options{Store: store.NewMemory()}) })
}

func tool(name string) []llm.Tool {
	return []llm.Tool{{ToolSpec: llm.ToolSpec{Name: name}, Handler: func(context.Context, llm.ToolCall) (string, error) { return name, nil }}}
}

func TestEachKindOfChangeCausesOneRebuildAndRepeatsNone(t *testing.T) {
	withAndWithoutStore(t, func(t *testing.T, opts customize.Options) {
		ctx, m := t.Context(), open(t, record, opts)
		s, dir, root := m.Session("s"), files{"skills/a/SKILL.md": ""}.dir(t), t.TempDir()
		push := func(nonce, metadata string) func() error {
			return func() error {
				return s.Sync(ctx, "c", []customize.Plugin{{ID: "p", Path: dir, Nonce: nonce, Metadata: json.RawMessage(metadata)}}, nil)
			}
		}
		assert.False(t, dirty(t, s))
		last := turn(t, m, "s")
		for i, change := range []func() error{
			push("", ""), push("1", ""), push("1", `{ "a": "<" }`),
			func() error { return s.Switch(ctx, "p/skill:a", false) },
			func() error { return m.Switch(ctx, "p", false) },
			func() error { return s.SetRoots(ctx, root) },
			func() error { files{"CLAUDE.md": "new"}.write(t, root); return nil },
			func() error { return s.RemoveClient(ctx, "c") },
		} {
			require.NoError(t, change())
			assert.True(t, dirty(t, s), i)
			next := turn(t, m, "s")
			assert.NotSame(t, last, next, i)
			assert.EqualValues(t, 1, last.closed.Load(), i)

			require.NoError(t, change())
			require.NoError(t, m.Switch(ctx, "skill:elsewhere", i%2 == 0))
			assert.False(t, dirty(t, s), i)
			last = turn(t, m, "s")
			assert.Same(t, next, last, i)
		}
	})
}

func TestBurstCausesOneRebuildAndAFailedOneIsRetried(t *testing.T) {
	ctx, builds := t.Context(), 0
	var during func() error
	m := open(t, func(ctx context.Context, set customize.Set) (*recorder, error) {
		builds++
		if f := during; f != nil {
			during = nil
			if err := f(); err != nil {
				return nil, err
			}
		}
		return record(ctx, set)
	}, customize.Options{})
	s := m.Session("s")
	turn(t, m, "s")
	for i := range 10 {
		require.NoError(t, s.Switch(ctx, fmt.Sprint(i), false))
		require.NoError(t, s.SetTools(ctx, "c", tool(fmt.Sprint("t", i))))
	}
	assert.Equal(t, "t9", turn(t, m, "s").set.Tools[0].Name)
	assert.Equal(t, 2, builds)

	require.NoError(t, s.SetTools(ctx, "c", tool("a")))
	for _, during = range []func() error{func() error { return errors.New("boom") }, func() error { panic("boom") }} {
		_, _, err := m.Begin(ctx, "s")
		require.ErrorContains(t, err, "boom")
		assert.True(t, dirty(t, s))
	}

	during = func() error { return s.SetTools(ctx, "c", tool("b")) }
	assert.Equal(t, "a", turn(t, m, "s").set.Tools[0].Name)
	assert.True(t, dirty(t, s), "a write during the rebuild")
	assert.Equal(t, "b", turn(t, m, "s").set.Tools[0].Name)

	require.NoError(t, s.RemoveClient(ctx, "c"))
	during = func() error { return m.Remove(ctx, "s") }
	released := turn(t, m, "s")
	assert.Empty(t, released.set.Tools)
	assert.EqualValues(t, 1, released.closed.Load(), "released during its build")
}

func TestRacingWritesGiveWholeSetsAndLoseNothing(t *testing.T) {
	withAndWithoutStore(t, func(t *testing.T, opts customize.Options) {
		const rounds = 40
		var built sync.Map
		ctx, dir := t.Context(), t.TempDir()
		m := open(t, func(_ context.Context, set customize.Set) (*recorder, error) {
			r := &recorder{set: set}
			built.Store(r, true)
			return r, nil
		}, opts)
		s := m.Session("s")

		var synced atomic.Int32
		var racers sync.WaitGroup
		race := func(step func(i int) error) {
			racers.Go(func() {
				for i := 1; i <= rounds; i++ {
					assert.NoError(t, step(i))
				}
			})
		}
		race(func(i int) error {
			defer synced.Store(int32(i))
			nonce := fmt.Sprintf("%03d", i)
			return s.Sync(ctx, "c", []customize.Plugin{{ID: "a", Path: dir, Nonce: nonce}, {ID: "b", Path: dir, Nonce: nonce}}, nil)
		})
		race(func(i int) error { return s.Switch(ctx, fmt.Sprint("own", i), false) })
		race(func(i int) error { return m.Switch(ctx, fmt.Sprint("shared", i), false) })
		race(func(int) error { m.Release("s"); _, err := s.View(ctx); return err })
		for range 3 {
			race(func(int) error {
				before := synced.Load()
				r, end, err := m.Begin(ctx, "s")
				if err != nil {
					return err
				}
				defer end()
				if items := r.set.Items; (before > 0 || items != nil) && assert.Len(t, items, 2) {
					assert.Equal(t, items[0].Nonce, items[1].Nonce)
					assert.GreaterOrEqual(t, items[0].Nonce, fmt.Sprintf("%03d", before))
				}
				assert.Zero(t, r.closed.Load())
				return nil
			})
		}
		racers.Wait()

		var switchedOff []customize.Plugin
		for i := 1; i <= rounds; i++ {
			switchedOff = append(switchedOff, customize.Plugin{ID: fmt.Sprint("own", i), Path: dir}, customize.Plugin{ID: fmt.Sprint("shared", i), Path: dir})
		}
		require.NoError(t, s.Sync(ctx, "d", switchedOff, nil))
		assert.Equal(t, []string{"a", "b"}, ids(turn(t, m, "s").set.Items))
		require.NoError(t, m.Close())
		for r := range built.Range {
			assert.EqualValues(t, 1, r.(*recorder).closed.Load())
		}
	})
}

func TestClientsMergeInOrderWithProgress(t *testing.T) {
	ctx, m, dir := t.Context(), open(t, record, customize.Options{}), t.TempDir()
	s := m.Session("s")
	var steps []string
	require.NoError(t, s.Sync(ctx, "one", []customize.Plugin{{ID: "x", Path: dir}, {ID: "gone", Path: filepath.Join(dir, "gone")}}, func(p customize.Progress) {
		steps = append(steps, fmt.Sprint(p.ID, " ", p.Status, " ", len(p.Problems)))
		assert.Equal(t, []string{"x"}, ids(turn(t, m, "s").set.Items), "a turn during the sync has its set")
	}))
	assert.Equal(t, []string{"x loading 0", "x loaded 0", "gone loading 0", "gone failed 1"}, steps)

	require.NoError(t, s.Sync(ctx, "two", []customize.Plugin{{ID: "y", Path: dir}, {ID: "x", Path: dir}}, nil))
	require.NoError(t, s.Sync(ctx, "one", []customize.Plugin{{ID: "x", Path: dir, Nonce: "2"}}, nil))
	items := view(t, s).Items
	require.Equal(t, []string{"x", "y"}, ids(items))
	assert.Equal(t, "one", items[0].ClientID)

	require.NoError(t, s.RemoveClient(ctx, "one"))
	assert.Equal(t, []string{"y", "x"}, ids(view(t, s).Items))
	assert.Empty(t, view(t, m.Session("other")).Items)
}

func TestLastSwitchWinsBetweenHostAndSession(t *testing.T) {
	ctx, m := t.Context(), open(t, record, customize.Options{Home: files{".claude/skills/a/SKILL.md": ""}.dir(t)})
	on := func(id string) bool { return len(turn(t, m, id).set.Items) == 1 }
	require.NoError(t, m.Switch(ctx, "skill:a", false))
	assert.False(t, on("made later"))
	require.NoError(t, m.Session("s").Switch(ctx, "skill:a", true))
	assert.True(t, on("s"))
	assert.False(t, on("made later"))
	require.NoError(t, m.Switch(ctx, "skill:a", false))
	assert.False(t, on("s"))
}

func TestStateSurvivesReleaseRestartAndCopy(t *testing.T) {
	ctx, opts := t.Context(), customize.Options{Store: store.NewMemory()}
	m, dir := open(t, record, opts), files{"skills/a/SKILL.md": "", "skills/b/SKILL.md": ""}.dir(t)
	s, want := m.Session("s"), []string{"p", "p/skill:b"}
	require.NoError(t, s.Sync(ctx, "c", []customize.Plugin{{ID: "p", Path: dir}}, nil))
	require.NoError(t, s.Switch(ctx, "p/skill:a", false))
	require.NoError(t, s.SetTools(ctx, "c", tool("t")))

	running, end, err := m.Begin(ctx, "s")
	require.NoError(t, err)
	m.Release("s")
	assert.Zero(t, running.closed.Load())
	end()
	end()
	assert.EqualValues(t, 1, running.closed.Load())
	assert.Len(t, turn(t, m, "s").set.Tools, 1)
	assert.Equal(t, want, ids(turn(t, open(t, record, opts), "s").set.Items))

	require.NoError(t, m.Copy(ctx, "s", "fork"))
	require.NoError(t, m.Remove(ctx, "s"))
	assert.Equal(t, customize.Set{SessionID: "s"}, turn(t, m, "s").set)
	fork := turn(t, m, "fork").set
	assert.Equal(t, want, ids(fork.Items))
	assert.Len(t, fork.Tools, 1)

	require.NoError(t, m.Close())
	_, _, err = m.Begin(ctx, "s")
	require.ErrorIs(t, err, sessioncore.ErrClosed)
	assert.ErrorIs(t, m.Switch(ctx, "p", true), sessioncore.ErrClosed)
}

func TestBadWritesAreRefusedAndChangeNothing(t *testing.T) {
	ctx, dir := t.Context(), t.TempDir()
	m := open(t, record, customize.Options{})
	s := m.Session("s")
	push := func(plugins ...customize.Plugin) error { return s.Sync(ctx, "c", plugins, nil) }
	for _, err := range []error{
		push(customize.Plugin{Path: dir}), push(customize.Plugin{ID: "p", Path: "relative"}),
		push(customize.Plugin{ID: "p", Path: dir, Metadata: []byte("{")}), s.Sync(ctx, "", nil, nil), s.Switch(ctx, "", true),
		s.SetTools(ctx, "c", []llm.Tool{{}}), m.Session("../s").Switch(ctx, "p", false), m.Trust(ctx, dir, ""),
	} {
		require.ErrorIs(t, err, sessioncore.ErrInvalid)
	}
	assert.False(t, dirty(t, s))

	for name, write := range map[string]func(over int) error{
		"id": func(over int) error {
			return push(customize.Plugin{ID: strings.Repeat("a", customize.MaxIDSize+over), Path: dir})
		},
		"metadata": func(over int) error {
			return push(customize.Plugin{ID: "p", Path: dir, Metadata: []byte(strings.Repeat("1", customize.MaxMetadataSize+over))})
		},
		"plugins": func(over int) error {
			plugins := make([]customize.Plugin, customize.MaxPlugins+over)
			for i := range plugins {
				plugins[i] = customize.Plugin{ID: fmt.Sprint(i), Path: dir}
			}
			return push(plugins...)
		},
		"switches": func(over int) (err error) {
			for i := over * customize.MaxSwitches; i < customize.MaxSwitches+over && err == nil; i++ {
				err = s.Switch(ctx, fmt.Sprint(i), false)
			}
			return err
		},
	} {
		require.NoError(t, write(0), name)
		require.ErrorIs(t, write(1), sessioncore.ErrLimit, name)
	}
}
