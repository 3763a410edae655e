package cpu

import "time"

// work is a dispatch as a machine runs it: threads take chunks of its workgroups until none is left.
type work struct {
	// parameters and scratch are addresses. Each thread has scratchSize bytes, one after another.
	parameters, scratch, scratchSize int
	groups, chunk, threads           int
}

const (
	// A thread is worth waking for this much work.
	leastPerThread = 30 * time.Microsecond
	// Many chunks a thread even out workgroups of unequal cost.
	chunksPerThread = 16
	// Between chunks Go's collector can stop a thread, and a browser can swap in optimised code.
	longestChunk = time.Millisecond
)

// pace is what a kernel's workgroups have cost lately.
type pace struct {
	known bool
	// nanoseconds is a workgroup's time. It rises at once and falls slowly, because one kernel may take
	// turns at small and large problems, and to run a large one alone is the greater loss.
	nanoseconds float64
}

func (p *pace) note(groups int, busy time.Duration) {
	p.known, p.nanoseconds = true, max(float64(busy)/float64(groups), p.nanoseconds*7/8)
}

// share decides how many threads a dispatch gets, and how many workgroups each takes at a time.
func (p *pace) share(groups, mostThreads int) (threads, chunk int) {
	threads = min(mostThreads, groups)
	if !p.known {
		return threads, max(groups/(4*chunksPerThread*threads), 1)
	}
	total := p.nanoseconds * float64(groups)
	threads = int(min(float64(threads), max(total/float64(leastPerThread), 1)))
	chunks := max(total/float64(longestChunk), 1)
	if threads > 1 {
		chunks = max(chunks, float64(chunksPerThread*threads))
	}
	return threads, max(int(float64(groups)/chunks), 1)
}
