// Package providers turns the flags of a command into a model.
package providers

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/adapters/anthropic"
	"github.com/sessioncore/sessioncore/adapters/ollama"
	"github.com/sessioncore/sessioncore/adapters/openai"
	"github.com/sessioncore/sessioncore/stream"
)

// Names lists the providers, for help texts.
const Names = "ollama, openai or anthropic"

// KeyVariable holds a key for whichever server a command is pointed at.
const KeyVariable = "SESSIONCORE_API_KEY"

// A Choice is what a user asked for. Only Provider is required.
type Choice struct {
	Provider string
	Model    string
	BaseURL  string
	APIKey   string
}

type provider struct {
	model string
	// keyVariable holds the key for the URL in urlVariable, else for keyURL.
	keyVariable, urlVariable, keyURL string
	open                             func(Choice) stream.Model
}

func lookup(name string) (provider, error) {
	switch name {
	case "ollama":
		return provider{"qwen3:4b", "OLLAMA_API_KEY", "", "https://ollama.com", func(c Choice) stream.Model {
			return ollama.New(ollama.Options{BaseURL: c.BaseURL, Model: c.Model, APIKey: c.APIKey})
		}}, nil
	case "openai":
		return provider{"gpt-5.4-mini", "OPENAI_API_KEY", "OPENAI_BASE_URL", openai.DefaultBaseURL, func(c Choice) stream.Model {
			return openai.New(openai.Options{BaseURL: c.BaseURL, Model: c.Model, APIKey: c.APIKey})
		}}, nil
	case "anthropic":
		return provider{"claude-sonnet-5-5", "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", anthropic.DefaultBaseURL, func(c Choice) stream.Model {
			return anthropic.New(anthropic.Options{BaseURL: c.BaseURL, Model: c.Model, APIKey: c.APIKey})
		}}, nil
	}
	return provider{}, fmt.Errorf("provider %q: %w: want %s", name, sessioncore.ErrInvalid, Names)
}

// New returns the chosen model. What the choice leaves out comes from getenv or
// from the provider's defaults.
//
// The key is the first of APIKey, [KeyVariable] and the provider's usual
// variable, such as OPENAI_API_KEY. That last one often stays set in a shell,
// so it goes only to the provider itself or to the URL in the provider's usual
// variable, such as OPENAI_BASE_URL.
func New(c Choice, getenv func(string) string) (stream.Model, error) {
	p, err := lookup(c.Provider)
	if err != nil {
		return nil, err
	}
	keyURL := p.keyURL
	if p.urlVariable != "" {
		keyURL = cmp.Or(getenv(p.urlVariable), keyURL)
		c.BaseURL = cmp.Or(c.BaseURL, keyURL)
	}
	c.Model, c.APIKey = cmp.Or(c.Model, p.model), cmp.Or(c.APIKey, getenv(KeyVariable))
	if sameURL(c.BaseURL, keyURL) {
		c.APIKey = cmp.Or(c.APIKey, getenv(p.keyVariable))
	}
	if c.APIKey = strings.TrimSpace(c.APIKey); c.APIKey == "" && sameURL(c.BaseURL, p.keyURL) {
		return nil, fmt.Errorf("provider %s: %w: it needs a key; set %s or %s", c.Provider, sessioncore.ErrInvalid, p.keyVariable, KeyVariable)
	}
	return p.open(c), nil
}

func sameURL(a, b string) bool { return strings.TrimRight(a, "/") == strings.TrimRight(b, "/") }
