package run

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
)

func checkHolds(t *testing.T, c *cache[int], want ...string) {
	t.Helper()
	if got := slices.Sorted(maps.Keys(c.entries)); !slices.Equal(got, want) {
		t.Errorf("it holds %v, want %v", got, want)
	}
}

func TestTheCacheDropsWhatWasUsedLongestAgo(t *testing.T) {
	c := newCache[int](35_000)
	for i, key := range []string{"a", "b", "c"} {
		c.put(key, 1+i, 10_000)
	}
	if got := c.get([]byte("a")); got != 1 {
		t.Errorf("a is %d", got)
	}
	c.put("d", 4, 10_000)
	checkHolds(t, c, "a", "c", "d")
	c.put("d", 5, 10_000)
	checkHolds(t, c, "a", "c", "d")
	if replaced, dropped := c.get([]byte("d")), c.get([]byte("b")); replaced != 5 || dropped != 0 {
		t.Errorf("d is %d, and b is %d", replaced, dropped)
	}
	c.put("huge", 6, 100_000)
	checkHolds(t, c, "huge")
	c.put("e", 7, 1)
	checkHolds(t, c, "e")
}

func TestTheCacheCountsKeysAndValuesAgainstItsLimit(t *testing.T) {
	const limit = 20_000
	c, random := newCache[int](limit), rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		key, size := string(make([]byte, 500*random.IntN(4)))+strconv.Itoa(random.IntN(20)), random.IntN(3000)
		if c.get([]byte(key)) == 0 || random.IntN(2) == 0 {
			c.put(key, size, size)
		}
		payload, counted := 0, 0
		for key, e := range c.entries {
			payload, counted = payload+len(key)+e.value, counted+e.bytes
		}
		if payload > counted || counted != c.bytes || counted > limit {
			t.Fatalf("it holds %d bytes, which its entries count as %d and it as %d", payload, counted, c.bytes)
		}
	}
}
