package memstore_test

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/memstore"
)

func list(t *testing.T, s *memstore.Store) []memstore.Memory {
	t.Helper()
	memories, err := s.List(t.Context(), memstore.Filter{})
	require.NoError(t, err)
	return memories
}

func TestAddFillsDefaultsAndGetReturnsTheSame(t *testing.T) {
	eachBackend(t, func(t *testing.T, s *memstore.Store) {
		m := add(t, s, memstore.Memory{Content: "tea\xff", Metadata: map[string]any{"n": int64(math.MaxInt64)}})
		assert.Regexp(t, "^mem_[0-9a-f]{16}$", m.ID)
		assert.Equal(t, memstore.ScopeGlobal, m.Scope)
		assert.Equal(t, "general", m.Category)
		assert.Equal(t, json.Number("9223372036854775807"), m.Metadata["n"])
		assert.False(t, m.CreatedAt.IsZero())
		got, err := s.Get(t.Context(), m.ID)
		require.NoError(t, err)
		assert.Equal(t, m, got)
	})
}

func TestJSONForm(t *testing.T) {
	s := memstore.New(memstore.Options{Now: func() time.Time { return time.UnixMilli(1783650001500) }})
	match := memstore.Match{Memory: add(t, s, memstore.Memory{ID: "m", Content: "tea"})}
	data, err := json.Marshal(match)
	require.NoError(t, err)
	assert.Equal(t, `{"id":"m","scope":"global","scopeId":null,"category":"general","content":"tea","tags":[],"score":0,"metadata":{},`+
		`"createdAt":1783650001500,"updatedAt":1783650001500,"accessedAt":1783650001500,"relevance":0}`, string(data))

	match.Relevance = 1.5
	data, err = json.Marshal(match)
	require.NoError(t, err)
	var back memstore.Match
	require.NoError(t, json.Unmarshal(data, &back))
	assert.Equal(t, match, back)
}

func TestBadMemoriesAreRefusedWithTheirWholeBatch(t *testing.T) {
	eachBackend(t, func(t *testing.T, s *memstore.Store) {
		for cause, m := range map[string]memstore.Memory{
			"content is required": {Content: " \n"},
			"needs a scope id":    {Content: "x", Scope: memstore.ScopeAgent},
			`scope "team"`:        {Content: "x", Scope: "team", ScopeID: "a"},
			"needs a scope:":      {Content: "x", ScopeID: "a"},
			"score is NaN":        {Content: "x", Score: math.NaN()},
			"metadata":            {Content: "x", Metadata: map[string]any{"f": func() {}}},
			`id "../x"`:           {Content: "x", ID: "../x"},
		} {
			_, err := s.AddBatch(t.Context(), []memstore.Memory{{Content: "good"}, m})
			require.ErrorIs(t, err, sessioncore.ErrInvalid)
			assert.ErrorContains(t, err, cause)
		}
		assert.Empty(t, list(t, s))
	})
}

func TestLimits(t *testing.T) {
	text := func(n int) string { return strings.Repeat("x", n) }
	s := memstore.New(memstore.Options{})
	for name, sized := range map[string]func(over int) memstore.Memory{
		"content": func(n int) memstore.Memory { return memstore.Memory{Content: text(memstore.MaxContentSize + n)} },
		"tags": func(n int) memstore.Memory {
			return memstore.Memory{Content: "x", Tags: strings.Split(text(memstore.MaxTags+n), "")}
		},
		"tag": func(n int) memstore.Memory {
			return memstore.Memory{Content: "x", Tags: []string{text(memstore.MaxLabelSize + n)}}
		},
		"category": func(n int) memstore.Memory {
			return memstore.Memory{Content: "x", Category: text(memstore.MaxLabelSize + n)}
		},
		"metadata depth": func(n int) memstore.Memory {
			var nested any = "x"
			for range memstore.MaxMetadataDepth - 1 + n {
				nested = []any{nested}
			}
			return memstore.Memory{Content: "x", Metadata: map[string]any{"k": nested}}
		},
		"metadata": func(n int) memstore.Memory {
			return memstore.Memory{Content: "x", Metadata: map[string]any{"k": text(memstore.MaxMetadataSize - len(`{"k":""}`) + n)}}
		},
	} {
		add(t, s, sized(0))
		_, err := s.Add(t.Context(), sized(1))
		assert.ErrorIs(t, err, sessioncore.ErrLimit, name)
	}
	assert.Len(t, found(t, s, text(memstore.MaxQuerySize)), 1)
	_, err := s.Recall(t.Context(), memstore.Query{Text: text(memstore.MaxQuerySize + 1)})
	assert.ErrorIs(t, err, sessioncore.ErrLimit)
}

