package idemcp

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/internal/guard"
	"github.com/sessioncore/sessioncore/internal/jsonx"
)

func addTools(srv *mcp.Server, editor Editor) {
	srv.AddReceivingMiddleware(dropNulls)
	t := tools{editor}
	add(srv, reader("getActiveFile", "Get the file that has the focus, with its language and cursor but no text. Null if there is none."), t.activeFile)
	add(srv, reader("getSelection", "Get the selected text, with its file and range. Null if no file has the focus."), t.selection)
	add(srv, reader("getDiagnostics", "Get the errors and warnings that the IDE shows."), t.diagnostics)
	add(srv, reader("getOpenEditors", "List the open files, and which have unsaved changes."), t.openEditors)
	add(srv, &mcp.Tool{Name: "openDiff", Description: "Show a change to a file, and wait until the user accepts it, rejects it or asks for changes."}, t.openDiff)
	if runner, ok := editor.(CodeRunner); ok {
		add(srv, &mcp.Tool{Name: "executeCode", Description: "Run code in the IDE's active kernel, and get its outputs."},
			func(ctx context.Context, in codeArgs) (Execution, error) { return executeCode(ctx, runner, in) })
	}
}

// dropNulls leaves out the arguments that are null, as models write those that
// they have no use for. The SDK's validation would refuse the call.
func dropNulls(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		var args map[string]json.RawMessage
		if call, ok := req.GetParams().(*mcp.CallToolParamsRaw); ok && call != nil && json.Unmarshal(call.Arguments, &args) == nil {
			maps.DeleteFunc(args, func(_ string, value json.RawMessage) bool { return string(value) == "null" })
			call.Arguments, _ = jsonx.Marshal(args) // It was decoded from JSON.
		}
		return next(ctx, method, req)
	}
}

func reader(name, description string) *mcp.Tool {
	return &mcp.Tool{Name: name, Description: description, Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true}}
}

// requestKey holds the context of the HTTP request. The SDK gives a tool that
// context's values, but for most protocol versions not its end.
type requestKey struct{}

// add registers a tool whose answer is JSON text. The SDK's typed output would
// turn null into an object of zeros.
func add[In, Out any](srv *mcp.Server, tool *mcp.Tool, run func(context.Context, In) (Out, error)) {
	mcp.AddTool(srv, tool, func(ctx context.Context, _ *mcp.CallToolRequest, in In) (*mcp.CallToolResult, any, error) {
		if request, ok := ctx.Value(requestKey{}).(context.Context); ok {
			ctx = request
		}
		out, err := guard.Call(tool.Name, func() (Out, error) { return run(ctx, in) })
		if err != nil {
			return nil, nil, err
		}
		text, err := jsonx.Marshal(out)
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: string(text)}}}, nil, err
	})
}

type tools struct{ editor Editor }

func (t tools) activeFile(ctx context.Context, _ struct{}) (*ActiveFile, error) {
	if e, ok := t.editor.(ActiveFiler); ok {
		return e.ActiveFile(ctx)
	}
	s, err := t.editor.Selection(ctx)
	if s == nil || err != nil {
		return nil, err
	}
	tabs, err := t.editor.OpenEditors(ctx)
	dirty := slices.ContainsFunc(tabs, func(tab Tab) bool { return tab.File == s.File && tab.IsDirty })
	return &ActiveFile{File: s.File, LanguageID: s.LanguageID, IsDirty: dirty, Cursor: s.Range.Start}, err
}

func (t tools) selection(ctx context.Context, _ struct{}) (*Selection, error) {
	return t.editor.Selection(ctx)
}

type diagnosticsArgs struct {
	Path string `json:"path,omitempty" jsonschema:"Only this file; by default all"`
}

func (t tools) diagnostics(ctx context.Context, in diagnosticsArgs) (map[string][]Diagnostic, error) {
	found, err := t.editor.Diagnostics(ctx, in.Path)
	return map[string][]Diagnostic{"diagnostics": list(found)}, err
}

func (t tools) openEditors(ctx context.Context, _ struct{}) (map[string][]Tab, error) {
	tabs, err := t.editor.OpenEditors(ctx)
	return map[string][]Tab{"editors": list(tabs)}, err
}

func (t tools) openDiff(ctx context.Context, diff Diff) (DiffResult, error) {
	if diff.Path == "" {
		return DiffResult{}, fmt.Errorf("openDiff: %w: the path is empty", sessioncore.ErrInvalid)
	}
	result, err := t.editor.OpenDiff(ctx, diff)
	if err != nil && ctx.Err() != nil { // nobody answered in time
		result, err = DiffResult{}, nil
	}
	if result.Outcome != OutcomeAccepted && result.Outcome != OutcomeChangesRequested {
		result.Outcome = OutcomeRejected
	}
	result.Path = cmp.Or(result.Path, diff.Path)
	return result, err
}

type codeArgs struct {
	Code      string `json:"code" jsonschema:"The code to run"`
	TimeoutMS int64  `json:"timeout_ms,omitempty" jsonschema:"How long it may run, in milliseconds"`
}

func executeCode(ctx context.Context, runner CodeRunner, in codeArgs) (Execution, error) {
	switch {
	case in.TimeoutMS < 0:
		return Execution{}, fmt.Errorf("executeCode: %w: timeout_ms is negative", sessioncore.ErrInvalid)
	case in.TimeoutMS > MaxCodeTimeout.Milliseconds():
		return Execution{}, fmt.Errorf("executeCode: %w: timeout_ms is more than %d", sessioncore.ErrLimit, MaxCodeTimeout.Milliseconds())
	}
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(time.Duration(in.TimeoutMS)*time.Millisecond, DefaultCodeTimeout))
	defer cancel()
	result, err := runner.ExecuteCode(ctx, in.Code)
	result.Outputs = list(result.Outputs)
	return result, err
}

// list keeps an empty list from being written as null.
func list[T any](items []T) []T {
	if items == nil {
		return []T{}
	}
	return items
}
