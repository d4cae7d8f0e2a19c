package ollama

import (
	"cmp"
	"context"
	"iter"
	"net/http"

	"github.com/sessioncore/sessioncore/adapters/internal/modelcall"
	"github.com/sessioncore/sessioncore/internal/jsonx"
	"github.com/sessioncore/sessioncore/llm"
	"github.com/sessioncore/sessioncore/stream"
)

// DefaultBaseURL is where a local Ollama listens.
const DefaultBaseURL = "http://localhost:11434"

// MaxLineSize is the most bytes in one line of a response.
const MaxLineSize = modelcall.MaxLineSize

// Options configure a [Model].
type Options struct {
	// BaseURL is by default DefaultBaseURL.
	BaseURL string
	// Model answers the requests that name none.
	Model string
	// APIKey, if set, is sent as a bearer token.
	APIKey string
	// HTTPClient makes the requests. Redirects are never followed.
	HTTPClient *http.Client
	// ContextSize is the context window in tokens. Zero leaves it to the server.
	ContextSize int
	// Think turns a thinking model's reasoning on or off. Nil leaves it.
	Think *bool
	// Temperature, if set, replaces the model's own.
	Temperature *float64
}

// A Model calls an Ollama server. It does not retry. It is safe for concurrent
// use.
type Model struct {
	endpoint modelcall.Endpoint
	think    *bool
	tuning   tuning
}

// New returns a model.
func New(opts Options) *Model {
	return &Model{
		endpoint: modelcall.Endpoint{
			ModelInfo: stream.ModelInfo{Provider: "ollama", Name: opts.Model},
			BaseURL:   cmp.Or(opts.BaseURL, DefaultBaseURL),
			APIKey:    opts.APIKey,
			Client:    opts.HTTPClient,
		},
		think:  opts.Think,
		tuning: tuning{ContextSize: opts.ContextSize, Temperature: opts.Temperature},
	}
}

// Info implements [stream.Model].
func (m *Model) Info() stream.ModelInfo { return m.endpoint.ModelInfo }

// Stream implements [stream.Model].
func (m *Model) Stream(ctx context.Context, req llm.Request) iter.Seq2[stream.Event, error] {
	return m.endpoint.Stream(ctx, req, m.exchange)
}

func (m *Model) exchange(ctx context.Context, req llm.Request, answer *modelcall.Answer) error {
	body, err := jsonx.Marshal(m.request(req))
	if err != nil {
		return err
	}
	return m.endpoint.Post(ctx, "api/chat", body, func(res *http.Response) error { return read(res.Body, answer) })
}
