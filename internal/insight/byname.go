package insight

import "unsafe"

// byName is a map for what is usually a handful of names, which are quicker to compare than to hash.
type byName[V any] struct {
	names  []Text
	values []V
	places map[Text]int // once there are many
	memory int
}

const fewNames = 16

// find returns the place of a name, or -1.
func (m *byName[V]) find(name Text) int {
	if m.places != nil {
		if i, ok := m.places[name]; ok {
			return i
		}
		return -1
	}
	for i, other := range m.names {
		if other == name {
			return i
		}
	}
	return -1
}

// get returns the value of a name, or nil. It is valid until the next add.
func (m *byName[V]) get(name Text) *V {
	if i := m.find(name); i >= 0 {
		return &m.values[i]
	}
	return nil
}

// place is find, but gives a new name a zero value.
func (m *byName[V]) place(name Text) int {
	if i := m.find(name); i >= 0 {
		return i
	}
	if m.names == nil {
		m.names, m.values = make([]Text, 0, 4), make([]V, 0, 4)
	}
	var zero V
	m.names, m.values = append(m.names, name), append(m.values, zero)
	m.memory += len(name) + 2*int(unsafe.Sizeof(zero)+unsafe.Sizeof(name))
	if len(m.names) > fewNames {
		if m.places == nil {
			m.places = map[Text]int{}
		}
		for i := len(m.places); i < len(m.names); i++ {
			m.places[m.names[i]] = i
		}
	}
	return len(m.values) - 1
}

// add is get, but gives a new name a zero value.
func (m *byName[V]) add(name Text) *V {
	i := m.place(name)
	return &m.values[i]
}

func (m *byName[V]) reset() {
	m.names, m.values, m.places, m.memory = m.names[:0], m.values[:0], nil, 0
}
