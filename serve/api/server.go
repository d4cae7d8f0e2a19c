package api

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/host"
)

// A Server is the hosted API of one host. It is safe for concurrent use.
type Server struct {
	h      *host.Host
	opts   Options
	mux    *http.ServeMux
	routes map[string]route
	runs   runFeeds

	connections, requests slots

	// open ends when Shutdown begins, and with it streams and turns. patient
	// ends when Shutdown gives up waiting, and with it all other requests.
	open, patient context.Context
	close, giveUp context.CancelFunc

	// mu keeps work from starting once Shutdown waits for it.
	mu   sync.RWMutex
	work sync.WaitGroup
}

var errShuttingDown = fmt.Errorf("%w: the server is shutting down", sessioncore.ErrClosed)

// New returns a server for h. It listens nowhere: hand it to an [http.Server].
func New(h *host.Host, opts Options) (*Server, error) {
	if h == nil {
		return nil, fmt.Errorf("api: %w: a host is required", sessioncore.ErrInvalid)
	}
	opts = opts.withDefaults()
	if err := opts.check(); err != nil {
		return nil, err
	}
	s := &Server{h: h, opts: opts, connections: make(slots, opts.MaxConnections), requests: make(slots, opts.MaxInFlight)}
	s.patient, s.giveUp = context.WithCancel(context.Background())
	s.open, s.close = context.WithCancel(s.patient)
	s.mux, s.routes = s.httpRoutes(), s.socketRoutes()
	return s, nil
}

// Shutdown refuses new requests, interrupts the turns that clients have started,
// lets other requests finish, and closes sockets and event streams. If ctx ends
// first, it cancels what is left and returns ctx's error. The host stays open.
//
// Call it before [http.Server.Shutdown], which would wait for the event streams.
func (s *Server) Shutdown(ctx context.Context) error {
	s.mu.Lock()
	s.close()
	s.mu.Unlock()
	defer s.giveUp()
	done := make(chan struct{})
	go func() {
		s.work.Wait()
		close(done)
	}()
	select {
	case <-done:
		return nil
	case <-ctx.Done():
		return fmt.Errorf("api: shutting down: %w", ctx.Err())
	}
}

// enter counts a request, unless the server is shutting down.
func (s *Server) enter() bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if s.open.Err() != nil {
		return false
	}
	s.work.Add(1)
	return true
}

// ServeHTTP implements [http.Handler].
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if !s.enter() {
		s.refuse(w, errShuttingDown)
		return
	}
	defer s.work.Done()
	if !s.admitOrigin(w, r) {
		return
	}
	r = rooted(r)
	switch p := r.URL.EscapedPath(); {
	case p != "/" && p != healthPath && !s.authorized(r):
		w.Header().Set("WWW-Authenticate", "Bearer")
		s.refuse(w, &fault{Status: http.StatusUnauthorized, Code: codeAuthRequired, Message: "a valid bearer token is required"})
	case p != path.Clean(p): // the mux would redirect, and knows nothing of a prefix
		s.notFound(w, r)
	default:
		s.mux.ServeHTTP(w, r)
	}
}

// rooted puts back the slash that [http.StripPrefix] may have taken.
func rooted(r *http.Request) *http.Request {
	if strings.HasPrefix(r.URL.Path, "/") {
		return r
	}
	r = r.Clone(r.Context())
	r.URL.Path, r.URL.RawPath = "/"+r.URL.Path, "/"+r.URL.EscapedPath()
	return r
}

// admitOrigin reports whether a request goes on. It answers those from foreign
// web pages, and the preflights of the pages that are allowed.
func (s *Server) admitOrigin(w http.ResponseWriter, r *http.Request) bool {
	origin := r.Header.Get("Origin")
	if u, err := url.Parse(origin); origin == "" || err == nil && u.Host != "" && strings.EqualFold(u.Host, r.Host) {
		return true
	}
	if !slices.ContainsFunc(s.opts.Origins, func(allowed string) bool { return strings.EqualFold(allowed, origin) }) {
		s.refuse(w, fmt.Errorf("origin %q: %w: it is not among the server's origins", origin, sessioncore.ErrDenied))
		return false
	}
	w.Header().Set("Access-Control-Allow-Origin", origin)
	w.Header().Add("Vary", "Origin")
	if r.Method != http.MethodOptions {
		return true
	}
	w.Header().Set("Access-Control-Allow-Methods", "GET, POST, PATCH")
	w.Header().Set("Access-Control-Allow-Headers", "Authorization, Content-Type, Last-Event-ID")
	w.WriteHeader(http.StatusNoContent)
	return false
}

func (s *Server) authorized(r *http.Request) bool {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return strings.EqualFold(scheme, "Bearer") && s.isToken(strings.TrimSpace(token))
}

// isToken compares digests, so that its time does not tell the length either.
func (s *Server) isToken(token string) bool {
	got, want := sha256.Sum256([]byte(token)), sha256.Sum256([]byte(s.opts.Token))
	return subtle.ConstantTimeCompare(got[:], want[:]) == 1
}

// slots count the uses of something limited.
type slots chan struct{}

func (s slots) take() bool {
	select {
	case s <- struct{}{}:
		return true
	default:
		return false
	}
}

func (s slots) release() { <-s }

func (s slots) full(what string) *fault {
	return &fault{Status: http.StatusServiceUnavailable, Code: codeBusy, Message: fmt.Sprintf("too many %s: at most %d", what, cap(s))}
}
