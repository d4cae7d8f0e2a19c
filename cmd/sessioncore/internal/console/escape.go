package console

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/mattn/go-runewidth"
)

// Text escapes what could steer a terminal or reorder what it shows, and keeps
// lines and tabs. The escapes are those of JSON, so encoded JSON stays valid.
func Text(s string) string {
	return escape(strings.ReplaceAll(s, "\r\n", "\n"), func(r rune) bool { return steers(r) && r != '\n' && r != '\t' })
}

// Line is [Text] for what has to stay on one line.
func Line(s string) string { return escape(s, steers) }

// Exact is [Line] for what a person is asked to judge. It also shows the
// characters that have no shape.
func Exact(s string) string {
	return escape(s, func(r rune) bool { return r != '\t' && !unicode.IsPrint(r) })
}

// Brief is [Line], cut to a width in columns.
func Brief(s string, width int) string {
	const longestCluster = 32 // bytes; spares escaping megabytes to show one line
	return runewidth.Truncate(Line(s[:min(len(s), width*longestCluster)]), width, "…")
}

func steers(r rune) bool {
	const lineSeparator, rightToLeftOverride, firstIsolate, lastIsolate = 0x2028, 0x202e, 0x2066, 0x2069
	return unicode.IsControl(r) || r >= lineSeparator && r <= rightToLeftOverride || r >= firstIsolate && r <= lastIsolate
}

func escape(s string, unsafe func(rune) bool) string {
	var b strings.Builder
	for _, r := range s {
		switch {
		case !unsafe(r):
			b.WriteRune(r)
		case r == '\n':
			b.WriteString(`\n`)
		case r == '\r':
			b.WriteString(`\r`)
		case r == '\t':
			b.WriteString(`\t`)
		default:
			fmt.Fprintf(&b, `\u%04x`, r)
		}
	}
	return b.String()
}
