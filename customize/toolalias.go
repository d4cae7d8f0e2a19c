package customize

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/sessioncore/sessioncore/internal/jsonx"
	"github.com/sessioncore/sessioncore/llm"
)

// toolAliases give the built-in tools for the names that agent files and hooks
// have for them.
var toolAliases = map[string]string{
	"Read": "read_file", "LS": "list_dir", "Glob": "list_dir", "Grep": "search_files", "Write": "write_file",
	"Edit": "edit_file", "MultiEdit": "edit_file", "Bash": "run_shell", "Skill": "load_skill",
}

// underAlias returns a call as a hook expects it that knows the tool by another
// name: with that name, and with its path as file_path too.
func underAlias(call llm.ToolCall, knows func(name string) bool) (_ llm.ToolCall, ok bool) {
	for _, alias := range slices.Sorted(maps.Keys(toolAliases)) {
		if toolAliases[alias] != call.Name || !knows(alias) {
			continue
		}
		call.Name = alias
		var args map[string]json.RawMessage
		if json.Unmarshal(call.Args, &args) == nil && args["path"] != nil {
			args["file_path"] = args["path"]
			call.Args, _ = jsonx.Marshal(args) // it has just been decoded
		}
		return call, true
	}
	return call, false
}