func TestATakenIDIsRefused(t *testing.T) {
	eachBackend(t, func(t *testing.T, s *memstore.Store) {
		first := add(t, s, memstore.Memory{ID: "a", Content: "first"})
		for _, second := range []string{"a", "b"} {
			_, err := s.AddBatch(t.Context(), []memstore.Memory{{ID: "b", Content: "x"}, {ID: second, Content: "x"}})
			require.ErrorIs(t, err, sessioncore.ErrExists)
			assert.ErrorContains(t, err, "memory "+second)
		}
		assert.Equal(t, []memstore.Memory{first}, list(t, s))
	})
}

func TestUpdateChangesOnlyWhatItNames(t *testing.T) {
	eachBackend(t, func(t *testing.T, s *memstore.Store) {
		old := add(t, s, memstore.Memory{
			Content: "likes tea", Tags: []string{"drink"}, CreatedAt: time.UnixMilli(1000),
			Metadata: map[string]any{"kept": "1", "gone": "2"},
		})
		require.Len(t, found(t, s, "tea"), 1)
		m, err := s.Update(t.Context(), old.ID, memstore.Patch{
			Content: new("likes coffee"), Score: new(2.0), Metadata: map[string]any{"gone": nil, "new": true},
		})
		require.NoError(t, err)
		assert.Equal(t, map[string]any{"kept": "1", "new": true}, m.Metadata)
		assert.Equal(t, old.CreatedAt, m.CreatedAt)
		assert.True(t, m.UpdatedAt.After(old.UpdatedAt))
		assert.Empty(t, found(t, s, "tea"))
		assert.Equal(t, []string{"likes coffee"}, found(t, s, "drink"))

		_, err = s.Update(t.Context(), old.ID, memstore.Patch{Content: new("")})
		require.ErrorIs(t, err, sessioncore.ErrInvalid)
		assert.Equal(t, []memstore.Memory{m}, list(t, s))

		_, err = s.Update(t.Context(), old.ID, memstore.Patch{Tags: []string{}, Category: new("habit")})
		require.NoError(t, err)
		assert.Empty(t, found(t, s, "drink"))
		assert.Len(t, found(t, s, "habit"), 1)
	})
}

func TestARemovedMemoryIsGone(t *testing.T) {
	eachBackend(t, func(t *testing.T, s *memstore.Store) {
		m := add(t, s, memstore.Memory{Content: "tea"})
		add(t, s, memstore.Memory{Content: "green tea"})
		require.Len(t, found(t, s, "tea"), 2)
		require.NoError(t, s.Remove(t.Context(), m.ID))
		assert.Equal(t, []string{"green tea"}, found(t, s, "tea"))

		assert.ErrorIs(t, s.Remove(t.Context(), m.ID), sessioncore.ErrNotFound)
		_, err := s.Get(t.Context(), m.ID)
		assert.ErrorIs(t, err, sessioncore.ErrNotFound)
		_, err = s.Update(t.Context(), m.ID, memstore.Patch{})
		assert.ErrorIs(t, err, sessioncore.ErrNotFound)
	})
}

