package consolidate_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sessioncore/sessioncore/consolidate"
	"github.com/sessioncore/sessioncore/stream/streamtest"
)

func TestWhatTheModelReadsAndStatesIsCut(t *testing.T) {
	text := func(n int) string { return strings.Repeat("长", n) }
	fact := func(over int) consolidate.Fact {
		return consolidate.Fact{Content: text(2000 + over), Category: text(200 + over), Tags: slices.Repeat([]string{text(200 + over)}, 16+over)}
	}
	for over := range 2 {
		answer, err := json.Marshal([]consolidate.Fact{fact(over)})
		require.NoError(t, err)
		model := streamtest.New(streamtest.Say(string(answer)))
		result := run(t, consolidate.Options{Memory: newMemory(), Model: model, Threshold: -1}, said("user", text(2000+over)))
		require.Equal(t, []consolidate.Fact{fact(0)}, result.Facts)
		require.Equal(t, `user: "`+text(2000)+"\"\n", model.Requests()[0].Messages[1].Text())
	}
}
