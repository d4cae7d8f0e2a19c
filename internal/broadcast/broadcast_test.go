package broadcast_test

import (
	"context"
	"iter"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/internal/broadcast"
)

func drain(events iter.Seq2[int, error]) (all []int, err error) {
	for v, err := range events {
		if err != nil {
			return all, err
		}
		all = append(all, v)
	}
	return all, nil
}

func TestSubscribersGetWhatFollowsTheirSubscription(t *testing.T) {
	var hub broadcast.Hub[int]
	hub.Publish(0)
	early := hub.Subscribe(t.Context())
	hub.Publish(1)
	late := hub.Subscribe(t.Context())
	go func() {
		hub.Publish(2)
		hub.Close()
	}()
	for _, c := range []struct {
		events iter.Seq2[int, error]
		want   []int
	}{{early, []int{1, 2}}, {late, []int{2}}} {
		got, err := drain(c.events)
		require.NoError(t, err)
		require.Equal(t, c.want, got)
	}
	got, err := drain(hub.Subscribe(t.Context()))
	require.NoError(t, err)
	require.Empty(t, got)
}

func TestASlowReaderGetsItsBacklogAndThenAnError(t *testing.T) {
	for published, want := range map[int]error{broadcast.Backlog: nil, broadcast.Backlog + 1: sessioncore.ErrLagged} {
		var hub broadcast.Hub[int]
		events := hub.Subscribe(t.Context())
		for i := range published {
			hub.Publish(i)
		}
		hub.Close()
		got, err := drain(events)
		require.ErrorIs(t, err, want)
		require.Len(t, got, broadcast.Backlog)
	}
}

func TestBreakingOrCancellingUnsubscribes(t *testing.T) {
	var hub broadcast.Hub[int]
	events := hub.Subscribe(t.Context())
	hub.Publish(1)
	require.True(t, hub.Active())
	for _, err := range events {
		require.NoError(t, err)
		break
	}
	require.False(t, hub.Active())

	ctx, cancel := context.WithCancel(t.Context())
	events = hub.Subscribe(ctx)
	cancel()
	_, err := drain(events)
	require.NoError(t, err)
	require.False(t, hub.Active())
}
