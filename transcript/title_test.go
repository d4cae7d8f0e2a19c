package transcript_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/transcript"
)

func TestTitlesAreLimited(t *testing.T) {
	ctx, s := t.Context(), transcript.New(transcript.Options{})
	full := strings.Repeat("a", transcript.MaxTitleSize)
	_, err := s.Create(ctx, "s", transcript.Start(transcript.Header{Title: full + "a"}))
	require.ErrorIs(t, err, sessioncore.ErrLimit)
	_, err = s.Create(ctx, "s", transcript.Start(transcript.Header{Title: full}))
	require.NoError(t, err)

	full = strings.ToUpper(full)
	require.NoError(t, s.Rename(ctx, "s", full))
	require.ErrorIs(t, s.Rename(ctx, "s", full+"A"), sessioncore.ErrLimit)
	info, err := s.Get(ctx, "s")
	require.NoError(t, err)
	require.Equal(t, full, info.Title)
}
