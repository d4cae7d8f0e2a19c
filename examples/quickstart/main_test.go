package main

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sessioncore/sessioncore/internal/providertest"
	"github.com/sessioncore/sessioncore/stream/streamtest"
)

func TestTheScriptedRunLeavesNothingBehind(t *testing.T) {
	tmp := t.TempDir()
	t.Setenv("TMPDIR", tmp)
	model, err := newModel("", "", "")
	require.NoError(t, err)
	require.NoError(t, run(t.Context(), model, ""))
	left, err := os.ReadDir(tmp)
	require.NoError(t, err)
	assert.Empty(t, left)
}

func TestEachProviderGetsTheResumedHistoryAndTheMemory(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "test")
	t.Setenv("ANTHROPIC_API_KEY", "test")
	for _, provider := range providertest.Providers() {
		say := streamtest.Say
		server := providertest.New(t, providertest.Script(provider, streamtest.Call("book_table", `{"people":2}`), say("a"), say("b"), say("c"))...)
		model, err := newModel(provider, "any", server.URL)
		require.NoError(t, err)
		require.NoError(t, run(t.Context(), model, t.TempDir()))

		requests := server.Requests()
		require.Len(t, requests, 4)
		assert.Contains(t, string(requests[2].Body), "booked for 2")
		assert.Contains(t, string(requests[3].Body), "I prefer tables by the window")
		assert.NotContains(t, string(requests[3].Body), "For how many")
	}
}
