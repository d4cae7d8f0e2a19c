package idemcp_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/serve/idemcp"
)

const (
	ping     = `{"jsonrpc":"2.0","id":1,"method":"ping"}`
	openDiff = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"openDiff","arguments":{"path":"a","modifiedText":"y"}}}`
)

type reply struct {
	status int
	body   string
	err    error
}

// post speaks as a client of the older protocol versions does.
func post(ctx context.Context, srv *idemcp.Server, body string, change func(*http.Request)) reply {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, srv.URL(), strings.NewReader(body))
	if err != nil {
		return reply{err: err}
	}
	req.Header.Set("Authorization", "Bearer "+srv.Token())
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Accept", "application/json, text/event-stream")
	if change != nil {
		change(req)
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return reply{err: err}
	}
	defer func() { _ = resp.Body.Close() }()
	text, err := io.ReadAll(resp.Body)
	return reply{resp.StatusCode, string(text), err}
}

func TestOnlyALocalCallerWithTheTokenIsServed(t *testing.T) {
	srv, other := open(t, busy, idemcp.Options{}), open(t, busy, idemcp.Options{})
	_, err := dial(t.Context(), srv.URL(), other.Token())
	require.ErrorContains(t, err, "Unauthorized")

	for _, c := range []struct {
		header, value string
		want          int
	}{
		{"Authorization", "", http.StatusUnauthorized},
		{"Authorization", "Bearer ", http.StatusUnauthorized},
		{"Authorization", "Bearer " + srv.Token()[1:], http.StatusUnauthorized},
		{"Authorization", "Basic " + srv.Token(), http.StatusUnauthorized},
		{"Origin", "https://elsewhere.example", http.StatusForbidden},
		{"Authorization", "bearer " + srv.Token(), http.StatusOK},
	} {
		got := post(t.Context(), srv, ping, func(r *http.Request) { r.Header.Set(c.header, c.value) })
		require.Equal(t, c.want, got.status, "%s: %s", c.header, c.value)
	}
	require.Equal(t, http.StatusForbidden, post(t.Context(), srv, ping, func(r *http.Request) { r.Host = "elsewhere.example" }).status)
}

func TestRequestSizeLimit(t *testing.T) {
	srv := open(t, busy, idemcp.Options{})
	body := ping + strings.Repeat(" ", idemcp.MaxRequestSize-len(ping))
	require.Equal(t, http.StatusRequestEntityTooLarge, post(t.Context(), srv, body+" ", nil).status)
	require.Equal(t, http.StatusOK, post(t.Context(), srv, body, nil).status)
}

func TestDiscoveryFileLastsAsLongAsTheServer(t *testing.T) {
	home := t.TempDir()
	srv := open(t, busy, idemcp.Options{
		Home: home, IDE: "vscode", WorkspaceFolders: []string{"/w"}, Now: func() time.Time { return time.UnixMilli(1783648800000) },
	})
	address, err := url.Parse(srv.URL())
	require.NoError(t, err)
	path := filepath.Join(home, "ide", address.Port()+".json")
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	require.JSONEq(t, fmt.Sprintf(`{"ide":"vscode","version":1,"transport":"http","url":"http://127.0.0.1:%[1]s/mcp","port":%[1]s,
		"workspaceFolders":["/w"],"token":%q,"pid":%d,"started_at":1783648800000}`, address.Port(), srv.Token(), os.Getpid()), string(data))
	if runtime.GOOS != "windows" {
		for name, want := range map[string]os.FileMode{path: 0o600, filepath.Dir(path): 0o700} {
			info, err := os.Stat(name)
			require.NoError(t, err)
			require.Equal(t, want, info.Mode().Perm())
		}
	}

	port, err := strconv.Atoi(address.Port())
	require.NoError(t, err)
	_, err = idemcp.Open(t.Context(), busy, idemcp.Options{Home: home, Port: port})
	require.ErrorContains(t, err, address.Host, "the port is taken")
	require.FileExists(t, path)

	require.NoError(t, srv.Close())
	require.NoFileExists(t, path)

	require.NoError(t, os.WriteFile(path, []byte("stale"), 0o644))
	open(t, busy, idemcp.Options{Home: home, Port: port})
	info, err := os.Stat(path)
	require.NoError(t, err)
	require.True(t, runtime.GOOS == "windows" || info.Mode().Perm() == 0o600, "the mode of a stale file was kept")
}

func TestOpenFailsWithoutAnEditorOrAWritableHome(t *testing.T) {
	_, err := idemcp.Open(t.Context(), nil, idemcp.Options{})
	require.ErrorIs(t, err, sessioncore.ErrInvalid)

	file := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(file, nil, 0o600))
	_, err = idemcp.Open(t.Context(), busy, idemcp.Options{Home: file})
	require.ErrorContains(t, err, file)
}

// waitingDiff opens a diff that nobody answers.
func waitingDiff(ctx context.Context, t *testing.T) (srv *idemcp.Server, replies chan reply, ended chan struct{}) {
	t.Helper()
	shown, ended, replies := make(chan struct{}), make(chan struct{}), make(chan reply, 1)
	srv = open(t, editor{diff: func(ctx context.Context, _ idemcp.Diff) (idemcp.DiffResult, error) {
		defer close(ended)
		close(shown)
		<-ctx.Done()
		return idemcp.DiffResult{}, ctx.Err()
	}}, idemcp.Options{})
	go func() { replies <- post(ctx, srv, openDiff, nil) }()
	<-shown
	return srv, replies, ended
}

func TestCloseRejectsAnOpenDiff(t *testing.T) {
	srv, replies, _ := waitingDiff(t.Context(), t)
	require.Equal(t, http.StatusOK, post(t.Context(), srv, ping, nil).status, "other calls go on meanwhile")
	require.NoError(t, srv.Close())
	require.Contains(t, (<-replies).body, `{\"outcome\":\"rejected\",\"path\":\"a\"}`)
}

func TestADiffEndsWhenItsCallerLeaves(t *testing.T) {
	ctx, leave := context.WithCancel(t.Context())
	_, replies, ended := waitingDiff(ctx, t)
	leave()
	require.ErrorIs(t, (<-replies).err, context.Canceled)
	<-ended
}

func TestANullArgumentIsOneLeftOut(t *testing.T) {
	srv := open(t, editor{diff: func(context.Context, idemcp.Diff) (idemcp.DiffResult, error) {
		return idemcp.DiffResult{Outcome: idemcp.OutcomeAccepted}, nil
	}}, idemcp.Options{})
	body := strings.Replace(openDiff, `"path"`, `"title":null,"originalText": null,"path"`, 1)
	require.Contains(t, post(t.Context(), srv, body, nil).body, `\"outcome\":\"accepted\"`)
}
