package customize

import (
	"errors"
	"path"
	"path/filepath"
	"strings"

	"github.com/sessioncore/sessioncore/agentdef"
	"github.com/sessioncore/sessioncore/internal/textfile"
)

// A layout is the way in which a folder holds its items.
type layout int

const (
	layoutRoot layout = iota
	// layoutHome is layoutRoot, but links may lead anywhere: people keep their
	// own configuration in other folders.
	layoutHome
	layoutPlugin
)

// A place is a folder to scan.
type place struct {
	dir    string
	layout layout
}

// A folder is the result of a scan. It never changes.
type folder struct {
	place
	manifest manifest
	items    []Item
	problems []Problem
	// hash covers the hooks and servers. It is empty if there are none.
	hash string
	// missing is set if a plugin's folder is not there.
	missing bool
}

// A scan collects the items of one place.
type scan struct {
	reader
	place place
	items []Item
}

func scanFolder(p place) (*folder, []stamp) {
	s := &scan{reader: reader{dir: p.dir}, place: p}
	f := &folder{place: p}
	if p.layout != layoutHome {
		s.fence = p.dir
		if resolved, err := filepath.EvalSymlinks(p.dir); err == nil {
			s.fence = resolved
		}
	}
	if p.layout == layoutPlugin {
		f.manifest, f.missing = s.plugin()
	} else {
		s.workspace()
	}
	var running []string
	for _, it := range s.items {
		if it.Kind.runs() {
			running = append(running, it.digest)
		}
	}
	if running != nil {
		f.hash = digest(running)
	}
	f.items, f.problems = s.items, s.problems
	return f, s.stamps
}

func (s *scan) workspace() {
	for _, dir := range []string{".claude", ".agents", ".github", ".chainlesschain"} {
		s.skills(dir + "/skills")
	}
	s.documents(".claude/commands", s.command)
	s.documents(".claude/agents", s.agent)
	for _, name := range []string{"CLAUDE.md", ".claude/CLAUDE.md", "AGENTS.md"} {
		s.instructions(name)
	}
	s.rules(".claude/rules", map[string]bool{})
	s.serverFile(".mcp.json")
	s.settings(".claude/settings.json")
	s.settings(".claude/settings.local.json")
}

func (s *scan) plugin() (m manifest, missing bool) {
	m.Name = scalar(filepath.Base(s.dir))
	if info, _ := s.stat("."); info == nil || !info.IsDir() {
		s.report(".", 0, errors.New("there is no plugin folder here"))
		return m, true
	}
	s.manifest(".claude-plugin/plugin.json", &m)
	s.skills("skills")
	s.documents("commands", s.command)
	s.documents("agents", s.agent)
	s.serverFile(".mcp.json")
	s.settings("hooks/hooks.json")
	return m, false
}

// add keeps an item that was found in the file name. Its id is its kind and
// name, plus a detail that tells apart the items that may share those.
func (s *scan) add(name string, it Item, detail string) {
	it.ID, it.Path = it.key(), s.path(name)
	if detail != "" {
		it.ID += "@" + detail
	}
	switch s.place.layout {
	case layoutPlugin:
		it.PluginRoot = s.dir
	case layoutRoot:
		it.root = s.dir
	case layoutHome:
	}
	s.items = append(s.items, it)
}

// owner is the detail for the ids of rules, servers and hooks. A switch for one
// workspace's CLAUDE.md must not reach another's.
func (s *scan) owner() string {
	if s.place.layout == layoutPlugin {
		return ""
	}
	return s.dir
}

// document reads a Markdown file with optional front matter.
func (s *scan) document(kind Kind, name, defaultName string) (agentdef.Skill, Item, bool) {
	data, ok := s.read(name, MaxFileSize)
	if !ok {
		return agentdef.Skill{}, Item{}, false
	}
	doc, err := agentdef.ParseSkill(data, defaultName)
	if err != nil {
		s.report(name, 0, err)
	}
	return doc, Item{Kind: kind, Name: doc.Name, Description: doc.Description, Text: doc.Body, digest: digest(data)}, err == nil
}

func (s *scan) skills(dir string) {
	for _, entry := range s.list(dir) {
		name := path.Join(dir, entry.Name())
		info, resolved := s.stat(name)
		if info == nil || !info.IsDir() {
			continue
		}
		if _, it, ok := s.document(KindSkill, name+"/SKILL.md", entry.Name()); ok {
			it.realDir = resolved
			s.add(name+"/SKILL.md", it, "")
		}
	}
}

func isMarkdown(name string) bool { return strings.EqualFold(path.Ext(name), ".md") }

func stem(name string) string { return strings.TrimSuffix(path.Base(name), path.Ext(name)) }

func (s *scan) documents(dir string, read func(name string)) {
	for _, entry := range s.list(dir) {
		if isMarkdown(entry.Name()) {
			read(path.Join(dir, entry.Name()))
		}
	}
}

func (s *scan) command(name string) {
	if _, it, ok := s.document(KindCommand, name, stem(name)); ok {
		s.add(name, it, "")
	}
}

// instructions reads a rule that has no front matter.
func (s *scan) instructions(name string) {
	data, ok := s.read(name, MaxFileSize)
	if !ok {
		return
	}
	data, err := textfile.DecodeStrict(data)
	if err != nil {
		s.report(name, 0, err)
		return
	}
	text := strings.TrimSpace(strings.ReplaceAll(string(data), "\r\n", "\n"))
	s.add(name, Item{Kind: KindRule, Name: name, Text: text, digest: digest(text)}, s.owner())
}

// rules walks dir. Links can form a circle, so it visits no folder twice.
func (s *scan) rules(dir string, visited map[string]bool) {
	info, resolved := s.stat(dir)
	if info == nil || !info.IsDir() || visited[resolved] {
		return
	}
	visited[resolved] = true
	for _, entry := range s.list(dir) {
		name := path.Join(dir, entry.Name())
		if entry.IsDir() || !isMarkdown(name) {
			s.rules(name, visited)
		} else if doc, it, ok := s.document(KindRule, name, name); ok {
			it.Name = name
			for _, key := range []string{"paths", "globs", "applyTo"} {
				it.Globs = append(it.Globs, listField(doc.Extra[key])...)
			}
			s.add(name, it, s.owner())
		}
	}
}

// listField reads a front matter field that is a list, or text with commas
// between the entries. Commas in "*.{ts,tsx}" and "Bash(a, b)" do not count.
func listField(value any) (entries []string) {
	switch value := value.(type) {
	case []any:
		for _, entry := range value {
			entries = append(entries, listField(entry)...)
		}
	case string:
		depth := 0
		for i, start := 0, 0; i <= len(value); i++ {
			switch {
			case i == len(value) || value[i] == ',' && depth <= 0:
				if entry := strings.TrimSpace(value[start:i]); entry != "" {
					entries = append(entries, entry)
				}
				start = i + 1
			case value[i] == '{' || value[i] == '(':
				depth++
			case value[i] == '}' || value[i] == ')':
				depth--
			}
		}
	}
	return entries
}
