package anthropic

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"net/http"
	"regexp"

	"github.com/anthropics/anthropic-sdk-go/v2/packages/ssestream"

	"github.com/sessioncore/sessioncore/adapters/internal/modelcall"
	"github.com/sessioncore/sessioncore/llm"
	"github.com/sessioncore/sessioncore/stream"
)

// DefaultBaseURL is Anthropic's own API.
const DefaultBaseURL = "https://api.anthropic.com"

// DefaultMaxTokens caps an answer, since the API demands a cap.
const DefaultMaxTokens = 16384

// MaxLineSize is the most bytes in one line of a response.
const MaxLineSize = modelcall.MaxLineSize

const provider = "anthropic"

// apiVersion is the version of the API whose formats this package knows.
const apiVersion = "2026-10-21"

// Options configure a [Model].
type Options struct {
	// BaseURL is what comes before /v1/messages; by default DefaultBaseURL.
	BaseURL string
	// Model answers the requests that name none.
	Model string
	// APIKey may be empty for a server that needs none.
	APIKey string
	// HTTPClient makes the requests. Redirects are never followed.
	HTTPClient *http.Client
	// MaxRetries is how often a request is repeated after a passing failure,
	// before any answer: by default twice, and never if it is negative.
	MaxRetries int
	// MaxTokens caps the answer to a request that has no cap of its own; by
	// default DefaultMaxTokens.
	MaxTokens int
	// Extra adds members to every request's JSON, such as "thinking" or
	// "cache_control". It cannot replace those that the adapter sets.
	Extra map[string]any
}

// A Model calls the Messages API. It is safe for concurrent use.
type Model struct {
	endpoint  modelcall.Endpoint
	maxTokens int
	extra     map[string]any
}

// New returns a model.
func New(opts Options) *Model {
	return &Model{
		endpoint: modelcall.Endpoint{
			ModelInfo: stream.ModelInfo{Provider: provider, Name: opts.Model},
			BaseURL:   cmp.Or(opts.BaseURL, DefaultBaseURL),
			APIKey:    opts.APIKey,
			Header:    http.Header{"Anthropic-Version": {apiVersion}},
			Client:    opts.HTTPClient,
			Retries:   modelcall.Retries(opts.MaxRetries),
			AcceptsID: regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`).MatchString,
		},
		maxTokens: cmp.Or(opts.MaxTokens, DefaultMaxTokens),
		extra:     maps.Clone(opts.Extra),
	}
}

// Info implements [stream.Model].
func (m *Model) Info() stream.ModelInfo { return m.endpoint.ModelInfo }

// Stream implements [stream.Model].
func (m *Model) Stream(ctx context.Context, req llm.Request) iter.Seq2[stream.Event, error] {
	return m.endpoint.Stream(ctx, req, m.exchange)
}

func (m *Model) exchange(ctx context.Context, req llm.Request, answer *modelcall.Answer) error {
	body, err := modelcall.Body(m.request(req), m.extra)
	if err != nil {
		return err
	}
	return m.endpoint.PostEvents(ctx, "v1/messages", body, func(res *http.Response) error {
		return read(ssestream.NewDecoder(res), answer)
	})
}
