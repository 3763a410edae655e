package pool

import (
	"math/rand/v2"
	"testing"
)

// user takes blocks, which are their own IDs, as the engine does.
type user struct {
	*Pool[uint64]
	made, released int
}

func newUser() *user {
	u := &user{}
	u.Pool = New(func(uint64) { u.released++ })
	return u
}

// use takes a block of each capacity, and then puts them all back.
func (u *user) use(capacities ...int) {
	ids := make([]uint64, len(capacities))
	for i, capacity := range capacities {
		var found bool
		if ids[i], found = u.Take(capacity); !found {
			u.made++
			ids[i] = uint64(u.made)
		}
		u.Trim(u.Wanted())
	}
	for _, i := range rand.Perm(len(ids)) {
		u.Put(ids[i], ids[i], capacities[i])
		u.Trim(u.Wanted())
	}
}

func TestCapacity(t *testing.T) {
	for size, want := range map[int]int{0: 256, 257: 512, 4096: 4096, 4097: 4608, 1<<30 + 1: 9 << 27} {
		if got := Capacity(size); got != want {
			t.Errorf("%d bytes get %d, want %d", size, got, want)
		}
	}
}

func TestTheLowestIDComesFirst(t *testing.T) {
	u := newUser()
	u.use(make([]int, 100)...)
	for want := uint64(1); want <= 100; want++ {
		if got, _ := u.Take(0); got != want {
			t.Fatalf("got %d, want %d", got, want)
		}
	}
}

func TestSizesThatTakeTurnsAreKeptOnceTheyRepeat(t *testing.T) {
	u := newUser()
	step := func() {
		u.use(1000, 1000)
		u.use(900, 900)
	}
	step()
	step()
	warm := u.made
	for range 5 {
		before := u.Now()
		step()
		u.Expire(before, 0)
	}
	if u.made != warm {
		t.Errorf("made %d more blocks", u.made-warm)
	}
}

func TestSizesThatNeverRepeatDoNotPileUp(t *testing.T) {
	u := newUser()
	for capacity := 1000; capacity < 1100; capacity++ {
		u.use(capacity)
		if u.Bytes() > capacity {
			t.Fatalf("%d bytes are kept after a peak of %d", u.Bytes(), capacity)
		}
	}
}

func TestWhatIsNoLongerUsedExpires(t *testing.T) {
	u := newUser()
	u.use(1000, 1000, 1000, 10)
	before := u.Now()
	u.use(1000)
	u.Expire(before, 0)
	if u.Bytes() != 1000 || u.Wanted() >= 2000 || u.released != 3 {
		t.Errorf("kept %d bytes, and released %d blocks", u.Bytes(), u.released)
	}
	u.Expire(u.Now(), 1000)
	if u.Bytes() != 1000 {
		t.Errorf("kept %d bytes", u.Bytes())
	}
	u.Empty()
	if u.Bytes() != 0 || u.Wanted() != 0 || u.released != u.made {
		t.Errorf("kept %d bytes", u.Bytes())
	}
}
