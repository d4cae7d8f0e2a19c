package streamjson

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/sessioncore/sessioncore/internal/textfile"
)

// A line is one line of input that is not blank.
type line struct {
	number  int // from 1
	text    []byte
	tooLong bool // its text was dropped
}

// readLines sends the lines of in until it or ctx ends.
func readLines(ctx context.Context, in io.Reader, lines chan<- line) error {
	r := bufio.NewReader(textfile.NewReader(in))
	for number := 1; ; number++ {
		l, err := readLine(r)
		last := errors.Is(err, io.EOF)
		if err != nil && !last {
			return fmt.Errorf("reading line %d: %w", number, err)
		}
		if l.number = number; l.tooLong || len(bytes.TrimSpace(l.text)) > 0 {
			select {
			case lines <- l:
			case <-ctx.Done():
				return nil
			}
		}
		if last {
			return nil
		}
	}
}

// readLine reads to the end of a line however long it is, which a bufio.Scanner
// cannot do, so that the lines after one that is too long still count.
func readLine(r *bufio.Reader) (l line, err error) {
	for {
		var part []byte
		part, err = r.ReadSlice('\n')
		if len(l.text) <= MaxLineSize+len("\r\n") {
			l.text = append(l.text, part...)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			break
		}
	}
	l.text = bytes.TrimSuffix(bytes.TrimSuffix(l.text, []byte("\n")), []byte("\r"))
	if len(l.text) > MaxLineSize {
		return line{tooLong: true}, err
	}
	return l, err
}
