package modelcall

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// The rules for retrying are those of OpenAI's and Anthropic's own SDKs.
const (
	defaultRetries = 2
	firstPause     = 500 * time.Millisecond
	longestPause   = 8 * time.Second
	// longestAskedPause is how long a server may ask us to wait. Past it, its
	// refusal is reported at once.
	longestAskedPause = 2 * time.Minute
)

// Retries reads an option in which zero is the default and less is none.
func Retries(option int) uint { return uint(max(cmp.Or(option, defaultRetries), 0)) }

// Post sends JSON to a path under the base URL, repeating it after a passing
// failure, and hands the first successful response to read.
func (e Endpoint) Post(ctx context.Context, path string, body []byte, read func(*http.Response) error) error {
	target, err := url.JoinPath(e.BaseURL, path)
	if err != nil {
		return err
	}
	pauses := &backoff.ExponentialBackOff{InitialInterval: firstPause, MaxInterval: longestPause, Multiplier: 2, RandomizationFactor: 0.25}
	res, err := backoff.Retry(ctx, func() (*http.Response, error) { return e.post(ctx, target, body) },
		backoff.WithBackOff(pauses), backoff.WithMaxTries(e.Retries+1), backoff.WithMaxElapsedTime(0))
	if err != nil {
		return err
	}
	defer func() { _ = res.Body.Close() }()
	// The SDKs' decoders drop a last event that no blank line follows.
	padded := *res
	padded.Body = io.NopCloser(io.MultiReader(res.Body, strings.NewReader("\n\n")))
	return read(&padded)
}

// PostEvents is [Endpoint.Post] for a response of server-sent events. If a web
// page or plain JSON comes in their place, the error quotes it.
func (e Endpoint) PostEvents(ctx context.Context, path string, body []byte, read func(*http.Response) error) error {
	return e.Post(ctx, path, body, func(res *http.Response) error {
		const mark = "\ufeff"
		var start head
		events := bufio.NewReader(res.Body)
		first, err := events.Peek(len(mark))
		if errors.Is(err, io.EOF) {
			return EndedEarly(nil)
		} else if err != nil {
			return EndedEarly(err)
		}
		if string(first) == mark { // the decoders would lose the first event
			_, _ = events.Discard(len(mark))
		}
		res.Body = io.NopCloser(io.TeeReader(events, &start))
		err = read(res)
		if text := bytes.TrimSpace(start); errors.Is(err, io.ErrUnexpectedEOF) && len(text) > 0 && (text[0] == '{' || text[0] == '<') {
			return fmt.Errorf("the response is no event stream: %s", serverMessage(text))
		}
		return err
	})
}

// A head keeps the start of what is written to it.
type head []byte

func (h *head) Write(p []byte) (int, error) {
	*h = append(*h, p[:min(len(p), maxErrorRunes-len(*h))]...)
	return len(p), nil
}

func (e Endpoint) post(ctx context.Context, target string, body []byte) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, target, bytes.NewReader(body))
	if err != nil {
		return nil, backoff.Permanent(err)
	}
	maps.Copy(req.Header, e.Header)
	req.Header.Set("Content-Type", "application/json")
	if e.APIKey != "" {
		req.Header.Set("Authorization", "Bearer "+e.APIKey)
	}
	// A redirect would carry the key and the conversation to another URL.
	client := *cmp.Or(e.Client, &http.Client{})
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	res, err := client.Do(req)
	if err != nil || res.StatusCode < http.StatusMultipleChoices {
		return res, err
	}
	defer func() { _ = res.Body.Close() }()
	return nil, refusal(res)
}

// refusal returns the error of a response that is no success, marked with
// whether and when to try again.
func refusal(res *http.Response) error {
	text, _ := io.ReadAll(io.LimitReader(res.Body, 64<<10)) // the status is worth reporting alone
	err := fmt.Errorf("status %s: %s", res.Status, cmp.Or(serverMessage(text), "no message"))
	pause, asked := askedPause(res.Header)
	switch {
	case !mayPass(res) || pause > longestAskedPause:
		return backoff.Permanent(err)
	case asked:
		return fmt.Errorf("%w (%w)", err, &backoff.RetryAfterError{Duration: pause})
	}
	return err
}

func mayPass(res *http.Response) bool {
	if hint := res.Header.Get("X-Should-Retry"); hint == "true" || hint == "false" {
		return hint == "true"
	}
	switch res.StatusCode {
	case http.StatusRequestTimeout, http.StatusConflict, http.StatusTooManyRequests:
		return true
	}
	return res.StatusCode >= http.StatusInternalServerError
}

func askedPause(h http.Header) (time.Duration, bool) {
	if d, err := time.ParseDuration(h.Get("Retry-After-Ms") + "ms"); err == nil {
		return max(d, 0), true
	}
	if d, err := time.ParseDuration(h.Get("Retry-After") + "s"); err == nil {
		return max(d, 0), true
	}
	if at, err := http.ParseTime(h.Get("Retry-After")); err == nil {
		return max(time.Until(at).Round(time.Second), 0), true
	}
	return 0, false
}
