package store

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/sessioncore/sessioncore"
)

// A batch of a copy ends at this many records, or entries of this many bytes.
const (
	copyBatchRecords = 5000
	copyBatchBytes   = 1 << 20
)

// CopyOptions configures [Copy].
type CopyOptions struct {
	// Progress, if set, is called after each page of records and each log.
	Progress func(CopyProgress)
}

// CopyCounts says how much a copy has done.
type CopyCounts struct {
	// Records and Entries count what was written.
	Records int `json:"records"`
	Entries int `json:"entries"`
	// Logs counts the logs that were looked at.
	Logs int `json:"logs"`
	// Present counts the records and entries that the destination had already.
	Present int `json:"present"`
}

// CopyProgress is the state of a copy after a step on a topic.
type CopyProgress struct {
	Topic
	CopyCounts
}

// A CopyReport is the outcome of [Copy].
type CopyReport struct {
	CopyCounts
	// Problems lists what the destination did not get exactly. It is never nil.
	Problems []CopyProblem `json:"problems"`
}

// A CopyLoss says how the destination differs from the source.
type CopyLoss string

// The kinds of [CopyProblem], the mildest first.
const (
	// CopyLossSpacing is a byte order mark, a carriage return or a blank line
	// that was left out of a log. Its entries and their hashes are the same.
	CopyLossSpacing CopyLoss = "spacing"
	// CopyLossSkipped is something that is damaged or that the destination
	// cannot hold.
	CopyLossSkipped CopyLoss = "skipped"
	// CopyLossDiverged is a record or a log that the destination has with
	// other content, which it keeps.
	CopyLossDiverged CopyLoss = "diverged"
)

// A CopyProblem is one thing that was not carried over exactly.
type CopyProblem struct {
	Loss       CopyLoss `json:"loss"`
	Collection string   `json:"collection"`
	ID         string   `json:"id,omitempty"`
	Detail     string   `json:"detail"`
}

// An UnlistedCounter is a [Store] that keeps data that it cannot offer as records.
// [Copy] asks it what stays behind.
type UnlistedCounter interface {
	// Unlisted counts the items that are stored with a collection and that List
	// does not return.
	Unlisted(ctx context.Context, collection string) (int, error)
}

// Copy adds all of src's records, in their order, and logs to dst. Leases are
// not copied. It never changes src, and overwrites and deletes nothing in dst,
// so it can be run again after a failure or when src has grown. Stop src's
// writers first if you need a copy of one moment.
//
// What cannot be carried over is listed in the report, and the copy goes on. If
// anything had diverged, it then returns ErrConflict with the full report.
func Copy(ctx context.Context, dst, src Store, opts CopyOptions) (CopyReport, error) {
	c := &copier{dst: dst, src: src, progress: opts.Progress, report: CopyReport{Problems: []CopyProblem{}}}
	err := c.copyAll(ctx)
	if i := slices.IndexFunc(c.report.Problems, func(p CopyProblem) bool { return p.Loss == CopyLossDiverged }); i >= 0 && err == nil {
		first := c.report.Problems[i]
		err = fmt.Errorf("%w: the destination keeps what it has with other content, first %s/%s", sessioncore.ErrConflict, first.Collection, first.ID)
	}
	if err != nil {
		err = fmt.Errorf("copy: %w", err)
	}
	return c.report, err
}

type copier struct {
	dst, src Store
	progress func(CopyProgress)
	report   CopyReport
}

func (c *copier) note(loss CopyLoss, collection, id, detail string) {
	c.report.Problems = append(c.report.Problems, CopyProblem{loss, collection, id, detail})
}

func (c *copier) step(topic Topic) {
	if c.progress != nil {
		c.progress(CopyProgress{topic, c.report.CopyCounts})
	}
}

