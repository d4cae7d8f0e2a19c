package trace_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/trace"
)

// ticking returns a recorder that stamps event n with millisecond n.
func ticking(capacity int) *trace.Recorder {
	var ms int64
	return trace.New(trace.Options{Capacity: capacity, Now: func() time.Time { ms++; return time.UnixMilli(ms) }})
}

func record(t *testing.T, r *trace.Recorder, session string, types ...trace.EventType) {
	for _, eventType := range types {
		assert.NoError(t, r.Record(session, eventType, trace.Payload{CostUSD: 0.25, InputTokens: 10, OutputTokens: 1}))
	}
}

func seqs(events []trace.Event) []int {
	var all []int
	for _, e := range events {
		all = append(all, int(e.Seq))
	}
	return all
}

func TestListSelectsTheNewestOldestFirst(t *testing.T) {
	r := ticking(5)
	record(t, r, "a", "message", "message", "hook", "error")
	record(t, r, "b", "state", "message")
	record(t, r, "a", "message")
	require.Equal(t, []int{3, 4, 5, 6, 7}, seqs(r.List(trace.Filter{})))
	require.Equal(t, []int{4, 7}, seqs(r.List(trace.Filter{SessionID: "a", Limit: 2})))
	require.Equal(t, []int{3, 5}, seqs(r.List(trace.Filter{Types: []trace.EventType{"hook", "state"}})))
	require.Equal(t, []int{4, 5}, seqs(r.List(trace.Filter{Since: time.UnixMilli(4), Until: time.UnixMilli(5)})))

	require.Equal(t, []string{"a", "b"}, r.Sessions())
	require.Equal(t, 3, r.Clear("a"))
	require.Zero(t, r.Clear(""))
	require.Equal(t, []string{"b"}, r.Sessions())
	require.Zero(t, r.Summary("a").Count)
	record(t, r, "b", "cost")
	require.Equal(t, []int{5, 6, 8}, seqs(r.List(trace.Filter{})))
}

func TestSummaryCountsEvictedEvents(t *testing.T) {
	r := ticking(1)
	record(t, r, "a", "cost", "error", "cost", "message")
	data, err := json.Marshal([]any{r.Summary("a"), r.List(trace.Filter{})})
	require.NoError(t, err)
	require.JSONEq(t, `[{"sessionId":"a","count":4,"firstTs":1,"lastTs":4,"byType":{"cost":2,"error":1,"message":1},"errors":1,"costUsd":0.5,"inputTokens":20,"outputTokens":2},
		[{"sessionId":"a","type":"message","ts":4,"seq":4,"payload":{"costUsd":0.25,"inputTokens":10,"outputTokens":1}}]]`, string(data))
}

func TestConcurrentRecordingLosesNothing(t *testing.T) {
	r := trace.New(trace.Options{})
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			for range 3000 {
				record(t, r, "a", "hook")
			}
		})
	}
	wg.Wait()
	require.Equal(t, 12000, r.Summary("a").Count)
	require.Len(t, r.List(trace.Filter{}), trace.DefaultLimit)
	require.Len(t, r.List(trace.Filter{Limit: -1}), trace.DefaultCapacity)
	require.Zero(t, testing.AllocsPerRun(100, func() { _ = r.Record("a", trace.EventHook, trace.Payload{Name: "x"}) }))
}

func TestMemoryIsBounded(t *testing.T) {
	r := ticking(2)
	fits := strings.Repeat("a", trace.MaxTextSize)
	require.NoError(t, r.Record("0", "message", trace.Payload{Text: fits, Extra: []byte(strconv.Quote(fits[2:]))}))
	require.NoError(t, r.Record("0", "message", trace.Payload{Text: fits[2:] + "你"}))
	events := r.List(trace.Filter{})
	require.False(t, events[0].Payload.Truncated)
	require.Equal(t, trace.Payload{Text: fits[2:], Truncated: true}, events[1].Payload)
	require.ErrorIs(t, r.Record("0", "message", trace.Payload{Extra: []byte(strconv.Quote(fits[1:]))}), sessioncore.ErrLimit)

	for i := range trace.MaxSessions {
		record(t, r, strconv.Itoa(i), "state")
	}
	require.Equal(t, 1, r.Summary("1").Count)
	record(t, r, "0", "state")
	record(t, r, "one more", "state")
	require.Equal(t, 4, r.Summary("0").Count)
	require.Zero(t, r.Summary("1").Count)
}

func TestMalformedEventsAreRefused(t *testing.T) {
	r := ticking(2)
	_, err := trace.ParseEventType("gossip")
	for _, err := range []error{
		err,
		r.Record("", "message", trace.Payload{}),
		r.Record("a", "gossip", trace.Payload{}),
		r.Record("a", "cost", trace.Payload{CostUSD: math.NaN()}),
		r.Record("a", "hook", trace.Payload{Extra: []byte("{")}),
	} {
		require.ErrorIs(t, err, sessioncore.ErrInvalid)
	}
	require.Empty(t, r.Sessions())
}

func TestAStuckSinkBlocksNothingAndItsFailuresAreReported(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		release, full := make(chan struct{}), errors.New("disk full")
		var got []trace.Event
		var failures []error
		r := trace.New(trace.Options{
			OnSinkError: func(err error) { failures = append(failures, err) },
			Sink: func(e trace.Event) error {
				<-release
				switch got = append(got, e); e.Seq {
				case 1:
					return full
				case 2:
					panic("bug")
				}
				return nil
			},
		})
		record(t, r, "a", "hook")
		synctest.Wait()
		for range trace.MaxSinkBacklog + 3 {
			record(t, r, "a", "hook")
		}
		close(release)
		require.NoError(t, r.Close())
		record(t, r, "a", "hook")
		require.NoError(t, r.Close())

		require.Len(t, got, trace.MaxSinkBacklog+1)
		require.IsIncreasing(t, seqs(got))
		require.Len(t, failures, 3)
		require.ErrorIs(t, failures[0], full)
		require.ErrorIs(t, failures[1], sessioncore.ErrLagged)
		require.ErrorContains(t, failures[1], "missed 3")
		require.ErrorContains(t, failures[2], "bug")
	})
}

func BenchmarkRecordWithTheRingFull(b *testing.B) {
	r, p := trace.New(trace.Options{}), trace.Payload{Role: "user", Text: "hello"}
	for range trace.DefaultCapacity {
		require.NoError(b, r.Record("a", trace.EventMessage, p))
	}
	b.ReportAllocs()
	for b.Loop() {
		if err := r.Record("a", trace.EventMessage, p); err != nil {
			b.Fatal(err)
		}
	}
}

func Example() {
	recorder := trace.New(trace.Options{Capacity: 2})
	for range 3 {
		if err := recorder.Record("demo", trace.EventCost, trace.Payload{InputTokens: 100}); err != nil {
			fmt.Println(err)
		}
	}
	fmt.Println(len(recorder.List(trace.Filter{})), "events kept")
	fmt.Println(recorder.Summary("demo").InputTokens, "tokens in all")
	// Output:
	// 2 events kept
	// 300 tokens in all
}
