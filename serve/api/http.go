package api

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/internal/jsonx"
)

// methods holds the handlers of one path.
type methods map[string]http.HandlerFunc

func (s *Server) byMethod(handlers methods) http.HandlerFunc {
	allowed := strings.Join(slices.Sorted(maps.Keys(handlers)), ", ")
	return func(w http.ResponseWriter, r *http.Request) {
		if handle := handlers[r.Method]; handle != nil {
			handle(w, r)
			return
		}
		w.Header().Set("Allow", allowed)
		s.refuse(w, &fault{Status: http.StatusMethodNotAllowed, Code: "METHOD_NOT_ALLOWED", Message: "this path takes " + allowed})
	}
}

func (s *Server) notFound(w http.ResponseWriter, r *http.Request) {
	s.refuse(w, fmt.Errorf("path %.200q: %w", r.URL.Path, sessioncore.ErrNotFound))
}

func (s *Server) health(w http.ResponseWriter, _ *http.Request) {
	s.respond(w, http.StatusOK, fields{"ok": true, "v": 1})
}

// A request is an HTTP request with its body read. No body reads as {}.
type request struct {
	*http.Request
	body []byte
}

// created marks an answer that goes out with status 201.
type created struct{ body any }

// endpoint makes a handler of a function that takes JSON and answers with JSON.
func (s *Server) endpoint(answer func(context.Context, request) (any, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		result, err := s.answer(w, r, answer)
		if err != nil {
			s.refuse(w, err)
		} else if made, ok := result.(created); ok {
			s.respond(w, http.StatusCreated, made.body)
		} else {
			s.respond(w, http.StatusOK, result)
		}
	}
}

func (s *Server) answer(w http.ResponseWriter, r *http.Request, answer func(context.Context, request) (any, error)) (any, error) {
	if !s.requests.take() {
		return nil, s.requests.full("requests in flight")
	}
	defer s.requests.release()
	body, err := s.readBody(w, r)
	if err != nil {
		return nil, err
	}
	if r.Method != http.MethodGet && r.URL.Query().Has("dry_run") {
		return nil, fmt.Errorf("%w: dry_run belongs in the body of an undo or a patch-undo, not in the query", sessioncore.ErrInvalid)
	}
	ctx, cancel := until(r.Context(), s.patient)
	defer cancel()
	return answer(ctx, request{r, body})
}

func (s *Server) readBody(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	control := http.NewResponseController(w)
	_ = control.SetReadDeadline(time.Now().Add(s.opts.StallTimeout))
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, MaxMessageSize))
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return nil, fmt.Errorf("the body: %w: at most %d bytes", sessioncore.ErrLimit, MaxMessageSize)
	} else if err != nil {
		return nil, fmt.Errorf("the body: %w: %w", sessioncore.ErrInvalid, err)
	}
	_ = control.SetReadDeadline(time.Time{}) // or its passing would cancel the request
	if len(bytes.TrimSpace(body)) == 0 {
		return []byte("{}"), nil
	}
	return body, nil
}

func (s *Server) refuse(w http.ResponseWriter, err error) {
	f := s.report(err)
	s.respond(w, f.Status, fields{"error": f})
}

func (s *Server) respond(w http.ResponseWriter, status int, body any) {
	data, err := jsonx.Marshal(body)
	if err != nil {
		s.refuse(w, err)
		return
	}
	setWriteTimeout(w, s.opts.StallTimeout)
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(status)
	_, _ = w.Write(append(data, '\n'))
}

// setWriteTimeout does nothing behind middleware that hides the connection.
func setWriteTimeout(w http.ResponseWriter, d time.Duration) {
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(d))
}

// until returns a child of ctx that also ends with other.
func until(ctx, other context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	stop := context.AfterFunc(other, cancel)
	return ctx, func() {
		stop()
		cancel()
	}
}
