package index

import (
	"cmp"
	"math"
	"slices"

	"github.com/sessioncore/sessioncore/memstore/internal/words"
)

// A Hit is a document's value with its score.
type Hit[V any] struct {
	Value V
	Score float64
}

// Search returns the limit best matches of text among the documents that keep accepts.
func (x *Index[V]) Search(text string, limit int, keep func(V) bool) []Hit[V] {
	scores := map[ID]float64{}
	for w := range words.OfQuery(text) {
		s, stop := words.Term(w)
		if id, ok := x.termIDs[s]; ok && !stop {
			t := x.terms[id]
			for _, p := range t.postings {
				if x.links[p.doc].length > 0 && keep(x.values[p.doc]) {
					scores[p.doc] += math.Log(1 + float64(x.count)/float64(t.docs))
				}
			}
		}
	}
	var hits []Hit[V]
	for id, s := range scores {
		hits = append(hits, Hit[V]{x.values[id], s})
	}
	slices.SortFunc(hits, func(a, b Hit[V]) int { return cmp.Compare(b.Score, a.Score) })
	return hits[:min(limit, len(hits))]
}
