package transcript_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sessioncore/sessioncore/internal/fixtures"
	"github.com/sessioncore/sessioncore/transcript"
)

func TestJavaScriptHomeGivesJavaScriptAnswers(t *testing.T) {
	h := openHome(t, fixtures.Copy(t, "home"))
	infos, err := h.List(t.Context(), transcript.Filter{})
	require.NoError(t, err)
	require.JSONEq(t, string(fixtures.Read(t, "expected/session-list.json")), toJSON(t, infos))

	usage, err := h.GlobalUsage(t.Context(), transcript.Filter{})
	require.NoError(t, err)
	require.JSONEq(t, string(fixtures.Read(t, "expected/usage.json")), toJSON(t, usage))

	replays := map[string][]json.RawMessage{}
	for _, info := range infos {
		replays[info.ID], _, err = h.Replay(t.Context(), info.ID)
		require.NoError(t, err)
	}
	require.JSONEq(t, string(fixtures.Read(t, "expected/messages.json")), toJSON(t, replays))

	for id, status := range map[string]transcript.ChainStatus{"session-chained-1": "verified", "session-legacy-1": "partial"} {
		before := h.read(id)
		h.add(id, say("more"))
		require.True(t, strings.HasPrefix(h.read(id), before))
		require.Equal(t, status, h.verify(id).Status)
		h.history(id)
	}
}

func TestHashesMatchJavaScript(t *testing.T) {
	var vectors []struct {
		Type           transcript.EventType
		Timestamp      int64
		DataText, Hash string
	}
	require.NoError(t, json.Unmarshal(fixtures.Read(t, "vectors/chain-hash.json"), &vectors))
	require.NotEmpty(t, vectors)
	for _, v := range vectors {
		h := newHome(t)
		h.add("s", transcript.Event{Type: v.Type, Time: time.UnixMilli(v.Timestamp), Data: json.RawMessage(v.DataText)})
		require.Contains(t, h.read("s"), `"prevHash":null,"hash":"`+v.Hash+`"}`, v.DataText)
		require.Equal(t, verified, h.verify("s"))
	}
}

func TestVerdictsMatchJavaScript(t *testing.T) {
	var vectors []struct {
		Name, Text string
		Want       json.RawMessage
	}
	require.NoError(t, json.Unmarshal(fixtures.Read(t, "vectors/chain-verify.json"), &vectors))
	require.NotEmpty(t, vectors)
	h := newHome(t)
	for _, v := range vectors {
		h.write("s", v.Text)
		require.JSONEq(t, string(v.Want), toJSON(t, h.verify("s")), v.Name)
	}
}

func TestLineFormat(t *testing.T) {
	h := newHome(t)
	e := transcript.UserMessage("t1", "a<b é")
	e.Time = time.UnixMilli(5)
	h.add("s", e)
	require.Equal(t, `{"type":"user_message","timestamp":5,"data":{"role":"user","content":"a<b é","turnId":"t1"},"prevHash":null,"hash":"3eee40190769830925da8a5b404ad63df5cd08b96e6b5db76853c6e26b3b9751"}`+"\n", h.read("s"))
}

func TestVerifyFindsTheFirstBadLine(t *testing.T) {
	h := newHome(t)
	h.add("s", say("one"), say("two"), say("three"))
	text := h.read("s")
	lines, old := strings.SplitAfter(text, "\n"), legacy(`user_message {"content":"old"}`)
	for changed, want := range map[string]transcript.Verification{
		"":                                      {Status: "empty"},
		old:                                     {Status: "legacy"},
		old + text:                              {Status: "partial"},
		text + `{"ty`:                           {Status: "verified", TruncatedTail: true},
		text + old:                              {Status: "tampered", FirstInvalidLine: 4},
		lines[0] + lines[2]:                     {Status: "tampered", FirstInvalidLine: 2},
		lines[0] + "\njunk\n" + lines[1]:        {Status: "tampered", FirstInvalidLine: 3},
		strings.Replace(text, "two", "2", 1):    {Status: "tampered", FirstInvalidLine: 2},
		strings.Replace(text, "null", `"x"`, 1): {Status: "tampered", FirstInvalidLine: 1},
	} {
		h.write("s", changed)
		require.Equal(t, want, h.verify("s"), changed)
	}
}

func TestEditorsChangeNothing(t *testing.T) {
	h := newHome(t)
	h.add("clean", wholeTurn("t1", "你好", 7)...)
	h.write("saved", "\uFEFF"+strings.ReplaceAll(h.read("clean"), "\n", "\r\n\r\n")+"  ")
	require.Equal(t, verified, h.verify("saved"))
	require.Equal(t, toJSON(t, h.events("clean")), toJSON(t, h.events("saved")))
	require.Equal(t, h.history("clean").Messages(), h.history("saved").Messages())
	require.Empty(t, h.history("saved").Skipped())
	h.add("saved", say("more"))
	require.Equal(t, verified, h.verify("saved"))
}

func TestUnknownTypesAndMembersPassThrough(t *testing.T) {
	h := newHome(t)
	line := `{"type":"novel","timestamp":9,"data":{"n":12345678901234567890},"origin":"desktop"}`
	h.write("s", line+"\n")
	require.Equal(t, line, toJSON(t, h.events("s")[0]))
	var e transcript.Event
	require.NoError(t, json.Unmarshal([]byte(line), &e))
	require.Equal(t, line, toJSON(t, e))
}
