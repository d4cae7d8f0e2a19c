package memstore_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/memstore"
	"github.com/sessioncore/sessioncore/store"
)

// A stored record and a memory's JSON have readers of their own, which must agree.
func FuzzStoredRecord(f *testing.F) {
	f.Add(`{"id":"m","scope":"agent","scopeId":"a","category":"c","content":"\u732b \"x\"","tags":["t","u"],"score":-1.5e2,` +
		`"metadata":{"n":[12345678901234567890]},"createdAt":1,"updatedAt":2.5,"accessedAt":3}`)
	f.Add(`{"content":"x","tags":[1,"",null],"score":1e999,"metadata":[],"createdAt":"1"}`)
	f.Add(`{"content":"x","scopeId":7}`)
	f.Add(`["content"]`)
	f.Fuzz(func(t *testing.T, value string) {
		backend := store.NewMemory()
		get := func(value []byte) (memstore.Memory, error) {
			if _, err := backend.Write(t.Context(), store.Memories, store.Write{ID: "m", Value: value, If: store.AnyVersion}); err != nil {
				t.Skip("no store holds this value")
			}
			return memstore.New(memstore.Options{Store: backend}).Get(t.Context(), "m")
		}
		read, err := get([]byte(value))
		if err != nil {
			require.ErrorIs(t, err, sessioncore.ErrCorrupt)
			return
		}
		text, err := json.Marshal(read)
		require.NoError(t, err)
		var want memstore.Memory
		require.NoError(t, json.Unmarshal(text, &want))
		got, err := get(text)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	})
}
