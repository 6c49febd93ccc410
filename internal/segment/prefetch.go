package segment

// Prefetch asks for every page of a column, which may be nil. It costs little if the cache has them.
func (v View) Prefetch(c *Column) {
	if c == nil {
		return
	}
	for _, numbers := range [...]*vector{&v.groups[c.Group].rows, &c.table} {
		for n, zone := range numbers.zones {
			if zone.Min != zone.Max {
				v.page(&v.directory, numbers, n)
			}
		}
	}
	for n := range c.dictionary.pages() {
		v.texts(&v.directory, &c.dictionary, n)
	}
}

// PrefetchTimes is [View.Prefetch] for the timestamps and seqs.
func (v View) PrefetchTimes() {
	for n := range v.keyZones {
		v.keys(n, timesPart)
	}
}
