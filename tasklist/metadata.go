package tasklist

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"

	"github.com/sessioncore/sessioncore"
	"github.com/sessioncore/sessioncore/internal/jsonx"
)

// plainMetadata returns a copy of m as it would come back from a store, so that
// a list behaves the same with and without one.
func plainMetadata(m map[string]any) (map[string]any, error) {
	if len(m) == 0 {
		return nil, nil
	}
	data, err := jsonx.Marshal(m)
	if err != nil {
		return nil, fmt.Errorf("task metadata: %w: %w", sessioncore.ErrInvalid, err)
	}
	if len(data) > MaxTextSize {
		return nil, fmt.Errorf("task metadata: %w: %d bytes, at most %d", sessioncore.ErrLimit, len(data), MaxTextSize)
	}
	var plain map[string]any
	err = decodeExactly(data, &plain)
	return plain, err
}

// mergeMetadata returns base with the keys of top set.
func mergeMetadata(base, top map[string]any) (map[string]any, error) {
	merged := make(map[string]any, len(base)+len(top))
	maps.Copy(merged, base)
	maps.Copy(merged, top)
	return plainMetadata(merged)
}

// decodeExactly is json.Unmarshal that keeps large integers.
func decodeExactly(data []byte, v any) error {
	dec := json.NewDecoder(bytes.NewReader(data))
	dec.UseNumber()
	return dec.Decode(v)
}

func cloneMetadata(m map[string]any) map[string]any {
	if m == nil {
		return nil
	}
	c := make(map[string]any, len(m))
	for key, v := range m {
		c[key] = cloneValue(v)
	}
	return c
}

func cloneValue(v any) any {
	switch v := v.(type) {
	case map[string]any:
		return cloneMetadata(v)
	case []any:
		c := make([]any, len(v))
		for i := range v {
			c[i] = cloneValue(v[i])
		}
		return c
	default:
		return v
	}
}
