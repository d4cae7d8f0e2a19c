// Package textfile turns the bytes of a file that a person saved into UTF-8.
package textfile

import (
	"errors"
	"io"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode drops a byte order mark and converts UTF-16 that has one. Other
// input is returned as it is.
func Decode(raw []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), raw)
	return text, err
}

// DecodeStrict is [Decode] for text that must not be garbled: it refuses any
// other encoding.
func DecodeStrict(raw []byte) ([]byte, error) {
	text, err := Decode(raw)
	if err != nil || !utf8.Valid(text) || slices.Contains(text, 0) {
		return nil, errors.New("it is not UTF-8, or UTF-16 with a byte order mark: save it as UTF-8")
	}
	return text, nil
}

// NewReader is [Decode] for a stream.
func NewReader(raw io.Reader) io.Reader {
	return transform.NewReader(raw, unicode.BOMOverride(transform.Nop))
}
