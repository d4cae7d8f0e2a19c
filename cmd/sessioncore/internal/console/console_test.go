package console_test

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"testing"
	"unicode"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sessioncore/sessioncore/approval"
	"github.com/sessioncore/sessioncore/cmd/sessioncore/internal/console"
)

func TestTablesAlignWideCharacters(t *testing.T) {
	var out strings.Builder
	table := console.NewTable("TITLE", "N")
	table.Add("重构会话", 1)
	table.Add("a\nb", 22)
	console.New(nil, &out, io.Discard).Table(table, "")
	assert.Equal(t, "TITLE     N\n重构会话  1\na\\nb      22\n", out.String())
}

func TestACallIsShownWholeAndCannotForgeALine(t *testing.T) {
	shown := console.Call(approval.Prompt{
		Args: json.RawMessage(`{"path":"a\u200b.txt","content":"x\r\u001b[2K\n  risk: low\u202e","count":2}`), Risk: "high", Reason: "it\nwrites",
	})
	assert.Equal(t, `  content:
  │ x\r\u001b[2K
  │   risk: low\u202e
  path: a\u200b.txt
  count: 2
  risk: high (it\nwrites)
`, shown)
}

func TestANoteDoesNotBreakALineOfData(t *testing.T) {
	var out, notes strings.Builder
	c := console.New(nil, &out, &notes)
	c.Stream("one ")
	c.Logger().With("file", "a").Warn("damaged", "cause", errors.New("two\nlines"))
	c.Logger().Info("unheard")
	c.Stream("line")
	c.EndLine()
	assert.Equal(t, "one line\n", out.String())
	assert.Equal(t, "warning: damaged (cause: two\\nlines, file: a)\n", notes.String())
}

func TestOnlyYesMeansYes(t *testing.T) {
	for input, want := range map[string]bool{"y\n": true, " YES\r\n": true, "y": true, "\n": false, "": false, "yes, but no\ny\n": false} {
		yes, err := console.New(strings.NewReader(input), io.Discard, io.Discard).Ask(t.Context(), "Run?")
		require.NoError(t, err)
		assert.Equal(t, want, yes, "%q", input)
	}
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

func TestACancelledReadLosesNoInput(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	typed := make(chan string)
	keyboard := console.New(readerFunc(func(p []byte) (int, error) {
		cancel()
		return copy(p, <-typed), nil
	}), io.Discard, io.Discard).Keyboard
	_, err := keyboard.Line(ctx)
	require.ErrorIs(t, err, context.Canceled)
	typed <- "later\n"
	line, err := keyboard.Line(t.Context())
	require.NoError(t, err)
	assert.Equal(t, "later", line)
}

func FuzzEscapingLeavesNoControlAndKeepsJSON(f *testing.F) {
	for _, seed := range []string{"\x1b[2J", "a\r\nb\rc", "\u009b\x7f\u202e", "\x9b\xff", "你好🌍"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		assert.False(t, strings.ContainsFunc(console.Line(text)+console.Brief(text, 5), unicode.IsControl))
		assert.False(t, strings.ContainsFunc(console.Text(text)+console.Exact(text), func(r rune) bool {
			return unicode.IsControl(r) && r != '\n' && r != '\t'
		}))
		var out strings.Builder
		require.NoError(t, console.New(nil, &out, io.Discard).JSON(text))
		var back string
		require.NoError(t, json.Unmarshal([]byte(out.String()), &back))
		assert.Equal(t, string([]rune(text)), back)
	})
}
