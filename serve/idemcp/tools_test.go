package idemcp_test

import (
	"context"
	"encoding/json"
	"errors"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"

	"github.com/sessioncore/sessioncore/serve/idemcp"
)

var busy = editor{
	selection: &idemcp.Selection{
		File: "/w/a.go", LanguageID: "go", Text: "a < 你好",
		Range: idemcp.Range{Start: idemcp.Position{Line: 1, Character: 2}, End: idemcp.Position{Line: 1, Character: 8}},
	},
	diagnostics: map[string][]idemcp.Diagnostic{
		"":        {{File: "/w/b.go", Severity: idemcp.SeverityHint, Message: "unused"}},
		"/w/a.go": {{File: "/w/a.go", Severity: idemcp.SeverityError, Message: "undefined: a", Position: idemcp.Position{Line: 1, Character: 2}, Source: "vet"}},
	},
	tabs: []idemcp.Tab{{File: "/w/a.go", Active: true, LanguageID: "go", IsDirty: true}},
	diff: func(_ context.Context, d idemcp.Diff) (idemcp.DiffResult, error) {
		switch d.Title {
		case "accept":
			return idemcp.DiffResult{Outcome: idemcp.OutcomeAccepted, FinalText: new(*d.OriginalText + d.ModifiedText)}, nil
		case "comment":
			return idemcp.DiffResult{Outcome: idemcp.OutcomeChangesRequested, Comments: []idemcp.Comment{{Line: new(0), Note: "rename"}}}, nil
		case "fail":
			return idemcp.DiffResult{}, errors.New("no window")
		case "panic":
			panic("no window")
		}
		return idemcp.DiffResult{Outcome: idemcp.Outcome(d.Title)}, nil
	},
}

func call(t *testing.T, client *mcp.ClientSession, tool, args string) (text string, failed bool) {
	t.Helper()
	result, err := client.CallTool(t.Context(), &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(args)})
	require.NoError(t, err)
	require.Len(t, result.Content, 1)
	return result.Content[0].(*mcp.TextContent).Text, result.IsError
}

func TestExecuteCodeIsListedOnlyIfTheEditorCan(t *testing.T) {
	readOnly := func(e idemcp.Editor) map[string]bool {
		tools := map[string]bool{}
		for tool, err := range connect(t, e).Tools(t.Context(), nil) {
			require.NoError(t, err)
			tools[tool.Name] = tool.Annotations != nil && tool.Annotations.ReadOnlyHint
		}
		return tools
	}
	want := map[string]bool{"getActiveFile": true, "getSelection": true, "getDiagnostics": true, "getOpenEditors": true, "openDiff": false}
	require.Equal(t, want, readOnly(editor{}))
	want["executeCode"] = false
	require.Equal(t, want, readOnly(notebook{}))
}

func TestAnswers(t *testing.T) {
	full, empty, kernel := connect(t, busy), connect(t, editor{}), connect(t, notebook{busy})
	for _, c := range []struct {
		client           *mcp.ClientSession
		tool, args, want string
	}{
		{full, "getActiveFile", `{}`, `{"file":"/w/a.go","languageId":"go","isDirty":true,"cursor":{"line":1,"character":2}}`},
		{kernel, "getActiveFile", `{}`, `{"file":"/w/n.ipynb","languageId":"python","isDirty":false,"cursor":{"line":7,"character":0}}`},
		{empty, "getActiveFile", `{}`, `null`},
		{full, "getSelection", `{}`, `{"file":"/w/a.go","languageId":"go","selection":{"start":{"line":1,"character":2},"end":{"line":1,"character":8}},"text":"a < 你好"}`},
		{empty, "getSelection", `null`, `null`},
		{full, "getDiagnostics", `{}`, `{"diagnostics":[{"file":"/w/b.go","severity":"hint","message":"unused","line":0,"character":0}]}`},
		{full, "getDiagnostics", `{"path":"/w/a.go"}`, `{"diagnostics":[{"file":"/w/a.go","severity":"error","message":"undefined: a","line":1,"character":2,"source":"vet"}]}`},
		{empty, "getDiagnostics", `{}`, `{"diagnostics":[]}`},
		{full, "getOpenEditors", `{}`, `{"editors":[{"file":"/w/a.go","active":true,"languageId":"go","isDirty":true}]}`},
		{empty, "getOpenEditors", `{}`, `{"editors":[]}`},
		{full, "openDiff", `{"path":"a","originalText":"x","modifiedText":"y","title":"accept"}`, `{"outcome":"accepted","path":"a","finalText":"xy"}`},
		{full, "openDiff", `{"path":"a","originalText":"","modifiedText":"","title":"accept"}`, `{"outcome":"accepted","path":"a","finalText":""}`},
		{full, "openDiff", `{"path":"a","modifiedText":"y","title":"comment"}`, `{"outcome":"changes-requested","path":"a","comments":[{"line":0,"note":"rename"}]}`},
		{full, "openDiff", `{"path":"a","modifiedText":"y"}`, `{"outcome":"rejected","path":"a"}`},
		{full, "openDiff", `{"path":"a","modifiedText":"y","title":"maybe"}`, `{"outcome":"rejected","path":"a"}`},
		{kernel, "executeCode", `{"code":"1+1"}`, `{"success":true,"outputs":[{"mime":"text/plain","text":"ran 1+1"}]}`},
		{kernel, "executeCode", `{"code":"pass","timeout_ms":86400000}`, `{"success":true,"outputs":[]}`},
	} {
		got, failed := call(t, c.client, c.tool, c.args)
		require.False(t, failed, got)
		require.Equal(t, c.want, got, "%s %s", c.tool, c.args)
	}
}

func TestAFailedCallNamesItsCauseAndTheServerGoesOn(t *testing.T) {
	client := connect(t, notebook{busy})
	for _, c := range []struct{ tool, args, want string }{
		{"openDiff", `{"path":"a","modifiedText":"y","title":"panic"}`, "no window"},
		{"openDiff", `{"path":"a","modifiedText":"y","title":"fail"}`, "no window"},
		{"openDiff", `{"path":"a"}`, "modifiedText"},
		{"openDiff", `{"path":"","modifiedText":"y"}`, "the path is empty"},
		{"getDiagnostics", `{"path":7}`, "path"},
		{"executeCode", `{"code":"while True: pass","timeout_ms":1}`, "deadline exceeded"},
		{"executeCode", `{"code":"pass","timeout_ms":-1}`, "negative"},
		{"executeCode", `{"code":"pass","timeout_ms":86400001}`, "over the limit"},
	} {
		got, failed := call(t, client, c.tool, c.args)
		require.True(t, failed, got)
		require.Contains(t, got, c.want)
	}
}
