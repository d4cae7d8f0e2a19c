package main

import (
	"math/rand/v2"
	"strings"

	"github.com/sessioncore/sessioncore/memstore"
)

const (
	vocabularySize = 50_000
	wordsPerMemory = 20
	// commonWords is how many words count as common. They are about half of a text.
	commonWords = 100
)

// A writer draws texts from made-up words whose frequencies follow Zipf's law.
type writer struct {
	random *rand.Rand
	ranks  *rand.Zipf
}

func newWriter(seed uint64) writer {
	random := rand.New(rand.NewPCG(seed, 0))
	return writer{random, rand.NewZipf(random, 1.01, 1, vocabularySize-1)}
}

// text returns n words, none of them among the skip commonest.
func (w writer) text(n int, skip uint64) string {
	words := make([]string, 0, n)
	for len(words) < n {
		if rank := w.ranks.Uint64(); rank >= skip {
			words = append(words, word(rank))
		}
	}
	return strings.Join(words, " ")
}

// word spells a rank in syllables. The last letter keeps it from being a stop
// word or losing an ending to a stemmer, so every index sees the same terms.
func word(rank uint64) string {
	const consonants, vowels = "bdfghjlmnprstvwz", "aeiou"
	var letters []byte
	for n := rank + 1; n > 0; n /= uint64(len(consonants) * len(vowels)) {
		letters = append(letters, consonants[n%uint64(len(consonants))], vowels[n/uint64(len(consonants))%uint64(len(vowels))])
	}
	return string(append(letters, 'k'))
}

// corpus returns the same texts for the same size, every time.
func corpus(size int) []string {
	w, texts := newWriter(1), make([]string, size)
	for i := range texts {
		texts[i] = w.text(wordsPerMemory, 0)
	}
	return texts
}

// queries returns texts of three to five words, without the skip commonest.
func queries(n int, skip uint64) []string {
	w, texts := newWriter(2), make([]string, n)
	for i := range texts {
		texts[i] = w.text(3+w.random.IntN(3), skip)
	}
	return texts
}

func asMemories(texts []string) []memstore.Memory {
	memories := make([]memstore.Memory, len(texts))
	for i, text := range texts {
		memories[i].Content = text
	}
	return memories
}
