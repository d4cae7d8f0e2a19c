// Team has peers share work through a task list, and a moderator sum it up. A
// debate review, a comparison of variants and a multi-part analysis are three
// uses of the same wiring, each of which gives one stream of events.
//
//	go run ./examples/team
//	go run ./examples/team -provider ollama -model qwen3:4b -json
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/sessioncore/sessioncore/adapters"
	"github.com/sessioncore/sessioncore/host"
	"github.com/sessioncore/sessioncore/internal/providers"
	"github.com/sessioncore/sessioncore/store"
	"github.com/sessioncore/sessioncore/stream"
	"github.com/sessioncore/sessioncore/stream/streamtest"
)

func main() {
	var choice providers.Choice
	flag.StringVar(&choice.Provider, "provider", "", providers.Names+" (default: a scripted model)")
	flag.StringVar(&choice.Model, "model", "", "the provider's model")
	flag.StringVar(&choice.BaseURL, "base-url", "", "the provider's address, if not the usual one")
	home := flag.String("home", "", "the folder that keeps the teams (default: memory)")
	asJSON := flag.Bool("json", false, "print the stream events as JSON lines")
	flag.Parse()
	if err := run(context.Background(), os.Stdout, choice, *home, *asJSON); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out io.Writer, choice providers.Choice, home string, asJSON bool) (err error) {
	cfg := host.Config{Store: store.NewMemory(), Model: streamtest.NewFunc(scripted)}
	if choice.Provider == "" {
		fmt.Fprintln(os.Stderr, "The model is scripted. Pass -provider for a real one.")
	} else if cfg.Model, err = providers.New(choice, os.Getenv); err != nil {
		return err
	}
	if home != "" {
		if cfg.Store, err = adapters.OpenFiles(ctx, home, adapters.FilesOptions{}); err != nil {
			return err
		}
	}
	defer func() { err = errors.Join(err, cfg.Store.Close()) }()
	h, err := host.Open(ctx, cfg)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, h.Close()) }()

	router := stream.Router{OnMessage: func(text string) { fmt.Fprintln(out, text) }}
	if asJSON {
		lines := json.NewEncoder(out)
		router = stream.Router{OnEvent: func(ev stream.Event) { _ = lines.Encode(ev) }}
	}
	for _, j := range jobs {
		if _, err := router.Route(j.run(ctx, h, cfg.Store)); err != nil {
			return err
		}
	}
	return nil
}
