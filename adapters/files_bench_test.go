package adapters_test

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sessioncore/sessioncore/store"
)

var benchLine = `{"type":"user_message","data":"` + strings.Repeat("word ", 50) + `"}`

func benchMemory(n int) store.Write {
	return store.Write{ID: fmt.Sprint("mem_", n), Value: fmt.Appendf(nil,
		`{"id":"mem_%d","scope":"global","scopeId":null,"category":"general","content":"%s","tags":[],"score":0,"metadata":{},`+
			`"createdAt":1783650001500,"updatedAt":1783650001500,"accessedAt":1783650001500}`, n, strings.Repeat("words ", 20))}
}

func homeWithMemories(b *testing.B, n int) *home {
	h := newHome(b)
	writes := make([]store.Write, n)
	for i := range writes {
		writes[i] = benchMemory(i)
	}
	_, err := h.Write(b.Context(), store.Memories, writes...)
	require.NoError(b, err)
	return h
}

func benchEach(b *testing.B, name string, op func() error) {
	b.Run(name, func(b *testing.B) {
		for b.Loop() {
			if err := op(); err != nil {
				b.Fatal(err)
			}
		}
	})
}

func writeAndSync(file *os.File, data []byte) error {
	_, err := file.Write(data)
	return errors.Join(err, file.Sync())
}

func BenchmarkDurableWrite(b *testing.B) {
	h := newHome(b)
	plain, err := os.Create(h.path("plain"))
	require.NoError(b, err)
	defer func() { require.NoError(b, plain.Close()) }()
	benchEach(b, "plain", func() error { return writeAndSync(plain, []byte(benchLine+"\n")) })
	benchEach(b, "append", func() error { return h.add("a", benchLine) })
	benchEach(b, "record", func() error { return h.put("sessions", "a", benchLine) })
}

func BenchmarkAddTo10kMemories(b *testing.B) {
	h, n := homeWithMemories(b, 10000), 10000
	content := []byte(h.text("memory-store.json"))
	benchEach(b, "plain", func() error {
		file, err := os.Create(h.path("plain"))
		if err != nil {
			return err
		}
		return errors.Join(writeAndSync(file, content), file.Close())
	})
	benchEach(b, "ours", func() error {
		n++
		_, err := h.Write(b.Context(), store.Memories, benchMemory(n))
		return err
	})
}

func BenchmarkOpen1kMemories(b *testing.B) {
	dir := homeWithMemories(b, 1000).Home()
	for b.Loop() {
		h := openHome(b, dir)
		_, err := h.Changes(b.Context(), store.Memories, "")
		require.NoError(b, errors.Join(err, h.Close()))
	}
}

func BenchmarkRead10kEntries(b *testing.B) {
	h := newHome(b)
	h.save("sessions/a.jsonl", strings.Repeat(benchLine+"\n", 10000))
	for b.Loop() {
		for _, err := range h.Read(b.Context(), store.Transcripts, "a", 0) {
			if err != nil {
				b.Fatal(err)
			}
		}
	}
}

func BenchmarkLease(b *testing.B) {
	h := newHome(b)
	for b.Loop() {
		lease, err := h.Acquire(b.Context(), "a")
		require.NoError(b, err)
		require.NoError(b, lease.Release(b.Context()))
	}
}
