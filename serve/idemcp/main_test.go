package idemcp_test

import (
	"context"
	"net/http"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/sessioncore/sessioncore/serve/idemcp"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// editor has only the required abilities.
type editor struct {
	selection   *idemcp.Selection
	diagnostics map[string][]idemcp.Diagnostic
	tabs        []idemcp.Tab
	diff        func(context.Context, idemcp.Diff) (idemcp.DiffResult, error)
}

func (e editor) Selection(context.Context) (*idemcp.Selection, error) { return e.selection, nil }
func (e editor) OpenEditors(context.Context) ([]idemcp.Tab, error)    { return e.tabs, nil }

func (e editor) Diagnostics(_ context.Context, path string) ([]idemcp.Diagnostic, error) {
	return e.diagnostics[path], nil
}

func (e editor) OpenDiff(ctx context.Context, d idemcp.Diff) (idemcp.DiffResult, error) {
	return e.diff(ctx, d)
}

// notebook has the optional ones too.
type notebook struct{ editor }

func (notebook) ActiveFile(context.Context) (*idemcp.ActiveFile, error) {
	return &idemcp.ActiveFile{File: "/w/n.ipynb", LanguageID: "python", Cursor: idemcp.Position{Line: 7}}, nil
}

func (notebook) ExecuteCode(ctx context.Context, code string) (idemcp.Execution, error) {
	switch code {
	case "while True: pass":
		<-ctx.Done()
		return idemcp.Execution{}, ctx.Err()
	case "pass":
		return idemcp.Execution{Success: true}, nil
	}
	return idemcp.Execution{Success: true, Outputs: []idemcp.Output{{MIME: "text/plain", Text: "ran " + code}}}, nil
}

type bearer string

func (token bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(token))
	return http.DefaultTransport.RoundTrip(r)
}

func dial(ctx context.Context, url, token string) (*mcp.ClientSession, error) {
	transport := &mcp.StreamableClientTransport{Endpoint: url, HTTPClient: &http.Client{Transport: bearer(token)}}
	return mcp.NewClient(&mcp.Implementation{Name: "agent", Version: "1"}, nil).Connect(ctx, transport, nil)
}

func open(t *testing.T, e idemcp.Editor, opts idemcp.Options) *idemcp.Server {
	t.Helper()
	srv, err := idemcp.Open(t.Context(), e, opts)
	require.NoError(t, err)
	t.Cleanup(func() {
		http.DefaultClient.CloseIdleConnections()
		require.NoError(t, srv.Close())
	})
	return srv
}

func connect(t *testing.T, e idemcp.Editor) *mcp.ClientSession {
	t.Helper()
	srv := open(t, e, idemcp.Options{})
	client, err := dial(t.Context(), srv.URL(), srv.Token())
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, client.Close()) })
	return client
}
