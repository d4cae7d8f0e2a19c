package main

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sessioncore/sessioncore/internal/providers"
	"github.com/sessioncore/sessioncore/stream"
)

func TestEveryPartIsDoneOnceAndWeighed(t *testing.T) {
	var out strings.Builder
	require.NoError(t, run(t.Context(), &out, providers.Choice{}, t.TempDir(), false))
	for _, j := range jobs {
		for _, p := range j.parts {
			assert.Equal(t, 1, strings.Count(out.String(), p.finding), p.title)
		}
	}
	assert.Regexp(t, `(?s)All 3 findings.*All 2 findings.*Roll back[^\n]*\nmoderator: All 3 findings`, out.String())
}

func TestEachJobIsOneStream(t *testing.T) {
	var out strings.Builder
	require.NoError(t, run(t.Context(), &out, providers.Choice{}, "", true))
	var types []stream.EventType
	for line := range strings.Lines(out.String()) {
		var ev stream.Event
		require.NoError(t, json.Unmarshal([]byte(line), &ev))
		types = append(types, ev.Type)
	}
	assert.Equal(t, slices.Repeat([]stream.EventType{stream.EventStart, stream.EventMessage, stream.EventEnd}, len(jobs)), slices.Compact(types))
}
