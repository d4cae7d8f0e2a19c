// Package ids makes random identifiers.
package ids

import (
	"crypto/rand"
	"encoding/hex"
)

// New returns prefix followed by digits random hex digits. digits is even and
// at most 32.
func New(prefix string, digits int) string {
	var raw [16]byte
	var text [64]byte
	_, _ = rand.Read(raw[:digits/2]) // documented never to fail
	return string(hex.AppendEncode(append(text[:0], prefix...), raw[:digits/2]))
}
