package workspace

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/sessioncore/sessioncore"
)

// maxPrunedTurns is how many turns are remembered as pruned. An older one
// reads as never captured.
const maxPrunedTurns = 50_000

// Prune removes the snapshots past the limits of [Options], and the content
// that only they held. Taking a snapshot does this by itself.
func (w *Workspace) Prune(ctx context.Context) error {
	return w.locked(ctx, func() error { return w.prune(ctx, w.opts.KeepCount, w.opts.KeepSize) })
}

// pruneIfDue works with a tenth of slack, so that it is seldom due. The
// snapshot before it stands even if it fails.
func (w *Workspace) pruneIfDue(ctx context.Context) {
	o, records := w.opts, w.catalog.records
	tooOld := o.Now().Sub(time.UnixMilli(records[0].Time))-o.KeepAge/10 > o.KeepAge
	if len(records) <= o.KeepCount && w.catalog.last().Stored <= o.KeepSize && !tooOld {
		return
	}
	if err := w.prune(ctx, o.KeepCount-o.KeepCount/10, o.KeepSize-o.KeepSize/10); err != nil {
		o.Logger.Warn("cannot prune snapshots", "workspace", w.root, "error", err)
	}
}

func (w *Workspace) prune(ctx context.Context, count int, bytes int64) error {
	records, oldest := w.catalog.records, w.opts.Now().Add(-w.opts.KeepAge).UnixMilli()
	m := marker{objects: w.objects, newest: map[digest]int{}, walked: map[digest]bool{}}
	first, stored := len(records), int64(0)
	for i, r := range slices.Backward(records) {
		// The newest stays, and so does the snapshot that can undo a restore.
		spare := i < len(records)-1 && (i < len(records)-2 || r.Label != LabelPreRestore)
		if spare && (len(records)-i > count || r.Time < oldest) {
			break
		}
		if err := errors.Join(m.mark(r.top(), i), ctx.Err()); err != nil {
			return err
		}
		if spare && m.bytes > bytes {
			break
		}
		first, stored = i, m.bytes
	}
	if err := w.forget(first, stored); err != nil {
		return err
	}
	files, err := os.ReadDir(w.objects.dir)
	for _, f := range files {
		sum, _ := parseDigest(f.Name()) // any other name is left by a crash
		if i, marked := m.newest[sum]; !marked || i < first {
			err = errors.Join(err, os.Remove(filepath.Join(w.objects.dir, f.Name())))
		}
	}
	return err
}

// A marker finds the objects that snapshots need, going from new to old.
type marker struct {
	objects objects
	newest  map[digest]int // the newest record that needs each object
	walked  map[digest]bool
	bytes   int64
}

func (m *marker) mark(s state, record int) error {
	if _, marked := m.newest[s.Sum]; s.stored() && !marked {
		m.newest[s.Sum] = record
		if info, err := os.Lstat(m.objects.path(s.Sum)); err == nil {
			m.bytes += info.Size()
		}
	}
	if s.Kind != kindDir || m.walked[s.Sum] {
		return nil
	}
	m.walked[s.Sum] = true
	entries, err := m.objects.entries(s)
	if errors.Is(err, sessioncore.ErrCorrupt) {
		return nil // a damaged snapshot must not keep the others from being pruned
	}
	for _, entry := range entries {
		err = errors.Join(err, m.mark(entry, record))
	}
	return err
}

// forget drops the records before first, and notes their turns as pruned.
func (w *Workspace) forget(first int, stored int64) error {
	records := w.catalog.records
	if len(records) == 0 {
		return nil
	}
	turns, err := w.prunedTurns()
	if err != nil {
		return err
	}
	for _, r := range records[:first] {
		if r.boundsCall() {
			turns = append(turns, r.Turn)
		}
	}
	turns = slices.Compact(turns)
	if err := writeGob(w.prunedPath(), turns[max(0, len(turns)-maxPrunedTurns):]); err != nil {
		return err
	}
	kept := slices.Clone(records[first:])
	kept[len(kept)-1].Stored = stored
	return w.catalog.replace(kept)
}

func (w *Workspace) prunedPath() string { return filepath.Join(w.dir, "pruned") }

// prunedTurns returns the turns that have lost a snapshot of one of their calls.
func (w *Workspace) prunedTurns() (turns []string, err error) {
	if err = readGob(w.prunedPath(), &turns); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return turns, err
}
