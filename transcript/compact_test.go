package transcript_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sessioncore/sessioncore/llm"
	"github.com/sessioncore/sessioncore/transcript"
)

func TestCutGivesValidHistoryForEverySize(t *testing.T) {
	h := newHome(t)
	h.add("s", transcript.SystemMessage("", "", "rules"))
	h.add("s", append(append(wholeTurn("t1", "one", 1), wholeTurn("t2", "two", 1)...), say("a long turn"))...)
	for i := range 3 {
		a, b := fmt.Sprint("a", i), fmt.Sprint("b", i)
		h.add("s", append(transcript.Message("", calling(a, b)), result("", b, "out"), result("", a, "out"))...)
	}
	messages := h.history("s").Messages()
	var cuts []int
	for keep := range transcript.Size(messages...) + 1 {
		cut := transcript.Cut(messages, keep)
		if len(cuts) == 0 || cuts[len(cuts)-1] != cut {
			cuts = append(cuts, cut)
		}
		if cut == 0 {
			require.LessOrEqual(t, transcript.Size(messages[1:]...), keep)
			continue
		}
		require.True(t, transcript.Size(messages[cut:]...) <= keep || cut == len(messages)-2)
		require.NoError(t, llm.CheckHistory(messages[:cut]))
		compacted := transcript.Compacted(messages, cut, "gist")
		require.NoError(t, llm.CheckHistory(compacted))
		require.Equal(t, []string{"system:rules", "user:Summary of the conversation so far:\ngist"}, outline(compacted[:2]))
		require.Equal(t, messages[cut:], compacted[2:])
	}
	require.Equal(t, []int{14, 12, 10, 9, 5, 0}, cuts, "steps of the last turn, then whole turns")
	require.Zero(t, transcript.Cut(nil, 0))
	require.Zero(t, transcript.Cut(messages[:2], 0))
}
