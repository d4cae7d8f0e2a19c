package index

import (
	"cmp"
	"math"
	"slices"

	"github.com/sessioncore/sessioncore/memstore/internal/words"
)

// A queryTerm is a term that is looked for.
type queryTerm struct {
	id    termID
	idf   float64
	bound points // no document gets more for holding it
	bonus points // nor more for its standing near another term
}

// parse returns the distinct terms of text that some document holds, those worth
// most first. Stop words count only if the text has nothing else.
func (s *search) parse(text string) []queryTerm {
	var plain, stops []termID
	onlyStops := true
	for word := range words.OfQuery(text) {
		t, known := s.vocabulary.lookUp(word)
		onlyStops = onlyStops && t.stop
		if !t.stop && (!known || s.terms[t.term].docs == 0) {
			if rest, ok := words.WithoutParticle(word); ok {
				t, known = s.vocabulary.lookUp(rest)
			}
		}
		switch {
		case !known || s.terms[t.term].docs == 0:
		case t.stop:
			stops = append(stops, t.term)
		default:
			plain = append(plain, t.term)
		}
	}
	if onlyStops {
		plain = stops
	}
	slices.Sort(plain)
	query := s.query[:0]
	for _, id := range slices.Compact(plain) {
		t := &s.terms[id]
		idf := math.Log(1 + (float64(s.count)-float64(t.docs)+0.5)/(float64(t.docs)+0.5))
		query = append(query, queryTerm{id, idf, s.weight(idf, t.maxCount, t.minLength), toPoints(proximityShare * idf)})
	}
	slices.SortFunc(query, func(a, b queryTerm) int { return cmp.Compare(b.bound, a.bound) })
	return query
}
