package modelcall_test

import (
	"context"
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/adapters"
	"github.com/sessioncore/sessioncore/host"
	"github.com/sessioncore/sessioncore/internal/fixtures"
	"github.com/sessioncore/sessioncore/internal/providertest"
	"github.com/sessioncore/sessioncore/llm"
	"github.com/sessioncore/sessioncore/stream"
)

// turn runs one turn in a host of its own, so a second turn in the same home
// starts from what is on disk. The tool answers "42".
func turn(t *testing.T, home string, model stream.Model, tool string) (answer stream.Response, runs int, err error) {
	t.Helper()
	files, err := adapters.OpenFiles(t.Context(), home, adapters.FilesOptions{})
	require.NoError(t, err)
	defer func() { require.NoError(t, files.Close()) }()
	h, err := host.Open(t.Context(), host.Config{Store: files, Model: model, Tools: []llm.Tool{{
		ToolSpec: llm.ToolSpec{Name: tool, Risk: sessioncore.RiskLow},
		Handler:  func(context.Context, llm.ToolCall) (string, error) { runs++; return "42", nil },
	}}})
	require.NoError(t, err)
	defer func() { require.NoError(t, h.Close()) }()
	s, err := h.OpenSession(t.Context(), host.SessionOptions{ID: "s"})
	require.NoError(t, err)
	answer, err = stream.Collect(s.Send(t.Context(), "go"))
	return answer, runs, err
}

func messagesOf(t *testing.T, req providertest.Request) []json.RawMessage {
	var body struct{ Messages []json.RawMessage }
	require.NoError(t, json.Unmarshal(req.Body, &body))
	return body.Messages
}

// recorded joins the JSON strings under a key, as they stand in a recording.
func recorded(data []byte, key string) (text string) {
	for _, m := range regexp.MustCompile(`"`+key+`":"((?:[^"\\]|\\.)*)"`).FindAllSubmatch(data, -1) {
		text += string(m[1])
	}
	return text
}

func TestAHostTurnRunsOnARecordedCall(t *testing.T) {
	for _, c := range []struct{ file, tool, call, result string }{
		{
			"ollama_tool.ndjson", "subtract",
			`{"role":"assistant","content":"CONTENT","tool_calls":[{"id":"call_REDACTED_1","function":{"index":0,"name":"subtract","arguments":{"x":2,"y":5}}}]}`,
			`{"role":"tool","content":"42","tool_name":"subtract","tool_call_id":"call_REDACTED_1"}`,
		},
		{
			"openai_chat_tool.sse", "multiply",
			`{"role":"assistant","content":null,"tool_calls":[{"id":"ID","type":"function","function":{"name":"multiply","arguments":"{\"a\":1231,\"b\":2331}"}}]}`,
			`{"role":"tool","content":"42","tool_call_id":"ID"}`,
		},
		{
			"anthropic_thinking_tool.sse", "fixed_version",
			`{"role":"assistant","content":[{"type":"thinking","thinking":"THINKING","signature":"SIGNATURE"},{"type":"tool_use","id":"ID","name":"fixed_version","input":{}}]}`,
			`{"role":"user","content":[{"type":"tool_result","tool_use_id":"ID","content":[{"type":"text","text":"42"}]}]}`,
		},
	} {
		provider, _, _ := strings.Cut(c.file, "_")
		t.Run(provider, func(t *testing.T) {
			data, home := fixtures.Read(t, "streams/"+c.file), t.TempDir()
			fill := strings.NewReplacer("CONTENT", recorded(data, "content"), "THINKING", recorded(data, "thinking"), "SIGNATURE", recorded(data, "signature"),
				"ID", regexp.MustCompile(`(call|toolu)_\w+`).FindString(string(data))).Replace
			server := providertest.New(t, append([]providertest.Response{{Body: data}}, providertest.Script(provider, say("It is 42."), say("Still."))...)...)
			model := open(provider, server.URL, nil)

			answer, runs, err := turn(t, home, model, c.tool)
			require.NoError(t, err)
			require.Equal(t, "It is 42.", answer.Text)
			require.Equal(t, 1, runs)
			second := messagesOf(t, server.Requests()[1])
			require.JSONEq(t, fill(c.call), string(second[len(second)-2]))
			require.JSONEq(t, fill(c.result), string(second[len(second)-1]))

			_, _, err = turn(t, home, model, c.tool)
			require.NoError(t, err)
			require.Equal(t, second, messagesOf(t, server.Requests()[2])[:len(second)], "the history as it is read back")
		})
	}
}

func TestAHostRunsNoCallOfABrokenStreamAndGoesOn(t *testing.T) {
	eachProvider(t, func(t *testing.T, provider string) {
		broken, home := textAndCall(), t.TempDir()
		broken.Hang = true // leaves out the stream's end
		if provider != "ollama" {
			broken.Calls[0].Args = json.RawMessage(`{"path":"a`)
		}
		server := providertest.New(t, providertest.Response{Body: providertest.Render(provider, broken).Body}, providertest.Render(provider, say("Fine.")))
		model := open(provider, server.URL, nil)

		_, runs, err := turn(t, home, model, "read")
		require.ErrorIs(t, err, sessioncore.ErrModel)
		require.Zero(t, runs)

		_, runs, err = turn(t, home, model, "read")
		require.NoError(t, err)
		require.Zero(t, runs)
		require.Contains(t, string(server.Requests()[1].Body), "Let me look")
		require.NotContains(t, string(server.Requests()[1].Body), `"c1"`)
	})
}
