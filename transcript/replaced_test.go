package transcript_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sessioncore/sessioncore/store"
	"github.com/sessioncore/sessioncore/transcript"
)

func TestTheChainSurvivesAReplacementOfTheSameLength(t *testing.T) {
	ctx, now := t.Context(), time.UnixMilli(1.8e12)
	for name, write := range map[string]func(*transcript.Store, *transcript.History) error{
		"rename": func(s *transcript.Store, _ *transcript.History) error { return s.Rename(ctx, "s", "New") },
		"append after a refresh": func(_ *transcript.Store, h *transcript.History) error {
			require.NoError(t, h.Refresh(ctx))
			return h.Append(ctx, say("next"))
		},
		"append after a pause": func(s *transcript.Store, _ *transcript.History) error {
			now = now.Add(2 * time.Second)
			_, err := s.Append(ctx, "s", say("next"))
			return err
		},
	} {
		options := transcript.Options{Store: store.NewMemory(), Now: func() time.Time { return now }}
		ours, other := transcript.New(options), transcript.New(options)
		_, err := ours.Create(ctx, "s", say("zero"))
		require.NoError(t, err)
		history, err := ours.History(ctx, "s")
		require.NoError(t, err)
		require.NoError(t, history.Append(ctx, say("one")))

		require.NoError(t, other.Remove(ctx, "s"))
		_, err = other.Create(ctx, "s", say("zero"), say("two"))
		require.NoError(t, err)

		require.NoError(t, write(ours, history))
		verdict, err := ours.Verify(ctx, "s")
		require.NoError(t, err)
		assert.Equal(t, verified, verdict, name)
	}
}
