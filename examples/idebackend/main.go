// Idebackend is the back end of an IDE in small. An agent plans, you annotate the
// plan in your editor, ask for changes and approve, the agent executes it, and a
// second IDE finds the session.
//
//	go run ./examples/idebackend
//
// The model is scripted, and all files are in a temporary folder. Without a
// terminal, the reviewer is scripted too.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"time"

	"golang.org/x/term"

	"github.com/sessioncore/sessioncore/adapters"
	"github.com/sessioncore/sessioncore/approval"
	"github.com/sessioncore/sessioncore/host"
	"github.com/sessioncore/sessioncore/planreview"
	"github.com/sessioncore/sessioncore/stream"
	"github.com/sessioncore/sessioncore/workspace/tools"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	review := scriptedReviewer(os.Stdout)
	if term.IsTerminal(int(os.Stdin.Fd())) {
		review = person(os.Stdin, os.Stdout)
	}
	err := run(ctx, os.Stdout, review)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out io.Writer, review reviewer) (err error) {
	home, err := os.MkdirTemp("", "idebackend")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(home)) }()
	fmt.Fprintln(out, "The model is scripted: it plans one file, and adds a second if you request changes.")
	if err := firstIDE(ctx, out, home, review); err != nil {
		return err
	}

	// Another IDE needs nothing but the home folder.
	records, err := adapters.NewIDEIndex(home, adapters.IDEIndexOptions{}).List(ctx)
	for _, r := range records {
		fmt.Fprintf(out, "\nA second IDE lists %q from %s: %s\n", r.Title, r.IDE, r.Status)
	}
	return err
}

func firstIDE(ctx context.Context, out io.Writer, home string, review reviewer) (err error) {
	project := filepath.Join(home, "project")
	if err := os.Mkdir(project, 0o700); err != nil {
		return err
	}
	fileTools, err := tools.New(project, tools.Options{})
	if err != nil {
		return err
	}
	files, err := adapters.OpenFiles(ctx, home, adapters.FilesOptions{})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, files.Close()) }()
	h, err := host.Open(ctx, host.Config{
		Store: files, Model: scriptedModel(), Tools: fileTools,
		Index: adapters.NewIDEIndex(home, adapters.IDEIndexOptions{}), IDE: "first-ide",
	})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, h.Close()) }()

	const task = "Move the store to SQLite"
	s, err := h.NewSession(ctx, host.SessionOptions{Title: task, Mode: approval.ModePlan})
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "\nIn plan mode: %s\n", task)
	if err := show(out, s.Send(ctx, task)); err != nil {
		return err
	}
	return reviewLoop(ctx, out, s, filepath.Join(home, "plan-review.md"), review)
}

// reviewLoop has the plan reviewed in a file until it is approved or rejected.
func reviewLoop(ctx context.Context, out io.Writer, s *host.Session, path string, review reviewer) error {
	for {
		plan, err := s.Host().Plans().Get(ctx, s.ID())
		if err != nil {
			return err
		}
		shown, meta := plan.Update(), planreview.Meta{SessionID: s.ID(), Now: time.Now()}
		if err := os.WriteFile(path, []byte(planreview.Render(shown, meta)), 0o600); err != nil {
			return err
		}
		fmt.Fprintf(out, "\nVersion %d of the plan is in %s\n", plan.Version, path)
		action, err := review(ctx, path)
		if err != nil {
			return err
		}
		saved, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		doc, err := planreview.Decode(saved)
		if err != nil {
			return err
		}
		// The review names the revision shown, so a plan that changed since is refused.
		meta.Now = time.Now()
		verdict := planreview.NewReview(action, shown, doc, meta)
		for _, comment := range verdict.Comments {
			fmt.Fprintf(out, "  comment: %s\n", comment.Text)
		}

		switch action {
		case planreview.ActionApprove:
			if _, err := s.ApprovePlan(ctx, host.PlanApproval{Review: verdict}); err != nil {
				return err
			}
			return show(out, s.RunPlan(ctx))
		case planreview.ActionReject:
			_, err := s.RejectPlan(ctx, host.PlanRejection{Review: verdict})
			return err
		default:
			if err := show(out, s.RevisePlan(ctx, action, doc)); err != nil {
				return err
			}
		}
	}
}

// show runs a turn, and prints what its tools and the model said.
func show(out io.Writer, turn iter.Seq2[stream.Event, error]) error {
	for ev, err := range turn {
		switch {
		case err != nil:
			return err
		case ev.Type == stream.EventToolCall:
			fmt.Fprintf(out, "  %s %s\n", ev.Call.Name, ev.Call.Args)
		case ev.Type == stream.EventToolResult:
			fmt.Fprintf(out, "    %s\n", ev.Result.Content)
		case ev.Type == stream.EventMessage:
			fmt.Fprintf(out, "  agent: %s\n", ev.Text)
		}
	}
	return nil
}
