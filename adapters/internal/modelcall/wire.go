package modelcall

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/internal/jsonx"
	"github.com/sessioncore/sessioncore/llm"
)

// MaxLineSize is the most bytes in a line of a response, with its line ending.
// It is the limit of both SDKs' decoders.
const MaxLineSize = 32 << 20

// Body encodes a request, with the members of extra that it does not set.
func Body(request any, extra map[string]any) ([]byte, error) {
	if len(extra) == 0 {
		return jsonx.Marshal(request)
	}
	base, err := jsonx.Marshal(extra)
	if err != nil {
		return nil, err
	}
	return jsonx.Overlay(base, request)
}

// A FunctionTool is a tool as OpenAI and Ollama have it.
type FunctionTool struct {
	Type     string   `json:"type"`
	Function function `json:"function"`
}

type function struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters"`
}

// FunctionTools converts specs.
func FunctionTools(specs []llm.ToolSpec) []FunctionTool {
	tools := make([]FunctionTool, len(specs))
	for i, s := range specs {
		tools[i] = FunctionTool{"function", function{s.Name, s.Description, s.Schema()}}
	}
	return tools
}

// serverMessage finds the message in any of the usual shapes of an error.
func serverMessage(data []byte) string {
	var text string
	if json.Unmarshal(data, &text) == nil {
		return text
	}
	var object struct{ Error, Message json.RawMessage }
	if json.Unmarshal(data, &object) == nil {
		for _, inner := range []json.RawMessage{object.Error, object.Message} {
			if text = serverMessage(inner); text != "" {
				return text
			}
		}
	}
	return string(bytes.TrimSpace(data))
}

// A Chunk is embedded in every type that a stream's JSON is decoded into.
type Chunk struct {
	Error *json.RawMessage `json:"error"`
}

func (c *Chunk) failure() error {
	if c.Error == nil {
		return nil
	}
	return Reported(*c.Error)
}

// Reported returns the error that a server has put in its stream.
func Reported(data []byte) error {
	return fmt.Errorf("the server reported an error in the stream: %s", serverMessage(data))
}

// Decode reads one chunk of a stream, and returns the error that it reports.
func Decode(data []byte, chunk interface{ failure() error }) error {
	if err := json.Unmarshal(data, chunk); err != nil {
		return fmt.Errorf("a chunk of the stream is cut off or malformed: %w", err)
	}
	return chunk.failure()
}

// EndedEarly returns the error of a stream that stopped before its last chunk.
// cause is the error of the line reader, if it had one.
func EndedEarly(cause error) error {
	if errors.Is(cause, bufio.ErrTooLong) {
		return fmt.Errorf("%w: a line of the stream has more than %d bytes", sessioncore.ErrLimit, MaxLineSize)
	}
	return fmt.Errorf("the stream ended before the answer did: %w", cmp.Or(cause, io.ErrUnexpectedEOF))
}
