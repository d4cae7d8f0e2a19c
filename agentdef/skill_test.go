package agentdef_test

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/agentdef"
)

const fullSkill = `---
name: 审阅
description: >
  Reviews code,
  briefly.
license: MIT
compatibility: [git, go]
version: 1.10
model: m
category: quick
allowed-tools: Bash(git add:*) read_file,grep
metadata:
  owner: team
  2024: 2024-01-02
colour: {depth: 2, limit: .inf}
---

# Steps
---
Look.
`

func TestSkillReadsTheSameHoweverItWasSaved(t *testing.T) {
	want := agentdef.Skill{
		Name: "审阅", Description: "Reviews code, briefly.", License: "MIT", Compatibility: "git, go", Version: "1.10",
		Model: "m", Category: "quick", AllowedTools: []string{"Bash(git add:*)", "read_file", "grep"},
		Metadata: map[string]any{"owner": "team", "2024": "2024-01-02"},
		Extra:    map[string]any{"colour": map[string]any{"depth": 2, "limit": ".inf"}},
		Body:     "# Steps\n---\nLook.",
	}
	crlf := strings.ReplaceAll(fullSkill, "\n", "\r\n")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	require.NoError(t, err)
	for name, text := range map[string]string{
		"clean": fullSkill, "BOM": "\ufeff" + fullSkill, "CRLF": crlf, "CR": strings.ReplaceAll(fullSkill, "\n", "\r"), "UTF-16": utf16,
		"blank lines first": "\n \n" + fullSkill, "spaces after fences": strings.Replace(fullSkill, "---\n", "--- \t\n", 2),
	} {
		got, err := agentdef.ParseSkill([]byte(text), "folder")
		require.NoError(t, err, name)
		assert.Equal(t, want, got, name)
	}

	def, err := agentdef.New(want.Spec())
	require.NoError(t, err)
	metadata, err := json.Marshal(def.Metadata())
	require.NoError(t, err)
	assert.JSONEq(t, `{"owner":"team","2024":"2024-01-02","colour":{"depth":2,"limit":".inf"},"license":"MIT","compatibility":"git, go","version":"1.10"}`, string(metadata))
	assert.Equal(t, want.Body, def.SystemPrompt())
}

func TestLooseFrontMatterLoads(t *testing.T) {
	for front, want := range map[string]agentdef.Skill{
		"":                                   {},
		"# nothing\n":                        {},
		"name:\nmetadata: ~\nallowed-tools:": {},
		"description: Use when: testing":     {Description: "Use when: testing"},
		"description: Use when: \"a\"\n  or: b\nallowed-tools:\n- x\n- y": {Description: `Use when: "a" or: b`, AllowedTools: []string{"x", "y"}},
		"description:\n  Use when: a\n  or: b":                            {Description: "Use when: a or: b"},
		"description: `go` files":                                         {Description: "`go` files"},
		"description: \"a\" or \"b\"":                                     {Description: `"a" or "b"`},
		"model: a\nmodel: b":                                              {Model: "b"},
		"hint: [a] [b]":                                                   {Extra: map[string]any{"hint": "[a] [b]"}},
		"paths:\n  - **/*.go\n  - docs":                                   {Extra: map[string]any{"paths": []any{"**/*.go", "docs"}}},
	} {
		got, err := agentdef.ParseSkill([]byte("---\n"+front+"\n---\nBody"), "folder")
		require.NoError(t, err, front)
		want.Name, want.Body = "folder", "Body"
		assert.Equal(t, want, got, front)
	}
}

func TestBrokenFrontMatterNamesItsLine(t *testing.T) {
	for text, line := range map[string]int{
		"\n---\nname: a\nBody":                      2,
		"---\nname: a\nmetadata:\n  a: b: c\n---\n": 4,
		"---\n\njust words\n---\n":                  3,
		"---\nname: a\nallowed-tools: {a: b}\n---":  3,
	} {
		_, err := agentdef.ParseSkill([]byte(text), "folder")
		require.ErrorIs(t, err, sessioncore.ErrInvalid, text)
		syntax, _ := errors.AsType[*agentdef.SyntaxError](err)
		assert.Equal(t, line, syntax.Line, text)
	}
}

func TestReadSkillNamesItAfterItsFolderAndHasALimit(t *testing.T) {
	path := filepath.Join(t.TempDir(), "SKILL.md")
	require.NoError(t, os.WriteFile(path, []byte(strings.Repeat("a", agentdef.MaxSkillSize)), 0o600))
	skill, err := agentdef.ReadSkill(path)
	require.NoError(t, err)
	assert.Equal(t, filepath.Base(filepath.Dir(path)), skill.Name)

	require.NoError(t, os.WriteFile(path, []byte(strings.Repeat("a", agentdef.MaxSkillSize+1)), 0o600))
	_, err = agentdef.ReadSkill(path)
	require.ErrorIs(t, err, sessioncore.ErrLimit)
	assert.ErrorContains(t, err, path)
}

func FuzzParseSkill(f *testing.F) {
	for _, seed := range []string{fullSkill, "---\na: &x [1]\nb: *x\n---", "---\nd: a: b\n  c\n---", "---", "\xff\xfe-"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		skill, err := agentdef.ParseSkill(data, "folder")
		if err == nil {
			_, err = agentdef.New(skill.Spec())
		}
		if err != nil && !errors.Is(err, sessioncore.ErrLimit) {
			require.ErrorIs(t, err, sessioncore.ErrInvalid)
		}
	})
}

func TestSkillInAnotherEncodingIsRefused(t *testing.T) {
	for _, saved := range []string{"---\nname: a\n---\ncaf\xe9", "-\x00-\x00-\x00\n\x00"} {
		_, err := agentdef.ParseSkill([]byte(saved), "a")
		require.ErrorIs(t, err, sessioncore.ErrInvalid)
		require.ErrorContains(t, err, "save it as UTF-8")
	}
}
