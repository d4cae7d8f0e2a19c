package repl

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"

	"github.com/chzyer/readline"

	"github.com/sessioncore/sessioncore/cmd/sessioncore/internal/console"
)

// The terminal's codes for bracketed paste.
const (
	markPastes, unmarkPastes = "\x1b[?2004h", "\x1b[?2004l"
	pasteStart, pasteEnd     = "\x1b[200~", "\x1b[201~"
)

var errNothingToCancel = errors.New("interrupt at an empty prompt")

// An editor reads lines with editing, history and completion.
type editor struct {
	lines *readline.Instance
	keys  *keys
}

func newEditor(ctx context.Context, keyboard *console.Keyboard, words []string) (*editor, error) {
	completer := readline.NewPrefixCompleter()
	for _, word := range words {
		completer.Children = append(completer.Children, readline.PcItem(word))
	}
	ctx, stop := context.WithCancel(ctx)
	in := &keys{next: func() (byte, error) { return keyboard.Byte(ctx) }, stop: stop}
	lines, err := readline.NewEx(&readline.Config{Stdin: in, AutoComplete: completer})
	if err != nil {
		stop()
		return nil, err
	}
	return &editor{lines: lines, keys: in}, nil
}

// read returns a line that starts as draft. Ctrl-C gives an empty one.
func (e *editor) read(prompt, draft string) (string, error) {
	fmt.Fprint(os.Stdout, markPastes)
	defer fmt.Fprint(os.Stdout, unmarkPastes)
	e.lines.SetPrompt(prompt)
	line, err := e.lines.ReadlineWithDefault(e.keys.fold(draft))
	switch {
	case !errors.Is(err, readline.ErrInterrupt):
		return e.keys.unfold(line), err
	case line == "":
		return "", errNothingToCancel
	default:
		return "", nil
	}
}

func (e *editor) close() { _ = e.lines.Close() } // it fails only if the terminal is gone

// keys feeds the line editor one key at a time, so that it takes nothing that is
// meant for a question. A paste of several lines comes as a placeholder, since
// each of its lines would otherwise start a turn.
type keys struct {
	next  func() (byte, error)
	stop  func()
	ready []byte

	mu     sync.Mutex
	folded []string // each placeholder, followed by its text
}

func (k *keys) Read(p []byte) (int, error) {
	for len(k.ready) == 0 {
		key, err := k.key()
		if err != nil {
			return 0, err
		}
		k.ready = key
	}
	n := copy(p, k.ready)
	k.ready = k.ready[n:]
	return n, nil
}

func (k *keys) Close() error {
	k.stop()
	return nil
}

func (k *keys) key() ([]byte, error) {
	key, err := k.until(func(got []byte) bool {
		return len(got) == len(pasteStart) || !strings.HasPrefix(pasteStart, string(got))
	})
	if err != nil || string(key) != pasteStart {
		return key, err
	}
	paste, err := k.until(func(got []byte) bool { return bytes.HasSuffix(got, []byte(pasteEnd)) })
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimSuffix(string(paste), pasteEnd))
	return []byte(k.fold(text)), err
}

func (k *keys) until(done func([]byte) bool) (got []byte, err error) {
	for len(got) == 0 || !done(got) {
		b, err := k.next()
		if err != nil {
			return nil, err
		}
		got = append(got, b)
	}
	return got, nil
}

// fold returns text as it is if it can be edited in one line, else a placeholder.
func (k *keys) fold(text string) string {
	const longestEditable = 500
	if len(text) <= longestEditable && console.Line(text) == text {
		return text
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	lines := strings.Count(strings.TrimSuffix(text, "\n"), "\n") + 1
	placeholder := fmt.Sprintf("[text %d: %s]", len(k.folded)/2+1, console.Count(lines, "line"))
	k.folded = append(k.folded, placeholder, text)
	return placeholder
}

func (k *keys) unfold(line string) string {
	k.mu.Lock()
	defer k.mu.Unlock()
	return strings.NewReplacer(k.folded...).Replace(line)
}
