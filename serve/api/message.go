package api

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/sessioncore/sessioncore"
)

// fields are the members of a JSON object on its way to a client.
type fields map[string]any

// A message is what a client sends on a socket.
type message struct {
	// id is a string or a json.Number, and nil if the message has none.
	id   any
	kind string
	data []byte
}

// parseMessage returns as much as it could read, also with a fault.
func parseMessage(data []byte) (message, *fault) {
	var head struct{ ID, Type any }
	if err := decode(data, &head); err != nil {
		return message{}, &fault{Code: "INVALID_JSON", Message: err.Error()}
	}
	if _, number := head.ID.(json.Number); !number {
		if text, _ := head.ID.(string); text == "" {
			return message{}, &fault{Code: "MISSING_ID", Message: "a message needs an id, which is a string or a number"}
		}
	}
	kind, _ := head.Type.(string)
	return message{id: head.ID, kind: kind, data: data}, nil
}

// decode reads one JSON object into v, and passes over members that v lacks.
func decode(data []byte, v any) error { return decodeWith(data, v, func(*json.Decoder) {}) }

func decodeWith(data []byte, v any, configure func(*json.Decoder)) error {
	if !utf8.Valid(data) {
		return fmt.Errorf("%w: the JSON is not UTF-8", sessioncore.ErrInvalid)
	}
	dec := json.NewDecoder(bytes.NewReader(bytes.TrimPrefix(data, []byte("\ufeff"))))
	dec.UseNumber()
	configure(dec)
	err := dec.Decode(v)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		if wrong.Field == "" {
			return fmt.Errorf("%w: want a JSON object, got %s", sessioncore.ErrInvalid, wrong.Value)
		}
		return fmt.Errorf("%w: %s cannot be a JSON %s", sessioncore.ErrInvalid, wrong.Field, wrong.Value)
	} else if err != nil {
		return fmt.Errorf("%w JSON: %w", sessioncore.ErrInvalid, err)
	}
	if _, err := dec.Token(); !errors.Is(err, io.EOF) {
		return fmt.Errorf("%w: more follows the JSON object", sessioncore.ErrInvalid)
	}
	return nil
}

// decodeReal is decode for a request that has no dry run. One that asks for it
// must not be carried out.
func decodeReal(data []byte, v any) error {
	var p struct {
		DryRun bool `json:"dry_run"`
	}
	if err := decode(data, &p); err != nil {
		return err
	}
	if p.DryRun {
		return errNoDryRun
	}
	return decode(data, v)
}

var errNoDryRun = fmt.Errorf("%w: this request has no dry run", sessioncore.ErrInvalid)

// optional parses a name that a client may leave out.
func optional[T ~string](name string, parse func(string) (T, error)) (T, error) {
	if name == "" {
		return "", nil
	}
	return parse(name)
}

// list makes an empty list marshal as one.
func list[T any](items []T) []T {
	if items == nil {
		return []T{}
	}
	return items
}
