package console

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
)

// Logger returns a logger that writes each warning as one plain line.
func (c *Console) Logger() *slog.Logger { return slog.New(warnings{console: c}) }

type warnings struct {
	console *Console
	attrs   []slog.Attr
}

func (warnings) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelWarn }

func (w warnings) Handle(_ context.Context, r slog.Record) error {
	r = r.Clone()
	r.AddAttrs(w.attrs...)
	var details []string
	r.Attrs(func(a slog.Attr) bool {
		if value := a.Value.Resolve().String(); value != "" {
			details = append(details, a.Key+": "+value)
		}
		return true
	})
	if len(details) > 0 {
		r.Message = fmt.Sprintf("%s (%s)", r.Message, strings.Join(details, ", "))
	}
	w.console.Notef("warning: %s", r.Message)
	return nil
}

func (w warnings) WithAttrs(attrs []slog.Attr) slog.Handler {
	w.attrs = slices.Concat(w.attrs, attrs)
	return w
}

func (w warnings) WithGroup(string) slog.Handler { return w }
