package transcript_test

import (
	"context"
	"iter"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/transcript"
)

func tailOnce(h home, o transcript.TailOptions) []transcript.Event {
	var events []transcript.Event
	o.Once = true
	for e, err := range h.Tail(h.t.Context(), "s", o) {
		require.NoError(h.t, err)
		events = append(events, e)
	}
	return events
}

func TestTailSelectsAndResumes(t *testing.T) {
	h := newHome(t)
	for _, err := range h.Tail(t.Context(), "s", transcript.TailOptions{Once: true}) {
		require.ErrorIs(t, err, sessioncore.ErrNotFound)
	}
	text := legacy(`user_message {"content":"a"}`, `system {"content":"b"}`, `user_message {"content":"c"}`)
	h.write("s", text[:len(text)-9])
	first := tailOnce(h, transcript.TailOptions{FromStart: true})
	require.Equal(t, []string{"a", "b"}, texts(first))
	h.write("s", text)
	require.Equal(t, []string{"c"}, texts(tailOnce(h, transcript.TailOptions{From: first[1].Next})))
	require.Empty(t, tailOnce(h, transcript.TailOptions{}))
	require.Len(t, tailOnce(h, transcript.TailOptions{From: 9999}), 3)
	require.Equal(t, []string{"b", "c"}, texts(tailOnce(h, transcript.TailOptions{FromStart: true, Since: time.UnixMilli(2000)})))
	require.Equal(t, []string{"b"}, texts(tailOnce(h, transcript.TailOptions{FromStart: true, Types: []transcript.EventType{"system"}})))
}

func TestTailFollowsAFileThatIsReplaced(t *testing.T) {
	h := newHome(t)
	h.add("s", say("before"))
	next, stop := iter.Pull2(h.Tail(t.Context(), "s", transcript.TailOptions{PollInterval: time.Millisecond}))
	defer stop()
	expect := func(text string) {
		e, err, _ := next()
		require.NoError(t, err)
		require.Equal(t, []string{text}, texts([]transcript.Event{e}))
	}
	h.add("s", say("after"))
	expect("after")
	h.write("s", legacy(`user_message {"content":"short"}`))
	expect("short")
	h.write("s", legacy(`user_message {"content":"other"}`, `user_message {"content":"longer"}`))
	expect("other")
	expect("longer")
}

func TestTailWaitsForAMissingTranscriptUntilCancelled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := transcript.New(transcript.Options{})
		ctx, cancel := context.WithCancel(t.Context())
		var seen []transcript.Event
		go func() {
			for e, err := range s.Tail(ctx, "s", transcript.TailOptions{}) {
				assert.NoError(t, err)
				seen = append(seen, e)
			}
		}()
		time.Sleep(time.Minute)
		_, err := s.Append(ctx, "s", say("at last"))
		require.NoError(t, err)
		synctest.Wait()
		cancel()
		synctest.Wait()
		require.Equal(t, []string{"at last"}, texts(seen))
	})
}
