package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/sessioncore/sessioncore/planreview"
)

// A reviewer may edit the document at path, and then gives a verdict.
type reviewer func(ctx context.Context, path string) (planreview.Action, error)

// person asks at a terminal. The end of the input rejects the plan.
func person(in io.Reader, out io.Writer) reviewer {
	answers := bufio.NewScanner(in)
	return func(ctx context.Context, _ string) (planreview.Action, error) {
		fmt.Fprintln(out, `Open it in your editor, write after "comment:" and save.`)
		for {
			fmt.Fprint(out, "[a]pprove, request [c]hanges or [r]eject? ")
			answered := make(chan bool, 1)
			go func() { answered <- answers.Scan() }() // so that Ctrl-C need not wait for a line
			select {
			case <-ctx.Done():
				return "", context.Cause(ctx)
			case ok := <-answered:
				if !ok {
					return planreview.ActionReject, answers.Err()
				}
			}
			switch strings.ToLower(strings.TrimSpace(answers.Text())) {
			case "a", "approve":
				return planreview.ActionApprove, nil
			case "c", "changes":
				return planreview.ActionRevise, nil
			case "r", "reject":
				return planreview.ActionReject, nil
			}
		}
	}
}

// scriptedReviewer asks for one change, and approves the second version.
func scriptedReviewer(out io.Writer) reviewer {
	reviewed := false
	return func(_ context.Context, path string) (planreview.Action, error) {
		action, comment := planreview.ActionRevise, "Write down how to roll back first."
		if reviewed {
			action, comment = planreview.ActionApprove, "Good now."
		}
		reviewed = true
		fmt.Fprintf(out, "There is no terminal, so a scripted reviewer edits it and says: %s\n", action)
		doc, err := os.ReadFile(path)
		if err != nil {
			return "", err
		}
		edited := strings.Replace(string(doc), "   - comment:", "   - comment: "+comment, 1)
		return action, os.WriteFile(path, []byte(edited), 0o600)
	}
}
