package main

import (
	"slices"
	"strconv"
	"strings"

	"github.com/blevesearch/bleve/v2"
	"github.com/blevesearch/bleve/v2/analysis/lang/en"
	"github.com/blevesearch/bleve/v2/index/scorch"
	bleveapi "github.com/blevesearch/bleve_index_api"

	"github.com/sessioncore/sessioncore/memstore"
)

const (
	topMatches      = 5
	queriesPerRound = 200
)

// A finder returns the contents of the best matches of a query.
type finder func(query string) []string

// finderOurs adds the memories and asks once, since the first query builds the index.
func finderOurs(l *lab, texts []string) finder {
	s := memstore.New(memstore.Options{})
	must(s.AddBatch(l.ctx, asMemories(texts)))
	find := func(query string) (contents []string) {
		for _, m := range must(s.Recall(l.ctx, memstore.Query{Text: query, Limit: topMatches})) {
			contents = append(contents, m.Content)
		}
		return contents
	}
	find("first")
	return find
}

// Bleve searches fastest with everything in one batch, which makes one segment,
// but indexes faster in small batches. Each row gets the way that suits it.
func bleveWhole(l *lab, texts []string) finder     { return finderBleve(l, texts, len(texts)) }
func bleveInBatches(l *lab, texts []string) finder { return finderBleve(l, texts, 1000) }

// finderBleve indexes one stored field and nothing that the query does not need.
func finderBleve(l *lab, texts []string, batchSize int) finder {
	const name = "content"
	field := bleve.NewTextFieldMapping()
	field.Analyzer, field.IncludeInAll, field.IncludeTermVectors, field.DocValues = en.AnalyzerName, false, false, false
	mapping := bleve.NewIndexMapping()
	mapping.ScoringModel, mapping.DefaultMapping = bleveapi.BM25Scoring, bleve.NewDocumentStaticMapping()
	mapping.DefaultMapping.AddFieldMappingsAt(name, field)
	mapping.DefaultMapping.AddSubDocumentMapping("_all", bleve.NewDocumentDisabledMapping())
	index := must(bleve.NewUsing("", mapping, scorch.Name, scorch.Name, nil))
	l.closeAtEnd(index)

	batch := index.NewBatch()
	for i, text := range texts {
		check(batch.Index(strconv.Itoa(i), map[string]string{name: text}))
		if batch.Size() == batchSize || i == len(texts)-1 {
			check(index.Batch(batch))
			batch = index.NewBatch()
		}
	}
	return func(query string) (contents []string) {
		match := bleve.NewMatchQuery(query)
		match.SetField(name)
		request := bleve.NewSearchRequestOptions(match, topMatches, 0, false)
		request.Fields = []string{name}
		for _, hit := range must(index.Search(request)).Hits {
			content, _ := hit.Fields[name].(string)
			contents = append(contents, content)
		}
		return contents
	}
}

// recall asks queries without the skip commonest words.
func recall(build func(*lab, []string) finder, skip uint64) side {
	return func(l *lab, size int) round {
		texts, asked := corpus(size), queries(queriesPerRound, skip)
		find, due := build(l, texts), matchesDue(texts, asked)
		return func() reading {
			found := make([][]string, len(asked))
			r := timed(len(asked), func() {
				for i, query := range asked {
					found[i] = find(query)
				}
			})
			for i, query := range asked {
				expect("matches of "+query, len(found[i]), due[i])
				for _, content := range found[i] {
					expect("a match holds a word of "+query, shareWord(content, query), true)
				}
			}
			return r
		}
	}
}

// matchesDue counts the texts that hold a word of each query, up to topMatches.
func matchesDue(texts, asked []string) []int {
	askers := map[string][]int{}
	for i, query := range asked {
		for word := range strings.FieldsSeq(query) {
			askers[word] = append(askers[word], i)
		}
	}
	due, counted := make([]int, len(asked)), make([]int, len(asked))
	for n, text := range texts {
		for word := range strings.FieldsSeq(text) {
			for _, i := range askers[word] {
				if counted[i] != n+1 {
					due[i], counted[i] = due[i]+1, n+1
				}
			}
		}
		if slices.Min(due) >= topMatches {
			break
		}
	}
	for i := range due {
		due[i] = min(due[i], topMatches)
	}
	return due
}

func shareWord(a, b string) bool {
	words := strings.Fields(b)
	return slices.ContainsFunc(strings.Fields(a), func(word string) bool { return slices.Contains(words, word) })
}

// indexing times the way from texts to an index that answers.
func indexing(build func(*lab, []string) finder) side {
	return func(l *lab, size int) round {
		texts := corpus(size)
		return func() (r reading) {
			check(inLab(l.ctx, func(l *lab) {
				var find finder
				r = timed(1, func() { find = build(l, texts) })
				for _, text := range []string{texts[0], texts[size/2], texts[size-1]} {
					expect("a memory is found by its own text", slices.Contains(find(text), text), true)
				}
			}))
			return r
		}
	}
}
