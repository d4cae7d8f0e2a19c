package stream_test

import (
	"context"
	"encoding/json"
	"errors"
	"iter"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sessioncore/sessioncore/llm"
	"github.com/sessioncore/sessioncore/stream"
)

var errBoom = errors.New("boom")

func token(text string) stream.Event { return stream.Event{Type: stream.EventToken, Text: text} }

// outline writes a stream as "start token:a end".
func outline(events iter.Seq2[stream.Event, error]) string {
	var words []string
	for ev, err := range events {
		word := string(ev.Type)
		if err != nil {
			word += ":" + err.Error()
		} else if ev.Text != "" {
			word += ":" + ev.Text
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

func TestNormalizeFramesEverySource(t *testing.T) {
	channel := make(chan string, 2)
	channel <- "a"
	channel <- "b"
	close(channel)
	start, end := stream.Event{Type: stream.EventStart}, stream.Event{Type: stream.EventEnd}

	for _, tc := range []struct {
		source any
		want   string
	}{
		{"hi", "start message:hi end"},
		{errBoom, "start error:boom end"},
		{func(context.Context) (string, error) { return "hi", nil }, "start message:hi end"},
		{func(context.Context) (string, error) { panic("x") }, "start error:the stream's source panicked: x end"},
		{channel, "start token:a token:b end"},
		{slices.Values([]string{"a"}), "start token:a end"},
		{[]stream.Event{start, start, token("a"), end, token("late"), end}, "start token:a end"},
		{[]stream.Event{{Type: stream.EventError, Err: errBoom}, token("late")}, "start error:boom end"},
		{func(yield func(string, error) bool) { _ = yield("a", nil) && yield("", errBoom) }, "start token:a error:boom end"},
		{map[string]any{"text": "hi"}, "start message:hi end"},
		{map[string]any{"message": map[string]any{"content": "hi"}, "error": nil}, "start message:hi end"},
		{map[string]any{"error": map[string]any{"message": "full"}}, "start error:full end"},
		{42, "start error:stream: invalid: a int is no source of events end"},
	} {
		assert.Equal(t, tc.want, outline(stream.Normalize(t.Context(), tc.source)))
	}
}

func TestLeavingEarlyReleasesTheSource(t *testing.T) {
	released := false
	for ev, err := range stream.Normalize(t.Context(), func(yield func(string) bool) {
		for !released {
			released = !yield("more")
		}
	}) {
		require.NoError(t, err)
		if ev.Type == stream.EventToken {
			break
		}
	}
	assert.True(t, released)
}

func TestCancellingEndsASilentChannel(t *testing.T) {
	ctx, cancel := context.WithCancelCause(t.Context())
	time.AfterFunc(time.Millisecond, func() { cancel(errBoom) })
	assert.Equal(t, "start error:boom end", outline(stream.Normalize(ctx, make(chan stream.Event))))
}

func TestAReadersPanicIsItsOwn(t *testing.T) {
	assert.PanicsWithValue(t, "mine", func() {
		for ev, err := range stream.Normalize(t.Context(), []string{"a"}) {
			require.NoError(t, err)
			if ev.Type == stream.EventToken {
				panic("mine")
			}
		}
	})
}

func TestCollectKeepsOrderAndLetsAMessageReplaceTokens(t *testing.T) {
	call := llm.ToolCall{ID: "1", Name: "ls", Args: []byte("{}")}
	events := []stream.Event{{Type: stream.EventToken, Text: "hm", Thinking: true}, token("a"), token("b"), {Type: stream.EventToolCall, Call: &call}}
	parts := func(text string) []llm.Part {
		return []llm.Part{{Type: llm.PartThinking, Text: "hm"}, {Type: llm.PartText, Text: text}, {Type: llm.PartToolCall, Call: &call}}
	}

	got, err := stream.Collect(stream.Normalize(t.Context(), events))
	require.NoError(t, err)
	assert.Equal(t, "ab", got.Text)
	assert.Equal(t, parts("ab"), got.Message.Parts)
	assert.Nil(t, got.Usage)

	got, err = stream.Collect(stream.Normalize(t.Context(), append(events, stream.Event{Type: stream.EventMessage, Text: "whole"})))
	require.NoError(t, err)
	assert.Equal(t, "whole", got.Text)
	assert.Equal(t, parts("whole"), got.Message.Parts)
}

func TestAFailedStreamKeepsItsTextAndUsage(t *testing.T) {
	usage := &llm.Usage{InputTokens: 7}
	got, err := stream.Collect(stream.Normalize(t.Context(), []stream.Event{
		token("half"), {Type: stream.EventError, Err: errBoom}, {Type: stream.EventEnd, Usage: usage},
	}))
	require.ErrorIs(t, err, errBoom)
	assert.Equal(t, "half", got.Text)
	assert.Equal(t, usage, got.Usage)
}

func TestAPanickingCallbackDoesNotStopTheStream(t *testing.T) {
	var seen []string
	got, err := stream.Router{
		OnEvent: func(stream.Event) { panic("x") },
		OnToken: func(text string) { seen = append(seen, text) },
	}.Route(stream.Normalize(t.Context(), []string{"a", "b"}))
	require.NoError(t, err)
	assert.Equal(t, "ab", got.Text)
	assert.Equal(t, []string{"a", "b"}, seen)
}

func TestATokenThroughTheRouterAllocatesNothing(t *testing.T) {
	tokens := slices.Repeat([]string{"word "}, 10_000)
	router := stream.Router{OnToken: func(string) {}}
	perStream := testing.AllocsPerRun(3, func() { _, _ = router.Route(stream.Normalize(t.Context(), tokens)) })
	assert.Less(t, perStream, 60.0, "only the frame and the growth of one buffer may allocate")
}

func TestEventsRoundTripThroughTheWire(t *testing.T) {
	for wire, ev := range map[string]stream.Event{
		`{"type":"start","ts":5}`:                                       {Type: stream.EventStart, Time: time.UnixMilli(5)},
		`{"type":"token","text":"a","thinking":true}`:                   {Type: stream.EventToken, Text: "a", Thinking: true},
		`{"type":"message","content":""}`:                               {Type: stream.EventMessage},
		`{"type":"tool_call","id":"1","tool":"ls","args":{}}`:           {Type: stream.EventToolCall, Call: &llm.ToolCall{ID: "1", Name: "ls", Args: []byte("{}")}},
		`{"type":"tool_result","id":"1","result":"no","is_error":true}`: {Type: stream.EventToolResult, Result: &llm.ToolResult{CallID: "1", Content: "no", IsError: true}},
		`{"type":"error","error":"boom"}`:                               {Type: stream.EventError, Err: errBoom},
		`{"type":"end","usage":{"input_tokens":1,"output_tokens":0}}`:   {Type: stream.EventEnd, Usage: &llm.Usage{InputTokens: 1}},
	} {
		encoded, err := json.Marshal(ev)
		require.NoError(t, err)
		assert.JSONEq(t, wire, string(encoded))
		var decoded stream.Event
		require.NoError(t, json.Unmarshal(encoded, &decoded))
		assert.Equal(t, ev, decoded)
	}
}
