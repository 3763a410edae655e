package cpu

import (
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"example.com/weft/internal/driver"
)

func TestBlocksNeverOverlapAndAllComeBack(t *testing.T) {
	const mostPages = 16
	pages := 1
	h := newHeap(func(wanted int) bool {
		if wanted <= mostPages {
			pages = max(pages, wanted)
		}
		return wanted <= mostPages
	})
	random := rand.New(rand.NewPCG(1, 2))
	var live []span
	refusals := 0
	for range 20_000 {
		if len(live) > 0 && random.IntN(5) < 2 {
			i := random.IntN(len(live))
			h.free(live[i].address, live[i].size)
			live = slices.Delete(live, i, i+1)
			continue
		}
		size := random.IntN(1 << random.IntN(18))
		address, err := h.allocate(size)
		if errors.Is(err, driver.ErrOutOfMemory) {
			refusals++
			continue
		}
		block := span{address, size}
		overlaps := slices.ContainsFunc(live, func(other span) bool {
			return other.address == address || other.address < block.end() && address < other.end()
		})
		if overlaps || address == 0 || address%alignment != 0 || block.end()+margin > pages*pageBytes {
			t.Fatalf("got %v in %d pages: %v", block, pages, err)
		}
		live = append(live, block)
	}
	for _, block := range live {
		h.free(block.address, block.size)
	}
	if refusals == 0 || len(h.holes) > 0 || h.top != alignment {
		t.Errorf("after %d refusals the top is %d, with the holes %v", refusals, h.top, h.holes)
	}
}

func TestTheHeapEndsAtFourGiB(t *testing.T) {
	h := newHeap(func(int) bool { return true })
	for i := range 4 {
		if _, err := h.allocate(limits.MaxBufferSize); errors.Is(err, driver.ErrOutOfMemory) != (i == 3) {
			t.Errorf("block %d: %v", i, err)
		}
	}
}
