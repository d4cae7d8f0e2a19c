package idemcp

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/sessioncore/sessioncore"
)

// MaxRequestSize is the most bytes in a request. A larger one gets the status 413.
const MaxRequestSize = 16 << 20

const (
	headerTimeout = 10 * time.Second
	// closeGrace is how long Close lets the last answers travel.
	closeGrace = time.Second
)

// Options configure a [Server].
type Options struct {
	// Home is the folder that gets the discovery file. Without one there is none.
	Home string
	// IDE is this program's name. The default is "sessioncore".
	IDE string
	// WorkspaceFolders let an agent pick the server that has its folder open.
	WorkspaceFolders []string
	// Port is by default any free one. The address is always 127.0.0.1.
	Port int

	Now    func() time.Time
	Logger *slog.Logger
}

// A Server offers an editor's tools. It is safe for concurrent use.
type Server struct {
	url, token string
	close      func() error
}

// Open starts a server with a new token. ctx bounds only the opening.
func Open(ctx context.Context, editor Editor, opts Options) (*Server, error) {
	if editor == nil {
		return nil, fmt.Errorf("IDE server: %w: there is no editor", sessioncore.ErrInvalid)
	}
	opts.IDE, opts.Logger = cmp.Or(opts.IDE, "sessioncore"), cmp.Or(opts.Logger, slog.New(slog.DiscardHandler))
	if opts.Now == nil {
		opts.Now = time.Now
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:"+strconv.Itoa(opts.Port))
	if err != nil {
		return nil, fmt.Errorf("IDE server: %w", err)
	}
	opts.Port = listener.Addr().(*net.TCPAddr).Port
	s := &Server{url: "http://" + listener.Addr().String() + "/mcp", token: rand.Text()}
	withdraw, err := s.announce(opts)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("IDE server: %w", err), listener.Close())
	}
	stop := serve(listener, s.authorize(newHandler(editor, opts)), opts.Logger)
	// The file goes first: once the port is free, its name may be another server's.
	s.close = sync.OnceValue(func() error { return errors.Join(withdraw(), stop()) })
	return s, nil
}

// URL returns the address for an MCP client of the streamable HTTP transport.
func (s *Server) URL() string { return s.url }

// Token returns what a client sends after "Authorization: Bearer".
func (s *Server) Token() string { return s.token }

// Close removes the discovery file, ends the contexts of the editor's calls, and
// stops the server. A diff that is open counts as rejected.
func (s *Server) Close() error { return s.close() }

func newHandler(editor Editor, opts Options) http.Handler {
	srv := mcp.NewServer(&mcp.Implementation{Name: opts.IDE, Version: "1"}, &mcp.ServerOptions{
		Logger: opts.Logger, Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}},
	})
	addTools(srv, editor)
	// Stateless, so that an agent which was killed leaves nothing behind.
	transport := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return srv }, &mcp.StreamableHTTPOptions{
		Stateless: true, JSONResponse: true, MaxRequestBodyBytes: MaxRequestSize, Logger: opts.Logger,
	})
	mux := http.NewServeMux()
	mux.HandleFunc("/mcp", func(w http.ResponseWriter, r *http.Request) {
		// Only the tool hears of the end, so that its answer is still sent on Close.
		ctx := context.WithValue(context.WithoutCancel(r.Context()), requestKey{}, r.Context())
		transport.ServeHTTP(w, r.WithContext(ctx))
	})
	return http.NewCrossOriginProtection().Handler(mux)
}

func (s *Server) authorize(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		if !strings.EqualFold(scheme, "Bearer") || subtle.ConstantTimeCompare([]byte(token), []byte(s.token)) != 1 {
			w.Header().Set("WWW-Authenticate", "Bearer")
			w.Header().Set("Connection", "close")
			http.Error(w, "the bearer token is missing or wrong", http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, r)
	})
}

func serve(listener net.Listener, handler http.Handler, logger *slog.Logger) (stop func() error) {
	life, end := context.WithCancel(context.Background())
	web := &http.Server{
		Handler: handler, ReadHeaderTimeout: headerTimeout,
		BaseContext: func(net.Listener) context.Context { return life },
		ErrorLog:    slog.NewLogLogger(logger.Handler(), slog.LevelWarn),
	}
	served := make(chan error, 1)
	go func() { served <- web.Serve(listener) }()
	return func() error {
		end()
		grace, cancel := context.WithTimeout(context.Background(), closeGrace)
		defer cancel()
		err := web.Shutdown(grace)
		if err != nil {
			err = web.Close()
		}
		if failure := <-served; !errors.Is(failure, http.ErrServerClosed) {
			return errors.Join(failure, err)
		}
		return err
	}
}
