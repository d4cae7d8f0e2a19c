package agentdef

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"sync"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/internal/jsonx"
)

// DefaultCacheSize is how many definitions a [Cache] keeps unless told otherwise.
const DefaultCacheSize = 200

// CacheOptions configures a [Cache].
type CacheOptions struct {
	// Size is how many definitions are kept. Zero is [DefaultCacheSize].
	Size int
}

// A Cache keeps the definitions that were used last. It is safe for concurrent
// use.
type Cache struct {
	size    int
	mu      sync.Mutex
	entries []cacheEntry // the least recently used first
}

type cacheEntry struct {
	key [sha256.Size]byte // covers every field but the id
	def *Definition
}

// NewCache returns an empty cache.
func NewCache(opts CacheOptions) *Cache {
	if opts.Size <= 0 {
		opts.Size = DefaultCacheSize
	}
	return &Cache{size: opts.Size}
}

// Add returns the cached definition that equals spec in every field, and makes
// one if there is none. A spec without an id matches any id; a spec with an id
// replaces a different definition of that id.
func (c *Cache) Add(spec Spec) (*Definition, error) {
	def, err := New(spec)
	if err != nil {
		return nil, err
	}
	content := def.spec
	content.ID = ""
	data, err := jsonx.Marshal(content)
	if err != nil {
		return nil, err
	}
	key := sha256.Sum256(data)

	c.mu.Lock()
	defer c.mu.Unlock()
	if cached := c.use(func(e cacheEntry) bool { return e.key == key && (spec.ID == "" || e.def.ID() == spec.ID) }); cached != nil {
		return cached, nil
	}
	c.entries = slices.DeleteFunc(c.entries, func(e cacheEntry) bool { return e.def.ID() == def.ID() })
	if len(c.entries) == c.size {
		c.entries = slices.Delete(c.entries, 0, 1)
	}
	c.entries = append(c.entries, cacheEntry{key, def})
	return def, nil
}

// Get returns the definition with this id, or ErrNotFound.
func (c *Cache) Get(id string) (*Definition, error) { return c.find(id, (*Definition).ID) }

// GetByName returns the most recently used definition with this name, or
// ErrNotFound.
func (c *Cache) GetByName(name string) (*Definition, error) { return c.find(name, (*Definition).Name) }

// Len returns the number of cached definitions.
func (c *Cache) Len() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.entries)
}

func (c *Cache) find(want string, field func(*Definition) string) (*Definition, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if def := c.use(func(e cacheEntry) bool { return field(e.def) == want }); def != nil {
		return def, nil
	}
	return nil, fmt.Errorf("agent %q: %w", want, sessioncore.ErrNotFound)
}

// use returns the most recent match, or nil, and marks it as used.
func (c *Cache) use(match func(cacheEntry) bool) *Definition {
	for i, entry := range slices.Backward(c.entries) {
		if match(entry) {
			c.entries = append(slices.Delete(c.entries, i, i+1), entry)
			return entry.def
		}
	}
	return nil
}
