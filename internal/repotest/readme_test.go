package repotest_test

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/sessioncore/sessioncore/adapters"
	"github.com/sessioncore/sessioncore/approval"
	"github.com/sessioncore/sessioncore/host"
	"github.com/sessioncore/sessioncore/llm"
	"github.com/sessioncore/sessioncore/stream"
	"github.com/sessioncore/sessioncore/stream/streamtest"
)

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// readme holds the code of README.md.
func readme(ctx context.Context, home string, model stream.Model, tools []llm.Tool, ask approval.Confirmer) {
	files, err := adapters.OpenFiles(ctx, home, adapters.FilesOptions{})
	check(err)
	h, err := host.Open(ctx, host.Config{Store: files, Model: model, Tools: tools, Confirmer: ask})
	check(err)
	s, err := h.OpenSession(ctx, host.SessionOptions{ID: "refactor"}) // new, or resumed after a crash
	check(err)
	for ev, err := range s.Send(ctx, "Move the store to SQLite") {
		check(err)
		if ev.Type == stream.EventToken {
			fmt.Print(ev.Text)
		}
	}
	check(errors.Join(h.Close(), files.Close())) // parks the session
}

func Example_readme() {
	home, err := os.MkdirTemp("", "readme")
	check(err)
	defer func() { check(os.RemoveAll(home)) }()
	model := streamtest.NewFunc(func(req llm.Request) streamtest.Reply {
		return streamtest.Say(fmt.Sprintf("messages so far: %d\n", len(req.Messages)))
	})
	readme(context.Background(), home, model, nil, nil)
	readme(context.Background(), home, model, nil, nil)
	// Output:
	// messages so far: 1
	// messages so far: 3
}
