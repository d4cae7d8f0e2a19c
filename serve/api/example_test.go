package api_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"

	"github.com/coder/websocket"

	"github.com/sessioncore/sessioncore/host"
	"github.com/sessioncore/sessioncore/serve/api"
)

func Example() {
	ctx := context.Background()
	check := func(err error) {
		if err != nil {
			panic(err)
		}
	}
	h, err := host.Open(ctx, host.Config{RemoteApprovals: true})
	check(err)
	token := api.NewToken()
	srv, err := api.New(h, api.Options{Token: token})
	check(err)
	mux := http.NewServeMux()
	mux.Handle("/agent/", http.StripPrefix("/agent", srv))
	web := httptest.NewServer(mux)
	defer web.Close()

	ws, _, err := websocket.Dial(ctx, web.URL+"/agent/", nil) //nolint:bodyclose // the socket owns it
	check(err)
	for _, message := range []string{
		`{"id":1,"type":"auth","token":"` + token + `"}`,
		`{"id":2,"type":"sessions.policy.set","sessionId":"s1","policy":"trusted"}`,
	} {
		check(ws.Write(ctx, websocket.MessageText, []byte(message)))
		_, reply, err := ws.Read(ctx)
		check(err)
		fmt.Println(string(reply))
	}
	check(ws.Close(websocket.StatusNormalClosure, ""))
	check(srv.Shutdown(ctx))
	check(h.Close())
	// Output:
	// {"id":1,"success":true,"type":"auth-result"}
	// {"id":2,"ok":true,"policy":"trusted","sessionId":"s1","type":"sessions.policy.set.response"}
}
