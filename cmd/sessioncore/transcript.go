package main

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/cmd/sessioncore/internal/console"
	"github.com/sessioncore/sessioncore/host"
	"github.com/sessioncore/sessioncore/llm"
	"github.com/sessioncore/sessioncore/store"
	"github.com/sessioncore/sessioncore/transcript"
)

func (a *app) showCommand() *cobra.Command {
	var limit int
	cmd := &cobra.Command{
		Use: "show <id>", Short: "Show a session's conversation",
		Example: "  sessioncore session show auth -n 10",
		RunE: a.run(a.withSession(func(ctx context.Context, s *host.Session) error {
			info, err := s.Info(ctx)
			if err != nil {
				return err
			}
			if a.json {
				return a.showReplay(ctx, s, info, limit)
			}
			return a.showMessages(ctx, s, info, limit)
		})),
	}
	countFlag(cmd, &limit, "limit", "n", "show only the last n messages")
	return cmd
}

func (a *app) showReplay(ctx context.Context, s *host.Session, info host.Info, limit int) error {
	messages, damage, err := s.Host().Transcripts().Replay(ctx, s.ID())
	if err != nil && !isNotFound(err) { // a session may have no transcript yet
		return err
	}
	a.warnOfDamage(s.ID(), damage)
	return a.console.JSON(struct {
		ID           string            `json:"id"`
		Title        string            `json:"title"`
		Provider     string            `json:"provider"`
		Model        string            `json:"model"`
		MessageCount int               `json:"message_count"`
		Messages     []json.RawMessage `json:"messages"`
	}{info.ID, info.Title, info.Provider, info.Model, len(messages), list(last(messages, limit))})
}

func (a *app) showMessages(ctx context.Context, s *host.Session, info host.Info, limit int) error {
	var messages []llm.Message
	if history, err := s.Host().Transcripts().History(ctx, s.ID()); err == nil {
		messages = history.Messages()
		a.warnOfDamage(s.ID(), history.Skipped())
	} else if !isNotFound(err) {
		return err
	}
	a.console.Printf("%s", console.Line(strings.Join(strings.Fields(info.ID+" "+info.Provider+" "+info.Model), "  ")+"  "+info.Title))
	for _, m := range last(messages, limit) {
		if m.Role != llm.RoleTool {
			a.console.Printf("\n%s:", console.Line(string(m.Role)))
		}
		if text := strings.TrimSpace(m.Text()); text != "" {
			a.console.Printf("  %s", strings.ReplaceAll(text, "\n", "\n  "))
		}
		for _, call := range m.Calls() {
			a.console.Printf("  %s", console.CallLine(call))
		}
		for _, result := range m.Results() {
			a.console.Printf("  %s", console.ResultLine(result))
		}
	}
	return nil
}

// last returns the last n items, or all if n is 0.
func last[T any](items []T, n int) []T {
	if n == 0 {
		return items
	}
	return items[max(0, len(items)-n):]
}

func (a *app) warnOfDamage(id string, damage []transcript.Damage) {
	if len(damage) > 0 {
		a.console.Notef("warning: session %s: skipped %s; the first: %s", id, console.Count(len(damage), "line"), damage[0])
	}
}

func (a *app) turnsCommand() *cobra.Command {
	return &cobra.Command{
		Use: "turns <id>", Short: "List a session's turns, with the ids that --turn takes",
		Example: "  sessioncore session turns auth",
		RunE: a.run(a.withSession(func(ctx context.Context, s *host.Session) error {
			turns, err := s.Turns(ctx)
			if err != nil {
				return err
			}
			return a.print(list(turns), func() { a.console.Turns(turns) })
		})),
	}
}

func (a *app) verifyCommand() *cobra.Command {
	return &cobra.Command{
		Use: "verify <id>", Short: "Check a transcript's hash chain; exit 1 if it was tampered with",
		Example: "  sessioncore session verify auth",
		RunE: a.run(a.withHost(func(ctx context.Context, h *host.Host, args []string) error {
			verdict, err := h.Transcripts().Verify(ctx, args[0])
			if err != nil {
				return err
			}
			err = a.print(verdict, func() {
				if a.console.Printf("%s", verdict.Status); verdict.TruncatedTail {
					a.console.Notef("warning: the last line is unfinished, as after a crash")
				}
			})
			if verdict.Status == transcript.ChainTampered {
				return fmt.Errorf("session %s: %w: the chain breaks at line %d", args[0], sessioncore.ErrCorrupt, verdict.FirstInvalidLine)
			}
			return err
		})),
	}
}

