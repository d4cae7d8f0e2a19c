package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/sessioncore/sessioncore/approval"
	"github.com/sessioncore/sessioncore/cmd/sessioncore/internal/console"
	"github.com/sessioncore/sessioncore/host"
)

func (a *app) approvalsCommand() *cobra.Command {
	return group("approvals", "Answer the calls that wait in other processes",
		a.pendingCommand(), a.answerCommand("approve", "Let a waiting call run", true), a.answerCommand("deny", "Refuse a waiting call", false))
}

func (a *app) pendingCommand() *cobra.Command {
	var filter approval.Filter
	cmd := &cobra.Command{
		Use: "list", Short: "Show the calls that wait for an answer", Args: cobra.NoArgs,
		Example: "  sessioncore approvals list --session auth",
		RunE: a.run(a.withHost(func(ctx context.Context, h *host.Host, _ []string) error {
			prompts, err := h.Inbox().List(ctx, filter)
			if err != nil {
				return err
			}
			return a.print(list(prompts), func() {
				for _, p := range prompts {
					a.console.Printf("%s  %s in session %s", console.Exact(p.ID), console.Exact(p.Tool), console.Exact(p.SessionID))
					a.console.Stream(console.Call(p))
				}
				if len(prompts) == 0 {
					a.console.Notef("No call is waiting.")
				}
			})
		})),
	}
	cmd.Flags().StringVar(&filter.SessionID, "session", "", "keep those of the session with this `id`")
	must(cmd.RegisterFlagCompletionFunc("session", a.completeSession))
	return cmd
}

func (a *app) answerCommand(name, short string, approve bool) *cobra.Command {
	return &cobra.Command{
		Use: name + " <id>", Short: short, Args: cobra.ExactArgs(1),
		Example: "  sessioncore approvals " + name + ` "$(sessioncore approvals list --json | jq -r '.[0].id')"`,
		RunE: a.run(a.withHost(func(ctx context.Context, h *host.Host, args []string) error {
			answer := approval.Answer{ID: args[0], Approve: approve}
			if err := h.Inbox().Answer(ctx, answer); err != nil {
				return err
			}
			return a.done(answer, "Answered %s.", answer.ID)
		})),
	}
}
