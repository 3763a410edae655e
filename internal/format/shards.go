package format

import (
	"strconv"
	"strings"

	"example.com/weft/internal/driver"
)

// readIndex reads the JSON that says which shard has each tensor, and queues those shards.
func (r *Reader) readIndex(start string) {
	r.want(maxHeaderBytes, func(rest driver.Memory) {
		if r.at > maxHeaderBytes {
			Fail("the index has more than %d bytes", maxHeaderBytes)
		}
		index := parseHeader(strings.TrimPrefix(start+textOf(rest), byteOrderMark))
		weights := index.find("weight_map").items
		if len(weights) == 0 {
			Fail("the file is JSON without a weight_map, so it is no index of shards: it starts %q", Brief(start+textOf(rest)))
		}
		// The size is only for the progress, which can do without it.
		size, _ := strconv.Atoi(index.find("metadata").find("total_size").text)
		r.promised, r.inLaterShards = r.at, min(size, maxFileBytes)

		listed := map[string][]string{}
		for _, weight := range weights {
			shard := weight.text
			if listed[shard] == nil {
				checkShardName(shard)
				r.queue = append(r.queue, &Source{Kind: Shard, Name: shard, Size: Unknown, read: func() { r.readSafetensors(listed[shard]) }})
			}
			listed[shard] = append(listed[shard], weight.key)
		}
	})
}

// checkShardName keeps an index from leading out of its own folder.
func checkShardName(name string) {
	for _, part := range strings.Split(name, "/") {
		if part == "" || part == "." || part == ".." || strings.ContainsAny(part, `\:`) {
			Fail("the index names the shard %q, which is no path within the index's own folder", Brief(name))
		}
	}
}
