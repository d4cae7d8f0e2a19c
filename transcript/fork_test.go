package transcript_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/llm"
	"github.com/sessioncore/sessioncore/transcript"
)

func TestForkDoesNotCountItsParentsTokens(t *testing.T) {
	h := newHome(t)
	h.add("ours", wholeTurn("turn_1", "go", 100)...)
	h.write("old", oldSession)
	for _, parent := range []string{"ours", "old"} {
		fork := parent + "-fork"
		_, err := h.Fork(t.Context(), parent, fork, "turn_1")
		require.NoError(t, err)
		require.NotContains(t, h.read(fork), `"token_usage"`)
		require.NotContains(t, h.read(fork), `}],"usage"`)
		h.add(fork, wholeTurn("t2", "on", 5)...)
		for id, want := range map[string]int64{parent: 100, fork: 5} {
			usage, err := h.Usage(t.Context(), id)
			require.NoError(t, err)
			require.Equal(t, want, usage.Total.TotalTokens, id)
		}
	}
	global, err := h.GlobalUsage(t.Context(), transcript.Filter{})
	require.NoError(t, err)
	require.EqualValues(t, 2*105, global.Total.TotalTokens)
}

func TestForkAtEachTurnGivesTheHistoryOfThatTime(t *testing.T) {
	h := newHome(t)
	h.add("s", transcript.Start(transcript.Header{Title: "first", Model: "m"}), transcript.SystemMessage("", transcript.KindRecall, "known"))
	anchors := []string{"", "t1", "t2", "t3"}
	then := [][]llm.Message{h.history("s").Messages()}
	for _, id := range anchors[1:] {
		events := wholeTurn(id, "do "+id, 1)
		if id == "t2" {
			events = slices.Insert(events, 1, transcript.Compact(id, transcript.Compacted(then[1], 4, "so far")))
		}
		h.add("s", events...)
		then = append(then, h.history("s").Messages())
	}
	h.add("s", wholeTurn("t4", "do t4", 1)[:3]...)
	require.NoError(t, h.Rename(t.Context(), "s", "latest"))
	source := h.read("s")

	for i, anchor := range anchors {
		id := "fork" + anchor
		dropped, err := h.Fork(t.Context(), "s", id, anchor)
		require.NoError(t, err)
		require.Len(t, dropped, 4-i)
		require.Equal(t, fmt.Sprint("do t", i+1), dropped[0].UserText)
		require.Equal(t, then[i], h.history(id).Messages())
		require.Len(t, h.history(id).Turns(), i)
		require.Equal(t, verified, h.verify(id))
		info, err := h.Get(t.Context(), id)
		require.NoError(t, err)
		require.Equal(t, transcript.Header{Title: "latest", Model: "m"}, info.Header)
		require.Equal(t, transcript.Origin{SessionID: "s", TurnID: anchor, Chain: "verified"}, info.ForkedFrom)
	}
	for want, args := range map[error][2]string{
		sessioncore.ErrState: {"new", "t4"}, sessioncore.ErrNotFound: {"new", "t9"}, sessioncore.ErrExists: {"s", "t1"},
	} {
		_, err := h.Fork(t.Context(), "s", args[0], args[1])
		require.ErrorIs(t, err, want)
	}
	require.NoFileExists(t, h.path("new"))
	require.Equal(t, source, h.read("s"))
}

func TestForkRecordsThatItsSourceWasTamperedWith(t *testing.T) {
	h := newHome(t)
	h.add("s", wholeTurn("t", "pay 5", 1)...)
	h.write("s", strings.Replace(h.read("s"), "pay 5", "pay 9", 1))
	_, err := h.Fork(t.Context(), "s", "fork", "t")
	require.NoError(t, err)
	info, err := h.Get(t.Context(), "fork")
	require.NoError(t, err)
	require.Equal(t, transcript.ChainTampered, info.ForkedFrom.Chain)
}
