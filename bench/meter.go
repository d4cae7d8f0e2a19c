package main

import (
	"runtime"
	"time"
)

// A reading is what some operations took: seconds, bytes or a count.
type reading struct {
	amount float64
	ops    int
}

func (r reading) plus(other reading) reading {
	return reading{r.amount + other.amount, r.ops + other.ops}
}

func (r reading) perOp() float64 { return r.amount / float64(r.ops) }

// A meter reads a function that does so many operations.
type meter func(ops int, f func()) reading

func timed(ops int, f func()) reading {
	start := time.Now()
	f()
	return reading{time.Since(start).Seconds(), ops}
}

func allocations(ops int, f func()) reading {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return reading{float64(after.Mallocs - before.Mallocs), ops}
}

// retained reads the growth of the live heap. The caller must use what f made
// afterwards, or it would not count.
func retained(ops int, f func()) reading {
	before := liveHeap()
	f()
	return reading{liveHeap() - before, ops}
}

func liveHeap() float64 {
	runtime.GC()
	runtime.GC() // pools let go of their contents in the second
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}
