package streamtest_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/llm"
	"github.com/sessioncore/sessioncore/stream"
	"github.com/sessioncore/sessioncore/stream/streamtest"
)

func Example() {
	model := streamtest.New(streamtest.Call("weather", `{"city":"Lisbon"}`), streamtest.Say("It is sunny."))
	for range 3 {
		response, err := stream.Collect(model.Stream(context.Background(), llm.Request{}))
		fmt.Printf("%q, %d calls, %v\n", response.Text, len(response.Message.Calls()), err)
	}
	// Output:
	// "", 1 calls, <nil>
	// "It is sunny.", 0 calls, <nil>
	// "", 0 calls, model call failed: the script has no reply for call 3
}

func TestAnUnansweredCallIsRefusedAsAProviderWould(t *testing.T) {
	model := streamtest.NewFunc(func(llm.Request) streamtest.Reply { return streamtest.Call("ls", "{}") })
	first, err := stream.Collect(model.Stream(t.Context(), llm.Request{}))
	require.NoError(t, err)
	_, err = stream.Collect(model.Stream(t.Context(), llm.Request{Messages: []llm.Message{first.Message}}))
	require.ErrorIs(t, err, sessioncore.ErrInvalid)
	assert.Len(t, model.Requests(), 2)
}

func TestAHangingReplyEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	router := stream.Router{OnToken: func(string) { cancel() }}
	response, err := router.Route(streamtest.New(streamtest.Reply{Text: "so", Hang: true}).Stream(ctx, llm.Request{}))
	require.ErrorIs(t, err, context.Canceled)
	assert.Equal(t, "so", response.Text)
}
