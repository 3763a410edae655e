package operator

import (
	"cmp"
	"math"

	"example.com/weft/internal/format/onnx"
	"example.com/weft/internal/order"
)

// box has the least and the greatest coordinate along each axis.
type box struct{ low, high [2]float32 }

func (b box) area() float32 { return (b.high[0] - b.low[0]) * (b.high[1] - b.low[1]) }

// overlaps reports whether the intersection is more than some share of the union.
func (b box) overlaps(other box, share float32) bool {
	common := float32(1)
	for i := range b.low {
		common *= max(min(b.high[i], other.high[i])-max(b.low[i], other.low[i]), 0)
	}
	return common > 0 && common/(b.area()+other.area()-common) > share
}

func (c *call) boxAt(index int) (b box) {
	boxes := c.in[0]
	for i := range b.low {
		first, second := float32(boxes.float(4*index+i)), float32(boxes.float(4*index+2+i))
		if c.flag("center_point_box") {
			first, second = first-second/2, first+second/2
		}
		b.low[i], b.high[i] = min(first, second), max(first, second)
	}
	return b
}

// nonMaxSuppression runs on the CPU: each choice rests on the last, and the result's size must be read in any case.
func nonMaxSuppression(c *call) {
	boxes, scores := c.value(0), c.value(1)
	c.require(len(boxes.Shape) == 3 && boxes.Shape[2] == 4, 0)
	c.require(len(scores.Shape) == 3 && scores.Shape[0] == boxes.Shape[0] && scores.Shape[2] == boxes.Shape[1], 1)
	c.read(0, 1, 2, 3, 4)
	most, share, leastScore := c.oneInt(2, 0), float32(c.oneFloat(3, 0)), c.oneFloat(4, math.Inf(-1))
	classes, count := scores.Shape[1], scores.Shape[2]
	chosen := []int{}
	for row := range scores.size() / max(count, 1) {
		var candidates []int
		for i := range count {
			if scores.float(row*count+i) > leastScore || !c.has(4) {
				candidates = append(candidates, i)
			}
		}
		order.Sort(candidates, func(a, b int) int {
			return cmp.Or(cmp.Compare(scores.float(row*count+b), scores.float(row*count+a)), a-b)
		})
		var kept []box
		for _, i := range candidates {
			if len(kept) >= most {
				break
			}
			if b := c.boxAt(row/classes*count + i); !b.overlapsAny(kept, share) {
				kept, chosen = append(kept, b), append(chosen, row/classes, row%classes, i)
			}
		}
	}
	c.giveValue(&Value{Type: onnx.Int64, Shape: []int{len(chosen) / 3, 3}, numbers: chosen})
}

func (b box) overlapsAny(others []box, share float32) bool {
	for _, other := range others {
		if b.overlaps(other, share) {
			return true
		}
	}
	return false
}
