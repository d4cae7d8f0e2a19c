package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"

	"github.com/sessioncore/sessioncore"
)

// A logSieve reads a log as Append would accept it, and counts what it leaves out.
type logSieve struct {
	respaced     int
	damaged      int
	firstDamaged Position
	end          Position // after the last entry that was read
	err          error
}

func (s *logSieve) lines(ctx context.Context, from Store, log Topic) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for e, err := range from.Read(ctx, log.Collection, log.Log, 0) {
			if s.err = err; err != nil {
				return
			}
			s.end = e.Next
			line := bytes.Trim(bytes.TrimPrefix(e.Data, []byte("\xef\xbb\xbf")), " \t\r")
			switch {
			case e.Damage != nil || len(line) > 0 && (line[0] != '{' || line[len(line)-1] != '}'):
				if s.damaged++; s.damaged == 1 {
					s.firstDamaged = e.Start
				}
				continue
			case len(line) == 0 || len(line) < len(e.Data):
				s.respaced++
			}
			if len(line) > 0 && !yield(line) {
				return
			}
		}
	}
}

func (c *copier) copyLogs(ctx context.Context, collection string) error {
	infos, err := c.src.Logs(ctx, collection)
	if err != nil {
		return err
	}
	for _, info := range infos {
		log := Topic{Collection: collection, Log: info.ID}
		var source logSieve
		switch err := c.copyLog(ctx, log, &source); {
		case errors.Is(err, sessioncore.ErrConflict):
			c.note(CopyLossDiverged, collection, info.ID, err.Error())
		case isRefusal(err), errors.Is(err, sessioncore.ErrNotFound), errors.Is(err, fs.ErrPermission) && errors.Is(err, source.err):
			c.note(CopyLossSkipped, collection, info.ID, err.Error())
		case err != nil:
			return err
		case source.end == 0 && source.damaged == 0:
			c.note(CopyLossSpacing, collection, info.ID, "the log is empty")
		}
		if source.damaged > 0 {
			c.note(CopyLossSkipped, collection, info.ID, fmt.Sprintf("damaged lines: %d, the first at byte %d", source.damaged, source.firstDamaged))
		}
		if source.respaced > 0 {
			c.note(CopyLossSpacing, collection, info.ID, fmt.Sprintf("lines that are blank or lost a byte order mark, a carriage return or spaces: %d", source.respaced))
		}
		c.report.Logs++
		c.step(log)
	}
	return nil
}

// copyLog appends what follows the entries that the destination has. A
// destination that has all of them and more has not diverged.
func (c *copier) copyLog(ctx context.Context, log Topic, source *logSieve) error {
	next, stop := iter.Pull(source.lines(ctx, c.src, log))
	defer stop()
	var theirs logSieve
	for present := range theirs.lines(ctx, c.dst, log) {
		line, ok := next()
		if !ok {
			return source.err
		}
		if !bytes.Equal(line, present) {
			return fmt.Errorf("%w: the destination has another entry before byte %d", sessioncore.ErrConflict, theirs.end)
		}
		c.report.Present++
	}
	if theirs.err != nil && !errors.Is(theirs.err, sessioncore.ErrNotFound) {
		return theirs.err
	}
	for end := theirs.end; ; {
		batch := takeBatch(next)
		if len(batch) == 0 {
			return source.err
		}
		var err error
		if end, err = c.dst.Append(ctx, log.Collection, log.Log, end, batch...); err != nil {
			return err
		}
		c.report.Entries += len(batch)
	}
}

func takeBatch(next func() ([]byte, bool)) (batch [][]byte) {
	for size := 0; size < copyBatchBytes; {
		line, ok := next()
		if !ok {
			break
		}
		batch, size = append(batch, line), size+len(line)
	}
	return batch
}
