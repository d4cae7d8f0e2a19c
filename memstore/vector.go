package memstore

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"math"
)

// A vector has length 1, so the dot product of two is their cosine.
type vector []float32

func newVector(values []float32) (vector, error) {
	v := make(vector, len(values))
	length := math.Sqrt(vector(values).dot(values))
	if length == 0 || math.IsNaN(length) || math.IsInf(length, 0) {
		return nil, errors.New("a vector is empty, zero or not finite")
	}
	for i, x := range values {
		v[i] = float32(float64(x) / length)
	}
	return v, nil
}

func (v vector) dot(w vector) (sum float64) {
	for i, x := range v {
		sum += float64(x) * float64(w[i])
	}
	return sum
}

// encode returns the vector's little-endian bytes as a JSON string in base64.
func (v vector) encode() ([]byte, error) {
	raw, err := binary.Append(nil, binary.LittleEndian, []float32(v))
	if err != nil {
		return nil, err
	}
	return json.Marshal(raw)
}

func decodeVector(value []byte) (vector, error) {
	var raw []byte
	if err := json.Unmarshal(value, &raw); err != nil {
		return nil, err
	}
	values := make([]float32, len(raw)/4)
	if _, err := binary.Decode(raw, binary.LittleEndian, values); err != nil {
		return nil, err
	}
	return newVector(values)
}
