package main

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/sessioncore/sessioncore/adapters"
	"github.com/sessioncore/sessioncore/memstore"
)

// homeWithMemories returns a home whose memory file holds the corpus.
func homeWithMemories(l *lab, size int) (*adapters.Files, *memstore.Store) {
	files := l.files()
	memories := memstore.New(memstore.Options{Store: files})
	must(memories.AddBatch(l.ctx, asMemories(corpus(size))))
	return files, memories
}

func memoryFile(files *adapters.Files) []byte {
	return must(os.ReadFile(filepath.Join(files.Home(), "memory-store.json")))
}

// addsPerRound is small beside the file, and the round takes them out again.
const addsPerRound = 5

func addMemoryOurs(l *lab, size int) round {
	files, memories := homeWithMemories(l, size)
	w := newWriter(3)
	return func() reading {
		var added []memstore.Memory
		for range addsPerRound {
			added = append(added, memstore.Memory{Scope: memstore.ScopeAgent, ScopeID: "bench", Content: w.text(wordsPerMemory, 0)})
		}
		r := timed(len(added), func() {
			for _, m := range added {
				must(memories.Add(l.ctx, m))
			}
		})
		stored := memoryFile(files)
		for _, m := range added {
			expect("the file holds the new memory", bytes.Contains(stored, []byte(m.Content)), true)
		}
		must(memories.Clear(l.ctx, memstore.ScopeAgent, "bench"))
		expect("memories", must(memories.Counts(l.ctx, memstore.Filter{})).Total, size)
		return r
	}
}

// addMemoryPlain overwrites a file with as many bytes, which is not atomic.
func addMemoryPlain(l *lab, size int) round {
	files, _ := homeWithMemories(l, size)
	content, path := memoryFile(files), filepath.Join(l.tempDir(), "plain")
	return func() reading {
		r := timed(addsPerRound, func() {
			for range addsPerRound {
				file := must(os.Create(path))
				must(file.Write(content))
				check(file.Sync())
				check(file.Close())
			}
		})
		expect("the file holds the memories", bytes.Equal(must(os.ReadFile(path)), content), true)
		return r
	}
}

func recallProcess(l *lab, size int) round {
	files, _ := homeWithMemories(l, size)
	program, query := build(l, libraryDir(l), "./cmd/sessioncore"), corpus(1)[0]
	return func() reading {
		cmd := l.command(program, "--home", files.Home(), "memory", "recall", "--json", query)
		cmd.Env = append(os.Environ(), "SESSIONCORE_STORE=")
		var printed string
		r := timed(1, func() { printed = output(cmd) })
		var matches []memstore.Match
		check(json.Unmarshal([]byte(printed), &matches))
		expect("the best match is the query's own", len(matches) > 0 && matches[0].Content == query, true)
		return r
	}
}
