package adapters_test

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/adapters"
	"github.com/sessioncore/sessioncore/internal/fixtures"
	"github.com/sessioncore/sessioncore/store"
)

// Each sample holds the record 猫. Its value suits a record "new" too.
var sharedSamples = []struct{ collection, file, content, value string }{
	{store.Memories, "memory-store.json", "{\n  \"memories\": [\n    {\n      \"id\": \"猫\"\n    }\n  ]\n}", `{"id":"new"}`},
	{store.BetaFlags, "beta-flags.json", "{\n  \"flags\": [\n    \"猫\"\n  ]\n}", `true`},
	{store.Policies, "approval-policies.json", "{\n  \"policies\": {\n    \"猫\": \"strict\"\n  }\n}", `"strict"`},
	{store.ParkedSessions, "parked-sessions.json", "{\n  \"猫\": {}\n}", `{}`},
}

func TestJavaScriptsFilesAreRewrittenByteForByte(t *testing.T) {
	h := openHome(t, fixtures.Copy(t, "home"))
	for _, s := range sharedSamples {
		before := h.text(s.file)
		require.NoError(t, h.put(s.collection, "new", s.value))
		require.Contains(t, h.text(s.file), `"new"`)
		require.NoError(t, h.put(s.collection, "new", ""))
		require.Equal(t, before, h.text(s.file))
	}
}

func TestSharedFilesReadTheSameHoweverTheyWereSaved(t *testing.T) {
	for _, s := range sharedSamples {
		little, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(s.content)
		big, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(s.content)
		for _, saved := range []string{
			s.content, "\ufeff" + s.content, strings.ReplaceAll("\n"+s.content+"\n", "\n", "\r\n\r\n"), little, big,
		} {
			h := newHome(t)
			h.save(s.file, saved)
			require.Equal(t, []string{"猫=" + strings.ReplaceAll(s.value, "new", "猫")}, h.records(s.collection))
			require.NoError(t, h.put(s.collection, "new", s.value))
			require.NoError(t, h.put(s.collection, "new", ""))
			require.Equal(t, s.content, h.text(s.file))
			require.Empty(t, h.logged.String())
		}
	}
}

func TestFilesWithNothingInThemReadAsEmpty(t *testing.T) {
	h := newHome(t)
	for _, saved := range []string{"", " \r\n", "\ufeff", "null", "{}", `{"flags":null}`, `{"flags":[]}`} {
		h.save("beta-flags.json", saved)
		require.Empty(t, h.records(store.BetaFlags))
		require.NoError(t, h.put(store.BetaFlags, "a", "true"))
		require.NoError(t, h.put(store.BetaFlags, "a", ""))
		require.Equal(t, "{\n  \"flags\": []\n}", h.text("beta-flags.json"))
	}
	require.Empty(t, h.logged.String())
}

func TestWhatIsNotUnderstoodSurvivesARewrite(t *testing.T) {
	h := newHome(t)
	const strays = `{"content":"no id"},null,{"id":7},{"id":"../up"}`
	h.save("memory-store.json", `{"v":12345678901234567890,"memories":[`+strays+`,{"id":"a","n":1},{"id":"a","n":2.50}],"z":{"\u003c":[]}}`)
	require.Equal(t, []string{`a={"id":"a","n":2.50}`}, h.records(store.Memories))
	compact := func() string {
		var out bytes.Buffer
		require.NoError(t, json.Compact(&out, []byte(h.text("memory-store.json"))))
		return out.String()
	}
	require.NoError(t, h.put(store.Memories, "b", `{"id":"b"}`))
	require.Equal(t, `{"v":12345678901234567890,"memories":[`+strays+`,{"id":"a","n":1},{"id":"a","n":2.50},{"id":"b"}],"z":{"\u003c":[]}}`, compact())

	require.NoError(t, h.put(store.Memories, "a", ""))
	require.Equal(t, []string{`b={"id":"b"}`}, openHome(t, h.Home()).records(store.Memories), "a deleted id must not come back")
	require.Contains(t, compact(), strays)
}

