package agentdef_test

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/agentdef"
	"github.com/sessioncore/sessioncore/approval"
	"github.com/sessioncore/sessioncore/internal/fixtures"
	"github.com/sessioncore/sessioncore/llm"
)

func Example() {
	skill, err := agentdef.ParseSkill([]byte("---\ndescription: Use when: reviewing\nallowed-tools: read_file, grep\n---\nBe brief.\n"), "reviewer")
	if err != nil {
		panic(err)
	}
	reviewer, err := agentdef.New(skill.Spec())
	if err != nil {
		panic(err)
	}
	fmt.Println(reviewer.Name(), "|", reviewer.Description(), "|", reviewer.SystemPrompt(), "|", len(reviewer.Tools()))
	// Output: reviewer | Use when: reviewing | Be brief. | 2
}

func fullSpec() agentdef.Spec {
	return agentdef.Spec{
		Name: "审阅", Description: "d", SystemPrompt: "a<b", Model: "m", Category: "c", SkillName: "s", Policy: approval.PolicyTrusted,
		Metadata: map[string]any{"list": []any{map[string]any{"n": json.Number("9007199254740993")}}},
		Tools: []llm.ToolSpec{{
			Name: "t", InputSchema: json.RawMessage(`{"type":"object"}`), Risk: sessioncore.RiskLow,
			ReadOnly: true, AvailableInPlanMode: true, RequiresPlanApproval: true,
		}},
	}
}

func TestDefinitionSharesNothing(t *testing.T) {
	spec := fullSpec()
	def, err := agentdef.New(spec)
	require.NoError(t, err)
	assert.Regexp(t, `^agent_[0-9a-f]{16}$`, def.ID())
	for _, s := range []agentdef.Spec{spec, def.Spec(), {Metadata: def.Metadata(), Tools: def.Tools()}} {
		s.Metadata["list"].([]any)[0].(map[string]any)["n"] = 0
		s.Tools[0].InputSchema[2], s.Tools[0].Name = 'X', "other"
	}
	require.ErrorIs(t, json.Unmarshal([]byte(`{"name":"other"}`), def), sessioncore.ErrState)

	want := fullSpec()
	want.ID = def.ID()
	assert.Equal(t, want, def.Spec())
	assert.Equal(t, []string{"m", "c", "s", "trusted"}, []string{def.Model(), def.Category(), def.SkillName(), string(def.Policy())})
}

func TestDefinitionSurvivesJSON(t *testing.T) {
	for _, spec := range []agentdef.Spec{fullSpec(), {ID: "mine", Name: "bare"}} {
		def, err := agentdef.New(spec)
		require.NoError(t, err)
		data, err := json.Marshal(def)
		require.NoError(t, err)
		assert.NotContains(t, string(data), "null")
		var back *agentdef.Definition
		require.NoError(t, json.Unmarshal(data, &back))
		assert.Equal(t, def, back)
	}
}

func TestSchemaFallsBackToParametersThenToAnEmptyObject(t *testing.T) {
	var def agentdef.Definition
	require.NoError(t, json.Unmarshal([]byte(`{"name":"a","model":null,"metadata":null,"tools":[
		{"name":"x","inputSchema":{"a":1},"parameters":{"b":1}},{"name":"y","inputSchema":null,"parameters":{"b":1}},{"name":"z"}]}`), &def))
	for i, want := range []string{`{"a":1}`, `{"b":1}`, `{"type":"object","properties":{}}`} {
		assert.JSONEq(t, want, string(def.Tools()[i].InputSchema))
	}
}

func TestBadSpecsAreRefusedWithTheCause(t *testing.T) {
	for cause, spec := range map[string]agentdef.Spec{
		"no name":         {Name: " "},
		`"yolo"`:          {Name: "a", Policy: "yolo"},
		"tool 1":          {Name: "a", Tools: []llm.ToolSpec{{}}},
		"two tools":       {Name: "a", Tools: []llm.ToolSpec{{Name: "t"}, {Name: "t"}}},
		"not an object":   {Name: "a", Tools: []llm.ToolSpec{{Name: "t", InputSchema: []byte("[]")}}},
		"type: chan bool": {Name: "a", Metadata: map[string]any{"c": make(chan bool)}},
	} {
		_, err := agentdef.New(spec)
		require.ErrorIs(t, err, sessioncore.ErrInvalid)
		assert.ErrorContains(t, err, cause)
	}
}

func TestFingerprintMatchesJavaScript(t *testing.T) {
	var vectors []struct {
		Definition  *agentdef.Definition
		Fingerprint string
	}
	require.NoError(t, json.Unmarshal(fixtures.Read(t, "vectors/agentdef-fingerprint.json"), &vectors))
	require.NotEmpty(t, vectors)
	for _, v := range vectors {
		assert.Equal(t, v.Fingerprint, v.Definition.Fingerprint())
	}
}

func TestFingerprintEscapesAndSortsLikeJavaScript(t *testing.T) {
	def, err := agentdef.New(agentdef.Spec{Name: "<\u2028" + `\u2028`, Tools: []llm.ToolSpec{{Name: "ｚ"}, {Name: "🌍"}}})
	require.NoError(t, err)
	sum := sha256.Sum256([]byte(`{"name":"<` + "\u2028" + `\\u2028","systemPrompt":"","model":null,"category":null,"tools":["🌍","ｚ"]}`))
	assert.Equal(t, hex.EncodeToString(sum[:8]), def.Fingerprint())
}

func TestCacheTellsApartEveryField(t *testing.T) {
	cache := agentdef.NewCache(agentdef.CacheOptions{})
	first, err := cache.Add(fullSpec())
	require.NoError(t, err)
	for _, change := range []func(*agentdef.Spec){
		func(s *agentdef.Spec) { s.ID = "mine" },
		func(s *agentdef.Spec) { s.Policy = approval.PolicyAutopilot },
		func(s *agentdef.Spec) { s.Metadata = nil },
		func(s *agentdef.Spec) { s.Tools[0].InputSchema = nil },
		func(s *agentdef.Spec) { s.Tools[0].Risk = sessioncore.RiskHigh },
	} {
		same, err := cache.Add(first.Spec())
		require.NoError(t, err)
		assert.Same(t, first, same)

		spec := fullSpec()
		change(&spec)
		other, err := cache.Add(spec)
		require.NoError(t, err)
		assert.NotSame(t, first, other)
		assert.Equal(t, first.Fingerprint(), other.Fingerprint())
	}
}

func TestCacheDropsTheLeastRecentlyUsed(t *testing.T) {
	cache := agentdef.NewCache(agentdef.CacheOptions{})
	add := func(i int) *agentdef.Definition {
		def, err := cache.Add(agentdef.Spec{Name: fmt.Sprint(i)})
		require.NoError(t, err)
		return def
	}
	for i := range agentdef.DefaultCacheSize {
		add(i)
	}
	kept := add(0)
	add(agentdef.DefaultCacheSize)
	assert.Equal(t, agentdef.DefaultCacheSize, cache.Len())

	_, err := cache.GetByName("1")
	require.ErrorIs(t, err, sessioncore.ErrNotFound)
	got, err := cache.Get(kept.ID())
	require.NoError(t, err)
	assert.Same(t, kept, got)
}