func TestClearEmptiesOneScope(t *testing.T) {
	eachBackend(t, func(t *testing.T, s *memstore.Store) {
		for _, agent := range []string{"a", "a", "b"} {
			add(t, s, memstore.Memory{Scope: memstore.ScopeAgent, ScopeID: agent, Content: "x"})
		}
		add(t, s, memstore.Memory{Scope: memstore.ScopeUser, ScopeID: "a", Content: "x", Category: "task"})
		_, err := s.Clear(t.Context(), memstore.ScopeAgent, "")
		require.ErrorIs(t, err, sessioncore.ErrInvalid)
		_, err = s.Clear(t.Context(), "", "")
		require.ErrorIs(t, err, sessioncore.ErrInvalid)

		n, err := s.Clear(t.Context(), memstore.ScopeAgent, "a")
		require.NoError(t, err)
		assert.Equal(t, 2, n)
		counts, err := s.Counts(t.Context(), memstore.Filter{})
		require.NoError(t, err)
		assert.Equal(t, memstore.Counts{
			Total: 2, ByScope: map[memstore.Scope]int{"agent": 1, "user": 1}, ByCategory: map[string]int{"general": 1, "task": 1},
		}, counts)
	})
}

func TestCallersGetCopies(t *testing.T) {
	eachBackend(t, func(t *testing.T, s *memstore.Store) {
		fresh := func() memstore.Memory {
			return memstore.Memory{Content: "tea", Tags: []string{"a"}, Metadata: map[string]any{"list": []any{"a"}}}
		}
		given := fresh()
		for _, m := range []memstore.Memory{given, add(t, s, given), list(t, s)[0], recall(t, s, memstore.Query{Text: "tea"})[0].Memory} {
			m.Tags[0], m.Metadata["list"].([]any)[0] = "changed", "changed"
		}
		assert.Equal(t, fresh().Tags, list(t, s)[0].Tags)
		assert.Equal(t, fresh().Metadata, list(t, s)[0].Metadata)
	})
}

func TestEventsFollowTheChanges(t *testing.T) {
	eachBackend(t, func(t *testing.T, s *memstore.Store) {
		ctx, cancel := context.WithCancel(t.Context())
		events := s.Subscribe(ctx)
		m := add(t, s, memstore.Memory{Content: "one"})
		_, err := s.Add(ctx, m)
		require.Error(t, err)
		_, err = s.Update(ctx, m.ID, memstore.Patch{Content: new("two")})
		require.NoError(t, err)
		require.NoError(t, s.Remove(ctx, m.ID))
		cancel()
		var got []string
		for e, err := range events {
			require.NoError(t, err)
			got = append(got, fmt.Sprint(e.Type, " ", e.Memory.Content))
		}
		assert.Equal(t, []string{"added one", "updated two", "removed two"}, got)
	})
}

func TestConcurrentUseLosesNothing(t *testing.T) {
	eachBackend(t, func(t *testing.T, s *memstore.Store) {
		shared := add(t, s, memstore.Memory{Content: "shared"})
		var wg sync.WaitGroup
		for worker := range 8 {
			wg.Go(func() {
				for i := range 10 {
					word := fmt.Sprintf("w%dx%d", worker, i)
					m, err := s.Add(t.Context(), memstore.Memory{Content: word})
					assert.NoError(t, err)
					_, err = s.Update(t.Context(), shared.ID, memstore.Patch{Metadata: map[string]any{word: i}})
					assert.NoError(t, err)
					assert.Equal(t, []string{word}, found(t, s, word))
					assert.NoError(t, s.Remove(t.Context(), m.ID))
				}
			})
		}
		wg.Wait()
		require.Len(t, list(t, s), 1)
		assert.Len(t, list(t, s)[0].Metadata, 80)
	})
}

func TestAMemoryReadsBackAsAddReturnedIt(t *testing.T) {
	eachBackend(t, func(t *testing.T, s *memstore.Store) {
		added := add(t, s, memstore.Memory{Content: "x", Category: "caf\xe9", Tags: []string{"", "\xff\xff"}})
		got, err := s.Get(t.Context(), added.ID)
		require.NoError(t, err)
		require.Equal(t, added, got)

		_, err = s.Add(t.Context(), memstore.Memory{Content: "x", Scope: memstore.ScopeUser, ScopeID: "jos\xe9"})
		require.ErrorIs(t, err, sessioncore.ErrInvalid)
		_, err = s.Get(t.Context(), "nope")
		require.EqualError(t, err, "memory nope: not found")
	})
}
