package memstore_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sessioncore/sessioncore/internal/fixtures"
	"github.com/sessioncore/sessioncore/memstore"
	"github.com/sessioncore/sessioncore/store"
)

type labelledSet struct {
	Name     string
	Memories []memstore.Memory
	Queries  []struct {
		Query    string
		Relevant []string
	}
}

// recallSum adds up, over the queries, the share of relevant memories in the top 5.
func (set labelledSet) recallSum(t *testing.T, s *memstore.Store) (sum float64) {
	for _, q := range set.Queries {
		for _, m := range recall(t, s, memstore.Query{Text: q.Query, Limit: 5}) {
			if slices.Contains(q.Relevant, m.ID) {
				sum += 1 / float64(len(q.Relevant))
			}
		}
	}
	return sum
}

// sample returns the ids and relevances that every tenth query recalls.
func (set labelledSet) sample(t *testing.T, s *memstore.Store) (ranking []string) {
	for i := 0; i < len(set.Queries); i += 10 {
		for _, m := range recall(t, s, memstore.Query{Text: set.Queries[i].Query}) {
			ranking = append(ranking, fmt.Sprint(m.ID, " ", m.Relevance))
		}
	}
	return ranking
}

func TestRecallQuality(t *testing.T) {
	for file, threshold := range map[string]float64{"locomo-half.json": 0.60, "cmrc2018-trial.json": 0.99} {
		t.Run(file, func(t *testing.T) {
			t.Parallel()
			var sets []labelledSet
			require.NoError(t, json.Unmarshal(fixtures.Read(t, "recall/"+file), &sets))
			var total, queries float64
			for _, set := range sets {
				backing := store.NewMemory()
				oneByOne := memstore.New(memstore.Options{Store: backing})
				for _, m := range set.Memories {
					add(t, oneByOne, m)
					found(t, oneByOne, "keeps the index current")
				}
				batch := memstore.New(memstore.Options{})
				_, err := batch.AddBatch(t.Context(), set.Memories)
				require.NoError(t, err)

				sum := set.recallSum(t, batch)
				want := set.sample(t, batch)
				assert.Equal(t, want, set.sample(t, oneByOne), "added one by one")
				assert.Equal(t, want, set.sample(t, memstore.New(memstore.Options{Store: backing})), "reopened")
				t.Logf("%s: %.3f", set.Name, sum/float64(len(set.Queries)))
				total, queries = total+sum, queries+float64(len(set.Queries))
			}
			t.Logf("recall@5 over %v queries: %.3f", queries, total/queries)
			assert.GreaterOrEqual(t, total/queries, threshold)
		})
	}
}
