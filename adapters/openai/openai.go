package openai

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"net/http"

	"github.com/openai/openai-go/v3/packages/ssestream"

	"github.com/sessioncore/sessioncore/adapters/internal/modelcall"
	"github.com/sessioncore/sessioncore/llm"
	"github.com/sessioncore/sessioncore/stream"
)

// DefaultBaseURL is OpenAI's own API.
const DefaultBaseURL = "https://api.openai.com/v1"

// MaxLineSize is the most bytes in one line of a response.
const MaxLineSize = modelcall.MaxLineSize

// maxIDSize is the longest id of a tool call that OpenAI takes.
const maxIDSize = 40

// Options configure a [Model].
type Options struct {
	// BaseURL is what comes before /chat/completions; by default
	// DefaultBaseURL.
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
	// LegacyMaxTokens sends a request's cap as max_tokens, for a server that
	// does not know max_completion_tokens.
	LegacyMaxTokens bool
	// Extra adds members to every request's JSON, such as "temperature". It
	// cannot replace those that the adapter sets.
	Extra map[string]any
}

// A Model calls a Chat Completions server. It is safe for concurrent use.
type Model struct {
	endpoint        modelcall.Endpoint
	legacyMaxTokens bool
	extra           map[string]any
}

// New returns a model.
func New(opts Options) *Model {
	return &Model{
		endpoint: modelcall.Endpoint{
			ModelInfo: stream.ModelInfo{Provider: "openai", Name: opts.Model},
			BaseURL:   cmp.Or(opts.BaseURL, DefaultBaseURL),
			APIKey:    opts.APIKey,
			Client:    opts.HTTPClient,
			Retries:   modelcall.Retries(opts.MaxRetries),
			AcceptsID: func(id string) bool { return len(id) <= maxIDSize },
		},
		legacyMaxTokens: opts.LegacyMaxTokens,
		extra:           maps.Clone(opts.Extra),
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
	return m.endpoint.PostEvents(ctx, "chat/completions", body, func(res *http.Response) error {
		return read(ssestream.NewDecoder(res), answer)
	})
}
