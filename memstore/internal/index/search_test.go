package index_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sessioncore/sessioncore/memstore/internal/index"
)

type entry struct {
	name int
	id   index.ID
	doc  index.Document
}

// ranked scores every document by the documented rule, with no index.
func ranked(entries []entry, query []string) map[int]float64 {
	texts, holders, total := make([][]string, len(entries)), map[string]float64{}, 0.0
	for i, e := range entries {
		texts[i] = strings.Fields(e.doc.Text)
		total += float64(len(texts[i]))
		for _, word := range slices.Compact(slices.Sorted(slices.Values(texts[i]))) {
			holders[word]++
		}
	}
	n := float64(len(entries))
	idf := func(word string) float64 { return math.Log(1 + (n-holders[word]+0.5)/(holders[word]+0.5)) }
	weight := func(word string, i int) float64 {
		count := float64(strings.Count(entries[i].doc.Text, word))
		return idf(word) * count * 1.9 / (count + 0.9*(0.6+0.4*float64(len(texts[i]))*n/total))
	}
	threads := map[index.Thread][]int{}
	for i, e := range entries {
		threads[e.doc.Thread] = append(threads[e.doc.Thread], i)
	}
	scores := map[int]float64{}
	for _, thread := range threads {
		for at, i := range thread {
			if !slices.ContainsFunc(query, func(word string) bool { return slices.Contains(texts[i], word) }) {
				continue
			}
			for _, word := range query {
				best := 0.0
				for j := max(at-2, 0); j < min(at+3, len(thread)); j++ {
					best = max(best, []float64{0.5, 0.7, 1, 0.7, 0.5}[j-at+2]*weight(word, thread[j]))
				}
				scores[entries[i].name] += best + bonus(texts[i], query, word, idf)
			}
		}
	}
	return scores
}

func bonus(text, query []string, word string, idf func(string) float64) (best float64) {
	last := -1
	for at, w := range text {
		if !slices.Contains(query, w) {
			continue
		}
		if w == word && last >= 0 && text[last] != w && at-last <= 3 {
			best = max(best, 0.25*min(idf(w), idf(text[last])))
		}
		last = at
	}
	return best
}

func TestPrunedSearchEqualsScoringEverything(t *testing.T) {
	for seed := range uint64(12) {
		random := rand.New(rand.NewPCG(seed, 0))
		zipf := rand.NewZipf(random, 1.1, 1, []uint64{5, 60, 500}[seed%3])
		draw := func(n int) (words []string) {
			for range n {
				words = append(words, fmt.Sprintf("w%dx", zipf.Uint64()))
			}
			return words
		}
		x, _ := index.Build[int](nil, nil)
		var entries []entry
		for step := range 400 {
			doc := index.Document{
				Thread:   index.Thread{fmt.Sprint(random.IntN(3))},
				Text:     strings.Join(draw(1+random.IntN(1+int(seed))), " "),
				Priority: float64(random.IntN(2)),
			}
			switch i, roll := random.IntN(len(entries)+1), random.IntN(5); {
			case i == len(entries) || roll > 1:
				entries = append(entries, entry{step, x.Add(step, doc), doc})
			case roll == 0:
				x.Remove(entries[i].id)
				entries = slices.Delete(entries, i, i+1)
			default:
				e := &entries[i]
				doc.Thread = e.doc.Thread
				e.id, e.doc = x.Replace(e.id, e.name, doc), doc
			}
			if step%4 == 0 {
				query := draw([]int{1, 2, 3, 5, 8, 120}[random.IntN(6)])
				checkSearch(t, x, entries, slices.Compact(slices.Sorted(slices.Values(query))), 1+random.IntN(2))
			}
		}
	}
}

func checkSearch(t *testing.T, x *index.Index[int], entries []entry, query []string, every int) {
	t.Helper()
	text, want := strings.Join(query, " "), ranked(entries, query)
	all := x.Search(text, math.MaxInt, func(int) bool { return true })
	require.Len(t, all, len(want))
	for _, hit := range all {
		require.InDelta(t, want[hit.Value], hit.Score, 1e-6, text)
	}
	kept := slices.DeleteFunc(all, func(h index.Hit[int]) bool { return h.Value%every != 0 })
	for _, limit := range []int{1, 5, 20} {
		require.Equal(t, kept[:min(limit, len(kept))], x.Search(text, limit, func(name int) bool { return name%every == 0 }), text)
	}
}
