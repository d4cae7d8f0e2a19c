package canonjson

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/bits"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// The escapes of one letter, and the characters that they stand for.
const (
	escapeLetters = `"\bfnrt/`
	escapedChars  = "\"\\\b\f\n\r\t/"
)

// String decodes a value that [Members] or [Elements] visited. For anything
// but a string it returns "". What is not Unicode becomes U+FFFD.
func String(value []byte) string {
	if len(value) == 0 || value[0] != '"' {
		return ""
	}
	return string(unquote(value))
}

// unquoteKey is unquote, but quicker for a short ASCII text.
func unquoteKey(quoted []byte) []byte {
	for _, c := range quoted {
		if c == '\\' || c >= utf8.RuneSelf {
			return unquote(quoted)
		}
	}
	return quoted[1 : len(quoted)-1]
}

func unquote(quoted []byte) []byte {
	body := quoted[1 : len(quoted)-1]
	if bytes.IndexByte(body, '\\') < 0 && utf8.Valid(body) {
		return body
	}
	return recode(make([]byte, 0, len(body)), body, utf8.AppendRune)
}

// recode copies the inside of a well-formed string, leaving it to put to write
// each character that was escaped.
func recode(dst, body []byte, put func([]byte, rune) []byte) []byte {
	for {
		n := plainRun(body)
		if run := body[:n]; utf8.Valid(run) {
			dst = append(dst, run...)
		} else {
			dst = append(dst, string(bytes.Runes(run))...)
		}
		if n == len(body) {
			return dst
		}
		r, size := escape(body[n:])
		body = body[n+size:]
		if utf16.IsSurrogate(r) {
			low, size := escape(body)
			if pair := utf16.DecodeRune(r, low); pair != utf8.RuneError {
				r, body = pair, body[size:]
			}
		}
		dst = put(dst, r)
	}
}

// appendEscaped writes a character as JSON.stringify does.
func appendEscaped(dst []byte, r rune) []byte {
	if i := strings.IndexRune(escapedChars, r); i >= 0 && r != '/' {
		return append(dst, '\\', escapeLetters[i])
	}
	if r < ' ' || utf16.IsSurrogate(r) {
		return fmt.Appendf(dst, `\u%04x`, r)
	}
	return utf8.AppendRune(dst, r)
}

// escape decodes the escape that b starts with. Without one, size is 0.
func escape(b []byte) (r rune, size int) {
	if len(b) < 2 || b[0] != '\\' {
		return 0, 0
	}
	if i := strings.IndexByte(escapeLetters, b[1]); i >= 0 {
		return rune(escapedChars[i]), 2
	}
	if len(b) >= 6 && b[1] == 'u' {
		if unit, err := strconv.ParseUint(string(b[2:6]), 16, 16); err == nil {
			return rune(unit), 6
		}
	}
	return 0, 0
}

// plainRun counts the bytes before the first quote, backslash or control
// character. Most of a transcript is such bytes, so it tests eight at a time.
func plainRun(b []byte) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	n := 0
	for ; n+8 <= len(b); n += 8 {
		w := binary.LittleEndian.Uint64(b[n:])
		// Subtracting sets the high bit of the first byte that is too small.
		if found := ((w - ones*' ') | (w ^ ones*'"' - ones) | (w ^ ones*'\\' - ones)) &^ w & highs; found != 0 {
			return n + bits.TrailingZeros64(found)/8
		}
	}
	for n < len(b) && b[n] >= ' ' && b[n] != '"' && b[n] != '\\' {
		n++
	}
	return n
}