func TestItemsWithoutAnIDKeepTheirPlaceAndAreReported(t *testing.T) {
	h := newHome(t)
	h.save("beta-flags.json", `{"flags":["a",1,"b",2,"c",3]}`)
	require.NoError(t, h.put(store.BetaFlags, "d", "true"))
	require.JSONEq(t, `{"flags":["a",1,"b",2,"c",3,"d"]}`, h.text("beta-flags.json"))
	require.NoError(t, h.put(store.BetaFlags, "b", ""))
	require.NoError(t, h.put(store.BetaFlags, "b", "true"))
	require.JSONEq(t, `{"flags":["a",1,2,"c",3,"d","b"]}`, h.text("beta-flags.json"))
	require.Regexp(t, `^[^\n]*no usable id[^\n]*beta-flags.json"? items=3\n$`, h.logged.String(), "one warning")
}

func TestAFileInALegacyEncodingIsReportedAndKept(t *testing.T) {
	h := newHome(t)
	const latin1 = "{\"a\":{\"title\":\"caf\xe9\"}}"
	h.save("parked-sessions.json", latin1)
	require.Equal(t, []string{"a={\"title\":\"caf\ufffd\"}"}, h.records(store.ParkedSessions))
	require.Contains(t, h.logged.String(), "not UTF-8")
	require.NoError(t, h.put(store.ParkedSessions, "b", `{}`))
	require.NoError(t, openHome(t, h.Home()).put(store.ParkedSessions, "a", ""))
	require.Equal(t, latin1, h.text("parked-sessions.json.corrupt-*"), "one copy")
}

func TestADamagedFileReadsAsEmptyAndIsKept(t *testing.T) {
	for _, damaged := range []string{`{"policies":{"a":"trus`, `[]`, `{"policies":[]}`, "\x00\x00"} {
		h := newHome(t)
		require.NoError(t, h.put(store.Policies, "a", `"trusted"`))
		h.save("approval-policies.json", damaged)
		require.Empty(t, h.records(store.Policies))
		_, err := h.Get(t.Context(), store.Policies, "a")
		require.ErrorIs(t, err, sessioncore.ErrNotFound)
		require.ErrorIs(t, err, sessioncore.ErrCorrupt)
		require.Regexp(t, `^[^\n]*approval-policies.json"? cause=[^\n]+\n$`, h.logged.String(), "one warning")

		require.NoError(t, h.put(store.Policies, "b", `"strict"`))
		require.Equal(t, damaged, h.text("approval-policies.json.corrupt-*"))
		_, err = h.Get(t.Context(), store.Policies, "a")
		require.NotErrorIs(t, err, sessioncore.ErrCorrupt)
	}
}

func TestAnEditThatKeepsSizeTimeAndInodeIsSeen(t *testing.T) {
	h := newHome(t)
	for _, id := range strings.Split("abcdefghijklmnop", "") {
		h.save("beta-flags.json", `{"flags":["`+id+`"]}`)
		require.NoError(t, os.Chtimes(h.path("beta-flags.json"), time.Time{}, time.Unix(1e9, 0)))
		require.Equal(t, []string{id + "=true"}, h.records(store.BetaFlags))
	}
}

func TestAnotherProgramsRewriteShowsAsItsChangesOnly(t *testing.T) {
	h := newHome(t)
	h.save("parked-sessions.json", `{"a":{},"b":{},"c":{}}`)
	before, err := h.Changes(t.Context(), store.ParkedSessions, "")
	require.NoError(t, err)
	h.save("parked-sessions.json", `{"a": {}, "c": {"n":1}}`)
	after, err := h.Changes(t.Context(), store.ParkedSessions, before.Cursor)
	require.NoError(t, err)
	require.False(t, after.Reset)
	require.Equal(t, []string{"b"}, after.Deleted)
	require.Len(t, after.Records, 1)
	_, err = h.Write(t.Context(), store.ParkedSessions, store.Write{ID: "c", If: before.Records[2].Version})
	require.ErrorIs(t, err, sessioncore.ErrConflict)
}

