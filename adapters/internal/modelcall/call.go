// Package modelcall is what the model adapters share: the frame of one call,
// the tidying of a history, and the rule for when a tool call counts as whole.
package modelcall

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"net/url"
	"strings"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/llm"
	"github.com/sessioncore/sessioncore/stream"
)

// maxErrorRunes keeps a proxy's error page from flooding a log.
const maxErrorRunes = 2000

// An Endpoint is a provider's server.
type Endpoint struct {
	stream.ModelInfo
	BaseURL string
	APIKey  string
	// Header is added to every request.
	Header http.Header
	// Client may be nil.
	Client *http.Client
	// Retries is how often a request is repeated after a passing failure.
	Retries uint
	// AcceptsID reports whether the provider takes a tool call's id as it is.
	AcceptsID func(id string) bool
}

// An Exchange sends a request, whose model is set and whose history is tidy,
// and reads the response into the answer. It returns nil only if the response
// ended properly.
type Exchange func(ctx context.Context, req llm.Request, answer *Answer) error

// Stream implements [stream.Model.Stream] on top of an exchange.
func (e Endpoint) Stream(ctx context.Context, req llm.Request, exchange Exchange) iter.Seq2[stream.Event, error] {
	return stream.Normalize(ctx, func(yield func(stream.Event, error) bool) {
		answer := Answer{yield: yield}
		req, err := e.prepare(req)
		if err == nil {
			err = exchange(ctx, req, &answer)
		}
		if err == nil {
			err = answer.finish()
		}
		if errors.Is(err, errLeft) || err != nil && !yield(stream.Event{}, e.failure(ctx, err)) {
			return
		}
		yield(stream.Event{Type: stream.EventEnd, Usage: answer.Usage, Stop: answer.Stop}, nil)
	})
}

func (e Endpoint) prepare(req llm.Request) (_ llm.Request, err error) {
	if u, err := url.Parse(e.BaseURL); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		// The URL is not quoted, since it may hold a password.
		return req, fmt.Errorf("%w: the base URL must look like http://host or https://host/path", sessioncore.ErrInvalid)
	}
	if req.Model = cmp.Or(req.Model, e.Name); req.Model == "" {
		return req, fmt.Errorf("%w: no model is named", sessioncore.ErrInvalid)
	}
	req.Messages, err = e.tidy(req.Messages)
	return req, err
}

func (e Endpoint) failure(ctx context.Context, cause error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	text := cause.Error()
	if e.APIKey != "" {
		text = strings.ReplaceAll(text, e.APIKey, "[key]")
	}
	if text = fmt.Sprintf("%.*s", maxErrorRunes, text); text != cause.Error() {
		cause = censored{text, cause}
	}
	return fmt.Errorf("%s: %w: %w", e.Provider, sessioncore.ErrModel, cause)
}

// A censored error matches what its cause does, but does not give it away.
type censored struct {
	text  string
	cause error
}

func (c censored) Error() string        { return c.text }
func (c censored) Is(target error) bool { return errors.Is(c.cause, target) }
