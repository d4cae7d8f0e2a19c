package streamjson_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"
	"time"

	"github.com/sessioncore/sessioncore/host"
	"github.com/sessioncore/sessioncore/serve/streamjson"
	"github.com/sessioncore/sessioncore/stream/streamtest"
)

func Example() {
	ctx, now := context.Background(), time.Now()
	h, err := host.Open(ctx, host.Config{Model: streamtest.New(streamtest.Say("Hi.")), Now: func() time.Time { return now }})
	if err != nil {
		log.Fatal(err)
	}
	s, err := h.NewSession(ctx, host.SessionOptions{ID: "demo"})
	if err != nil {
		log.Fatal(err)
	}
	in := strings.NewReader(`{"type":"user","text":"Hello"}`)
	err = streamjson.Serve(ctx, s, in, os.Stdout, streamjson.Options{})
	fmt.Println(err, h.Close())
	// Output:
	// {"type":"system","seq":1,"subtype":"init","session_id":"demo","model":"scripted","provider":"scripted","permission_mode":"default","tools":[],"resumed_messages":0}
	// {"type":"stream_event","seq":2,"event":{"type":"content_block_delta","delta":{"type":"text_delta","text":"Hi."}}}
	// {"type":"result","seq":3,"subtype":"success","is_error":false,"result":"Hi.","session_id":"demo","num_turns":1,"duration_ms":0,"usage":null}
	// {"type":"system","seq":4,"subtype":"end","session_id":"demo","turns":1}
	// <nil> <nil>
}
