package memstore_test

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/memstore"
	"github.com/sessioncore/sessioncore/store"
)

// topicModel is a scripted embedder with one direction for pets and one for the rest.
type topicModel struct {
	name   string
	asked  []string
	broken func() ([][]float32, error)
}

func (m *topicModel) Name() string { return m.name }

func (m *topicModel) Embed(_ context.Context, texts []string) (vectors [][]float32, err error) {
	if m.broken != nil {
		return m.broken()
	}
	m.asked = append(m.asked, texts...)
	for _, text := range texts {
		if strings.Contains(text, "puppy") || strings.Contains(text, "dog") {
			vectors = append(vectors, []float32{3, 0})
		} else {
			vectors = append(vectors, []float32{0, 3})
		}
	}
	return vectors, nil
}

func storedVectors(t *testing.T, backing store.Store) int {
	t.Helper()
	page, err := backing.List(t.Context(), "memory-vectors", "", 0)
	require.NoError(t, err)
	return len(page.Records)
}

func TestMeaningAndWordsAreFused(t *testing.T) {
	s := memstore.New(memstore.Options{Embedder: &topicModel{}})
	addApart(t, s, "a puppy", "tax return", "cheap food", "dog food")
	got := found(t, s, "dog food")
	assert.ElementsMatch(t, []string{"dog food", "a puppy", "cheap food"}, got)
	assert.Equal(t, "dog food", got[0])
	assert.Empty(t, recall(t, s, memstore.Query{Text: "dog", Scope: memstore.ScopeGlobal}))
}

func TestVectorsAreCachedByEmbedderAndContent(t *testing.T) {
	backing := store.NewMemory()
	open := func(name string) (*memstore.Store, *topicModel) {
		model := &topicModel{name: name}
		return memstore.New(memstore.Options{Store: backing, Embedder: model}), model
	}
	s, model := open("first")
	addApart(t, s, "a puppy", "a puppy")
	assert.Equal(t, []string{"a puppy"}, model.asked)

	s, model = open("first")
	assert.Len(t, found(t, s, "dog"), 2)
	assert.Equal(t, []string{"dog"}, model.asked)

	s, model = open("second")
	found(t, s, "dog")
	found(t, s, "dog")
	assert.Equal(t, []string{"dog", "a puppy", "dog"}, model.asked)
	assert.Equal(t, 1, storedVectors(t, backing), "a recall stores nothing")
	require.NoError(t, s.SyncVectors(t.Context()))
	assert.Equal(t, 2, storedVectors(t, backing))

	plain := memstore.New(memstore.Options{Store: backing})
	require.ErrorIs(t, plain.SyncVectors(t.Context()), sessioncore.ErrState)
	_, err := plain.Clear(t.Context(), memstore.ScopeUser, "a puppy")
	require.NoError(t, err)
	require.NoError(t, s.SyncVectors(t.Context()))
	assert.Equal(t, 1, storedVectors(t, backing), "only this embedder's vector is pruned")
}

func TestAVectorGoesWithItsContent(t *testing.T) {
	backing := store.NewMemory()
	s := memstore.New(memstore.Options{Store: backing, Embedder: &topicModel{}})
	m := add(t, s, memstore.Memory{Content: "a puppy"})
	_, err := s.Update(t.Context(), m.ID, memstore.Patch{Content: new("tax return")})
	require.NoError(t, err)
	assert.Empty(t, found(t, s, "dog"))
	assert.Equal(t, 1, storedVectors(t, backing))
	require.NoError(t, s.Remove(t.Context(), m.ID))
	assert.Zero(t, storedVectors(t, backing))
}

func TestAFailingEmbedderFallsBackToWords(t *testing.T) {
	for cause, broken := range map[string]func() ([][]float32, error){
		"offline":      func() ([][]float32, error) { return nil, errors.New("offline") },
		"panicked":     func() ([][]float32, error) { panic("boom") },
		"0 vectors":    func() ([][]float32, error) { return nil, nil },
		"zero":         func() ([][]float32, error) { return [][]float32{{0, 0}}, nil },
		"3 dimensions": func() ([][]float32, error) { return [][]float32{{1, 2, 3}}, nil },
	} {
		var log bytes.Buffer
		model := &topicModel{}
		s := memstore.New(memstore.Options{Embedder: model, Logger: slog.New(slog.NewTextHandler(&log, nil))})
		addApart(t, s, "a puppy")
		model.broken = broken
		addApart(t, s, "dog food")
		assert.Equal(t, []string{"dog food"}, found(t, s, "dog"))
		assert.Contains(t, log.String(), cause)
	}
}
