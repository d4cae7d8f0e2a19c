package main

import (
	"context"
	"fmt"
	"iter"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/sessioncore/sessioncore/group"
	"github.com/sessioncore/sessioncore/host"
	"github.com/sessioncore/sessioncore/store"
	"github.com/sessioncore/sessioncore/stream"
	"github.com/sessioncore/sessioncore/tasklist"
)

// run does the job with a new team. Each finding and the verdict is a message.
func (j job) run(ctx context.Context, h *host.Host, st store.Store) iter.Seq2[stream.Event, error] {
	return stream.Normalize(ctx, func(yield func(stream.Event, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		messages := make(chan string, len(j.parts)+2)
		var err error
		go func() {
			defer close(messages)
			err = j.work(ctx, h, st, messages)
		}()
		for text := range messages {
			if !yield(stream.Event{Type: stream.EventMessage, Text: text}, nil) {
				return
			}
		}
		if err != nil {
			yield(stream.Event{}, err)
		}
	})
}

func (j job) work(ctx context.Context, h *host.Host, st store.Store, messages chan<- string) error {
	messages <- "== " + j.name
	team, err := j.form(ctx, st)
	if err != nil {
		return err
	}
	moderator, err := h.NewSession(ctx, host.SessionOptions{Title: j.name, AgentID: "moderator"})
	if err != nil {
		return err
	}

	// Each peer claims tasks until none is left, and does each in a child
	// session, so the moderator's budget and policy cover the whole team.
	peers, peersCtx := errgroup.WithContext(ctx)
	for _, peer := range j.peers {
		peers.Go(func() error {
			return team.Tasks().Work(peersCtx, peer, func(ctx context.Context, task tasklist.Task) (string, error) {
				prompt, err := j.prompt(ctx, team, task.Title+", in two sentences at most.", task.DependsOn)
				if err != nil {
					return "", err
				}
				done, err := moderator.Delegate(ctx, prompt, host.SessionOptions{Title: task.Title, AgentID: peer})
				if err == nil {
					messages <- fmt.Sprintf("%s, %q: %s", peer, task.Title, done.Text)
				}
				return done.Text, err
			})
		})
	}
	if err := peers.Wait(); err != nil {
		return err
	}

	prompt, err := j.prompt(ctx, team, j.verdict, nil)
	if err != nil {
		return err
	}
	verdict, err := stream.Collect(moderator.Send(ctx, prompt))
	if err == nil {
		messages <- "moderator: " + verdict.Text
	}
	return err
}

// form stores the team with its tasks.
func (j job) form(ctx context.Context, st store.Store) (*group.Group, error) {
	team, err := group.Create(ctx, group.Options{Store: st, Parent: "moderator"})
	if err != nil {
		return nil, err
	}
	for _, peer := range j.peers {
		if err := team.Add(ctx, group.Member{AgentID: peer}); err != nil {
			return nil, err
		}
	}
	var ids []string
	for _, p := range j.parts {
		draft := tasklist.Draft{Title: p.title, CreatedBy: "moderator"}
		for _, i := range p.needs {
			draft.DependsOn = append(draft.DependsOn, ids[i])
		}
		task, err := team.Tasks().Add(ctx, draft)
		if err != nil {
			return nil, err
		}
		ids = append(ids, task.ID)
	}
	return team, nil
}

// prompt joins an instruction, the input and the findings of some tasks. The
// verdict gets those of all.
func (j job) prompt(ctx context.Context, team *group.Group, instruction string, taskIDs []string) (string, error) {
	tasks, err := team.Tasks().List(ctx, tasklist.Filter{Status: tasklist.StatusCompleted})
	prompt := instruction + "\n\n" + j.input + "\n"
	for _, task := range tasks {
		if instruction == j.verdict || slices.Contains(taskIDs, task.ID) {
			prompt += fmt.Sprintf("\n- %s: %q", task.Title, task.Note())
		}
	}
	return prompt, err
}