func TestValuesThatASharedFileCannotHoldAreRefused(t *testing.T) {
	h := newHome(t)
	require.ErrorIs(t, h.put(store.Memories, "a", `{"id":"b"}`), sessioncore.ErrInvalid)
	require.ErrorIs(t, h.put(store.Memories, "a", `1`), sessioncore.ErrInvalid)
	require.ErrorIs(t, h.put(store.BetaFlags, "a", `false`), sessioncore.ErrInvalid)
	require.ErrorIs(t, h.put(store.Policies, "a", "\"\xe9\""), sessioncore.ErrInvalid)
	deepest := strings.Repeat(`{"a":`, adapters.MaxSharedDepth) + `"[["` + strings.Repeat("}", adapters.MaxSharedDepth)
	require.ErrorIs(t, h.put(store.ParkedSessions, "a", `{"a":`+deepest+"}"), sessioncore.ErrLimit)
	require.NoError(t, h.put(store.ParkedSessions, "a", deepest))
	require.Equal(t, []string{"a=" + deepest}, openHome(t, h.Home()).records(store.ParkedSessions))
}

func TestALinkedFileStaysLinked(t *testing.T) {
	h := newHome(t)
	h.save("dotfiles/flags.json", "")
	if err := os.Symlink(filepath.Join("dotfiles", "flags.json"), h.path("beta-flags.json")); err != nil {
		t.Skip(err)
	}
	require.NoError(t, h.put(store.BetaFlags, "a", "true"))
	require.JSONEq(t, `{"flags":["a"]}`, h.text("dotfiles/flags.json"))
}

func TestALinkToAMissingFileStaysLinked(t *testing.T) {
	h := newHome(t)
	if err := os.Symlink(filepath.Join("dotfiles", "flags.json"), h.path("beta-flags.json")); err != nil {
		t.Skip(err)
	}
	require.ErrorContains(t, h.put(store.BetaFlags, "a", "true"), "dotfiles")
	require.NoError(t, os.Mkdir(h.path("dotfiles"), 0o700))
	require.NoError(t, h.put(store.BetaFlags, "b", "true"))
	require.JSONEq(t, `{"flags":["b"]}`, h.text("dotfiles/flags.json"))
}

func TestAKilledWritersTemporaryFileIsSwept(t *testing.T) {
	h := newHome(t)
	h.save(".beta-flags.json123456", "{")
	h.save(".beta-flags.json.swp", "an editor's")
	require.NoError(t, h.put(store.BetaFlags, "a", "true"))
	require.NoFileExists(t, h.path(".beta-flags.json123456"))
	require.FileExists(t, h.path(".beta-flags.json.swp"))
}

func FuzzSharedFile(f *testing.F) {
	for i, s := range sharedSamples {
		f.Add(uint8(i), s.content)
		f.Add(uint8(i), `{"flags":[1,"a","a","\ud800"],"memories":[[],{"id":"\"\\"}],"policies":{"":1},"policies":{"a":{"b":"}"}}}`)
	}
	f.Fuzz(func(t *testing.T, which uint8, content string) {
		s, h := sharedSamples[int(which)%len(sharedSamples)], newHome(t)
		h.save(s.file, content)
		require.NoError(t, h.put(s.collection, "new", ""))
		want := append(h.records(s.collection), "new="+s.value)
		require.NoError(t, h.put(s.collection, "new", s.value))
		require.True(t, json.Valid([]byte(h.text(s.file))))
		require.Equal(t, want, openHome(t, h.Home()).records(s.collection))
	})
}