func (c *copier) copyAll(ctx context.Context) error {
	all, err := c.src.Collections(ctx)
	if err != nil {
		return err
	}
	// A shared collection that is damaged reads as empty, and so is not named.
	// Of the transcripts, this pass only asks what is unlisted.
	records := slices.Concat(all.Records, []string{Memories, BetaFlags, Policies, ParkedSessions, Transcripts})
	slices.Sort(records)
	for _, collection := range slices.Compact(records) {
		if err := c.noteHidden(ctx, collection); err != nil {
			return err
		}
		if err := c.copyRecords(ctx, collection); err != nil {
			return err
		}
	}
	for _, collection := range all.Logs {
		if err := c.copyLogs(ctx, collection); err != nil {
			return err
		}
	}
	return nil
}

func (c *copier) noteHidden(ctx context.Context, collection string) error {
	if _, err := c.src.Get(ctx, collection, "any"); errors.Is(err, sessioncore.ErrCorrupt) {
		c.note(CopyLossSkipped, collection, "", "the collection is damaged and reads as empty")
	}
	counter, ok := c.src.(UnlistedCounter)
	if !ok {
		return nil
	}
	n, err := counter.Unlisted(ctx, collection)
	if n > 0 {
		c.note(CopyLossSkipped, collection, "", fmt.Sprintf("items that are damaged, not UTF-8 or have no id of their own: %d", n))
	}
	return err
}

func (c *copier) copyRecords(ctx context.Context, collection string) error {
	for after := Cursor(""); ; {
		page, err := c.src.List(ctx, collection, after, copyBatchRecords)
		if err != nil || len(page.Records) == 0 {
			return err
		}
		if err := c.addRecords(ctx, collection, page.Records); err != nil {
			return err
		}
		c.step(Topic{Collection: collection})
		if after = page.Next; after == "" {
			return nil
		}
	}
}

// addRecords writes those that the destination lacks. On a first run one write
// does that; only after a refusal are the records looked at one by one.
func (c *copier) addRecords(ctx context.Context, collection string, records []Record) error {
	if len(records) == 0 {
		return nil
	}
	writes := make([]Write, len(records))
	for i, r := range records {
		writes[i] = Write{ID: r.ID, Value: r.Value, If: Absent}
	}
	switch _, err := c.dst.Write(ctx, collection, writes...); {
	case err == nil:
		c.report.Records += len(writes)
	case errors.Is(err, sessioncore.ErrConflict):
		missing, err := c.missing(ctx, collection, records)
		if err != nil {
			return err
		}
		return c.addRecords(ctx, collection, missing)
	case !isRefusal(err):
		return err
	case len(records) == 1:
		c.note(CopyLossSkipped, collection, records[0].ID, err.Error())
	default:
		half := len(records) / 2
		if err := c.addRecords(ctx, collection, records[:half]); err != nil {
			return err
		}
		return c.addRecords(ctx, collection, records[half:])
	}
	return nil
}

// missing returns the records that the destination lacks, and accounts for the rest.
func (c *copier) missing(ctx context.Context, collection string, records []Record) (missing []Record, err error) {
	for _, r := range records {
		switch theirs, err := c.dst.Get(ctx, collection, r.ID); {
		case errors.Is(err, sessioncore.ErrNotFound):
			missing = append(missing, r)
		case err != nil:
			return nil, err
		case sameJSON(theirs.Value, r.Value):
			c.report.Present++
		default:
			c.note(CopyLossDiverged, collection, r.ID, "the destination has another value")
		}
	}
	return missing, nil
}

// isRefusal reports whether an error is about one thing, not about the store.
func isRefusal(err error) bool {
	return errors.Is(err, sessioncore.ErrInvalid) || errors.Is(err, sessioncore.ErrLimit) || errors.Is(err, sessioncore.ErrCorrupt)
}

func sameJSON(a, b []byte) bool {
	var x, y bytes.Buffer
	return json.Compact(&x, a) == nil && json.Compact(&y, b) == nil && bytes.Equal(x.Bytes(), y.Bytes())
}
