package memstore_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sessioncore/sessioncore/memstore"
	"github.com/sessioncore/sessioncore/store"
)

// eachBackend runs a test without a store and with one.
func eachBackend(t *testing.T, test func(t *testing.T, s *memstore.Store)) {
	t.Run("plain", func(t *testing.T) { test(t, memstore.New(memstore.Options{})) })
	t.Run("stored", func(t *testing.T) { test(t, memstore.New(memstore.Options{Store: store.NewMemory()})) })
}

func add(t testing.TB, s *memstore.Store, m memstore.Memory) memstore.Memory {
	t.Helper()
	added, err := s.Add(t.Context(), m)
	require.NoError(t, err)
	return added
}

// addApart adds each text to a scope of its own, so that it has no neighbours.
func addApart(t testing.TB, s *memstore.Store, texts ...string) {
	t.Helper()
	for _, text := range texts {
		add(t, s, memstore.Memory{Scope: memstore.ScopeUser, ScopeID: text, Content: text})
	}
}

func recall(t testing.TB, s *memstore.Store, q memstore.Query) []memstore.Match {
	t.Helper()
	matches, err := s.Recall(t.Context(), q)
	require.NoError(t, err)
	return matches
}

func contents(matches []memstore.Match) []string {
	var texts []string
	for _, m := range matches {
		texts = append(texts, m.Content)
	}
	return texts
}

// found returns the contents that a text recalls.
func found(t testing.TB, s *memstore.Store, text string) []string {
	t.Helper()
	return contents(recall(t, s, memstore.Query{Text: text}))
}
