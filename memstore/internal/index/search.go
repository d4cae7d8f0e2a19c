package index

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/sessioncore/sessioncore/memstore/internal/top"
)

// A search gives the result of scoring every document, but scores few.
//
// It first marks in each document which of the query's terms it holds, which is
// cheap. It then walks the postings of the terms, those worth most first. The
// marks of a document and its neighbours bound its score, and only one whose
// bound reaches the results so far is scored. The walk ends when all remaining
// terms together could not reach them.
//
// Searches are reused, because their tables are as large as the index.
type search struct {
	*corpus
	perLength float64 // lengthEffect over the mean length
	query     []queryTerm
	groups    []group
	keep      func(ID) bool
	results   *top.List[result]
	bar       points // a document with less is not among the results

	marks    []mark  // by ID; zero between searches
	slots    []int32 // by termID, 1 + the place in query; zero between searches
	tallies  []tally // by place in query
	credited []int32 // the tallies in use
}

// A mark has a bit for each group that a document holds, and the bit visited.
type mark uint32

const (
	maxGroups      = 31
	visited   mark = 1 << maxGroups
)

// A group is the terms that share a bit: just one, except that the last group
// takes all that remain of a long query.
type group struct {
	terms        []queryTerm
	bound, bonus points // summed over the terms
}

type result struct {
	score    points
	priority float64
	order    ID
	id       ID
}

func compareResults(a, b result) int {
	return cmp.Or(cmp.Compare(b.score, a.score), cmp.Compare(b.priority, a.priority), cmp.Compare(a.order, b.order))
}

// A Hit is a document's value with its score.
type Hit[V any] struct {
	Value V
	Score float64
}

// Search returns the best matches of text among the documents that keep accepts,
// the best first. limit is at least 1.
func (x *Index[V]) Search(text string, limit int, keep func(V) bool) []Hit[V] {
	s, _ := x.searches.Get().(*search)
	if s == nil {
		s = &search{corpus: &x.corpus}
	}
	s.results, s.bar = top.New(limit, compareResults), 0
	s.keep = func(id ID) bool { return keep(x.values[id]) }
	s.begin(text)
	s.walk()
	s.end()
	results := s.results.Sorted()
	x.searches.Put(s)

	hits := make([]Hit[V], len(results))
	for i, r := range results {
		hits[i] = Hit[V]{x.values[r.id], float64(r.score) / pointsPerUnit}
	}
	return hits
}

func (s *search) begin(text string) {
	s.perLength = lengthEffect * float64(s.count) / float64(max(s.length, 1))
	s.query, s.groups = s.parse(text), s.groups[:0]
	s.marks = resized(s.marks, len(s.docs))
	s.slots = resized(s.slots, len(s.terms))
	s.tallies = resized(s.tallies, len(s.query))
	for slot, q := range s.query {
		s.slots[q.id] = int32(slot + 1)
		i := min(slot, maxGroups-1)
		if i == slot {
			s.groups = append(s.groups, group{})
		}
		g := &s.groups[i]
		g.terms, g.bound, g.bonus = s.query[i:slot+1], g.bound+q.bound, g.bonus+q.bonus
		marks, bit := s.marks, mark(1)<<i
		for _, p := range s.terms[q.id].postings {
			marks[p.doc] |= bit
		}
	}
}

// resized returns a table of n zeros, given one that holds only zeros.
func resized[T any](table []T, n int) []T { return slices.Grow(table[:0], n)[:n] }

func (s *search) end() {
	for _, q := range s.query {
		s.slots[q.id] = 0
	}
	for _, q := range s.query {
		postings := s.terms[q.id].postings
		if len(postings) > len(s.marks)/16 { // then wiping is quicker
			clear(s.marks)
			return
		}
		for _, p := range postings {
			s.marks[p.doc] = 0
		}
	}
}

func (s *search) walk() {
	var remaining points
	for _, g := range s.groups {
		remaining += g.bound + g.bonus
	}
	for i, g := range s.groups {
		// A document not yet visited has no earlier group in it or around it.
		if remaining < s.bar {
			return
		}
		for _, q := range g.terms {
			s.visitAll(s.terms[q.id].postings, i)
		}
		remaining -= g.bound + g.bonus
		s.results.Sorted() // which raises the bar as far as it will go
		s.noteBar()
	}
}

// visitAll reads the lengths of a batch of postings before it visits them. They
// lie all over memory, and in a loop that decides nothing the processor fetches
// many at once, each with its neighbours.
func (s *search) visitAll(postings []posting, i int) {
	var lengths [64]int32
	for batch := range slices.Chunk(postings, len(lengths)) {
		for n, p := range batch {
			lengths[n] = s.links[p.doc].length
		}
		for n, p := range batch {
			if lengths[n] != 0 {
				s.visitAround(p, lengths[n], i)
			}
		}
	}
}

// visitAround visits the document of a posting of group i, and the matches that
// may borrow from it.
func (s *search) visitAround(p posting, length int32, i int) {
	g, bit := &s.groups[i], mark(1)<<i
	around := s.neighbours(p.doc)
	if s.marks[p.doc]&visited == 0 {
		own := g.bound
		if len(g.terms) == 1 {
			own = s.weight(g.terms[0].idf, p.count, length)
		}
		s.visit(p.doc, s.bound(p.doc, &around, bit, own))
	}
	for _, n := range around {
		// One that holds the group has a posting of its own, which bounds it better.
		if m := s.marks[n]; m != 0 && m&(visited|bit) == 0 {
			its := s.neighbours(n)
			s.visit(n, s.bound(n, &its, 0, 0))
		}
	}
}

// bound returns the most that a document can score, given that it gets at most
// weight for holding the group known.
func (s *search) bound(id ID, around *[4]ID, known mark, weight points) (total points) {
	own := s.marks[id]
	near := s.marks[around[0]] | s.marks[around[1]]
	far := s.marks[around[2]] | s.marks[around[3]]
	several := own&(own-1) != 0
	for rest := (own | near | far) &^ visited; rest != 0; rest &= rest - 1 {
		g, bit := &s.groups[bits.TrailingZeros32(uint32(rest))], rest&-rest
		var most points
		switch {
		case own&^known&bit != 0:
			most = g.bound
		case near&bit != 0:
			most = g.bound.percent(nearPercent)
		case far&bit != 0:
			most = g.bound.percent(farPercent)
		}
		if bit == known {
			most = max(most, weight)
		}
		if own&bit != 0 && (several || len(g.terms) > 1) {
			most += g.bonus
		}
		total += most
	}
	return total
}

// visit scores a document, unless its bound shows that it is no result.
func (s *search) visit(id ID, bound points) {
	s.marks[id] |= visited
	if bound < s.bar {
		return
	}
	d := &s.docs[id]
	r := result{bound, d.priority, d.order, id}
	if bar, full := s.results.Bar(); full && compareResults(r, bar) > 0 || !s.keep(id) {
		return
	}
	r.score = s.score(id)
	s.results.Add(r)
	s.noteBar()
}

func (s *search) noteBar() {
	if bar, full := s.results.Bar(); full {
		s.bar = bar.score
	}
}
