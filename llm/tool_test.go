package llm_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/llm"
)

type sumArgs struct {
	A    int64  `json:"a" jsonschema:"the first term"`
	B    int64  `json:"b"`
	Note string `json:"note,omitempty"`
}

func call(args string) llm.ToolCall {
	return llm.ToolCall{ID: "c1", Name: "sum", Args: json.RawMessage(args)}
}

func ExampleNewTool() {
	type city struct {
		Name string `json:"name" jsonschema:"the city to look up"`
	}
	weather := llm.NewTool(
		llm.ToolSpec{Name: "weather", Description: "Tells the weather.", Risk: sessioncore.RiskLow, ReadOnly: true},
		func(_ context.Context, in city) (string, error) { return "Sunny in " + in.Name, nil })

	result := weather.Run(context.Background(), llm.ToolCall{ID: "1", Name: "weather", Args: []byte(`{"name":"Lisbon"}`)})
	fmt.Println(result.Content)
	// Output: Sunny in Lisbon
}

func TestTypedToolChecksItsArguments(t *testing.T) {
	runs := 0
	sum := llm.NewTool(llm.ToolSpec{Name: "sum"}, func(_ context.Context, in sumArgs) (map[string]int64, error) {
		runs++
		return map[string]int64{"a<b": in.A + in.B}, nil
	})
	assert.Contains(t, string(sum.Schema()), "the first term")

	for args, cause := range map[string]string{`{"a":1}`: `"b"`, `{"a":"x","b":1}`: "integer", `{"a":1`: "end of JSON"} {
		result := sum.Run(t.Context(), call(args))
		assert.True(t, result.IsError, args)
		assert.Contains(t, result.Content, cause)
	}
	assert.Zero(t, runs)

	want := llm.ToolResult{CallID: "c1", Name: "sum", Content: `{"a<b":9007199254740993}`}
	assert.Equal(t, want, sum.Run(t.Context(), call(`{"a":9007199254740993,"b":0}`)))
}

func TestTypedToolNeedsAnObjectAsInput(t *testing.T) {
	assert.PanicsWithValue(t, "llm.NewTool echo: the input type string is no struct or map", func() {
		llm.NewTool(llm.ToolSpec{Name: "echo"}, func(_ context.Context, s string) (string, error) { return s, nil })
	})
}

func TestFailureAndPanicAreResults(t *testing.T) {
	failing := llm.Tool{Handler: func(context.Context, llm.ToolCall) (string, error) { return "half done", errors.New("exit 1") }}
	assert.Equal(t, call("{}").Fail("exit 1\nhalf done"), failing.Run(t.Context(), call("{}")))

	panicking := llm.Tool{
		ToolSpec: llm.ToolSpec{Name: "sum", Risk: sessioncore.RiskLow},
		Handler:  func(context.Context, llm.ToolCall) (string, error) { panic("oops") },
		Rater:    func(json.RawMessage) sessioncore.Rating { panic("oops") },
	}
	assert.Equal(t, call("{}").Fail("tool sum panicked: oops"), panicking.Run(t.Context(), call("{}")))
	assert.Equal(t, sessioncore.RiskHigh, panicking.Rate(nil).Risk)
	assert.Equal(t, sessioncore.RiskHigh, llm.Tool{}.Rate(nil).Risk)
}

func TestCheckHistoryWantsEveryCallAnsweredOnce(t *testing.T) {
	asks := func(c llm.ToolCall) llm.Message {
		return llm.Message{Role: llm.RoleAssistant, Parts: []llm.Part{{Type: llm.PartToolCall, Call: &c}}}
	}
	user, ask, answer := llm.TextMessage(llm.RoleUser, "hi"), asks(call("{}")), llm.ResultMessage(call("{}").Fail("no"))

	require.NoError(t, llm.CheckHistory([]llm.Message{user, ask, answer, ask, answer}))
	for cause, history := range map[string][]llm.Message{
		"has no result":        {user, ask},
		"comes before":         {user, ask, user, answer},
		"answers no open call": {user, ask, answer, answer},
		"object of arguments":  {user, asks(call(`{"path":"a`)), answer},
	} {
		err := llm.CheckHistory(history)
		require.ErrorIs(t, err, sessioncore.ErrInvalid)
		assert.ErrorContains(t, err, cause)
	}
}

func TestCloneSharesNothing(t *testing.T) {
	original := llm.Message{Parts: []llm.Part{{Call: new(call(`{"a":1}`))}, {Result: &llm.ToolResult{Content: "ok"}}}}
	clone := original.Clone()
	clone.Parts[0].Call.Args[2], clone.Parts[1].Result.Content = 'z', "changed"
	assert.JSONEq(t, `{"a":1}`, string(original.Calls()[0].Args))
	assert.Equal(t, "ok", original.Results()[0].Content)
}

func TestNullLeavesOutOnlyAnOptionalArgument(t *testing.T) {
	type args struct {
		Path  string `json:"path"`
		Limit int    `json:"limit,omitempty"`
	}
	tool := llm.NewTool(llm.ToolSpec{Name: "read"}, func(_ context.Context, in args) (args, error) { return in, nil })
	run := func(args string) llm.ToolResult {
		return tool.Run(t.Context(), llm.ToolCall{ID: "c1", Name: "read", Args: []byte(args)})
	}
	require.JSONEq(t, `{"path":"a"}`, run(`{"path":"a","limit":null}`).Content)
	require.True(t, run(`{"path":null}`).IsError)
}
