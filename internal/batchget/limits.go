package batchget

// The limits of one :batchGet request, shared by the server and the client.
const (
	// MaxIDs is the most ids that one request may name.
	MaxIDs = 500
	// MaxBytes is the size of the largest answer that the server gives.
	MaxBytes = 32 << 20
)
