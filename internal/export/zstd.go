package export

import (
	"sync"

	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
)

// Zstd is the codec for Parquet. It looks back 1 MiB, which is more than most pages have. The library's own
// looks back 8 MiB, and so holds 16 MiB for each page that is being compressed.
var Zstd compress.Codec = shortSighted{&parquet.Zstd}

type shortSighted struct{ compress.Codec }

var compressors = sync.Pool{New: func() any {
	compressor, _ := zstd.NewWriter(nil, // only an invalid option fails
		zstd.WithWindowSize(1<<20), zstd.WithEncoderConcurrency(1), zstd.WithZeroFrames(true), zstd.WithEncoderCRC(false))
	return compressor
}}

func (shortSighted) Encode(dst, src []byte) ([]byte, error) {
	compressor, _ := compressors.Get().(*zstd.Encoder)
	defer compressors.Put(compressor)
	return compressor.EncodeAll(src, dst[:0]), nil
}