func (a *app) tailCommand() *cobra.Command {
	var (
		opts              transcript.TailOptions
		types             []string
		from, since, poll int64
	)
	cmd := &cobra.Command{
		Use: "tail <id>", Short: "Follow a transcript, one JSON event a line",
		Example: "  sessioncore session tail auth\n  sessioncore session tail auth --from-start --once -t tool_call,tool_result",
	}
	cmd.RunE = a.run(a.withHost(func(ctx context.Context, h *host.Host, args []string) error {
		opts.From, opts.PollInterval = store.Position(from), time.Duration(poll)*time.Millisecond
		opts.FromStart = opts.FromStart || from == 0 && cmd.Flags().Changed("from-offset")
		if since > 0 {
			opts.Since = time.UnixMilli(since)
		}
		for _, t := range types {
			opts.Types = append(opts.Types, transcript.EventType(strings.TrimSpace(t)))
		}
		for event, err := range h.Transcripts().Tail(ctx, args[0], opts) {
			if err == nil {
				err = a.console.JSON(event)
			}
			if err != nil {
				return err
			}
		}
		return nil
	}))
	cmd.Flags().BoolVar(&opts.FromStart, "from-start", false, "start at the first event, not at the end")
	cmd.Flags().BoolVar(&opts.Once, "once", false, "stop at the present end")
	cmd.Flags().StringSliceVarP(&types, "type", "t", nil, "keep only these `types`, separated by commas")
	countFlag(cmd, &from, "from-offset", "", "start at this `offset`: on files, a byte")
	countFlag(cmd, &since, "since", "", "leave out events before this time, in Unix `ms`; add --from-start for stored ones")
	countFlag(cmd, &poll, "poll", "", "the longest wait between two looks, in `ms` (default 1000)")
	cmd.MarkFlagsMutuallyExclusive("from-start", "from-offset")
	return cmd
}

func (a *app) usageCommand() *cobra.Command {
	filter := transcript.Filter{Limit: 1000}
	cmd := &cobra.Command{
		Use: "usage [id]", Short: "Add up the tokens of one session, or of all", Args: cobra.MaximumNArgs(1),
		Example: "  sessioncore session usage\n  sessioncore session usage auth --json",
		RunE: a.run(a.withHost(func(ctx context.Context, h *host.Host, args []string) error {
			if len(args) == 1 {
				usage, err := h.Transcripts().Usage(ctx, args[0])
				if err != nil {
					return err
				}
				return a.print(usage, func() { a.usageTable(usage.ByModel, usage.Total, usage) })
			}
			usage, err := h.Transcripts().GlobalUsage(ctx, filter)
			if err != nil {
				return err
			}
			return a.print(usage, func() { a.usageTable(usage.ByModel, usage.Total, usage.Sessions...) })
		})),
	}
	countFlag(cmd, &filter.Limit, "limit", "", "count only the n most recent sessions; 0 counts all")
	return cmd
}

func (a *app) usageTable(models []transcript.ModelUsage, total transcript.Totals, sessions ...transcript.SessionUsage) {
	t := console.NewTable("PROVIDER", "MODEL", "CALLS", "INPUT", "OUTPUT", "TOTAL")
	for _, m := range append(models, transcript.ModelUsage{Provider: "all", Totals: total}) {
		t.Add(m.Provider, m.Model, m.Calls, m.InputTokens, m.OutputTokens, m.TotalTokens)
	}
	a.console.Table(t, "")
	if total.UnknownCalls > 0 {
		a.console.Notef("warning: the provider gave no usage for %s", console.Count(total.UnknownCalls, "call"))
	}
	for _, s := range sessions {
		if s.Skipped > 0 || s.Error != "" {
			a.console.Notef("warning: session %s is damaged, so some of its usage may be missing", s.SessionID)
		}
	}
}
