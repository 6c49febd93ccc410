package completeness_test

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/auditapi/auditapi/internal/completeness"
)

// scripted serves pages in turn, each with the given total.
func scripted(pages [][]int, total int64) completeness.Source[int] {
	return completeness.Source[int]{
		Compare: cmp.Compare[int],
		Fetch: func(_ context.Context, r completeness.Request) (completeness.Page[int], error) {
			i, _ := strconv.Atoi(r.Cursor)
			page := completeness.Page[int]{Items: pages[i], TotalInScope: &total}
			if i+1 < len(pages) {
				page.NextCursor = strconv.Itoa(i + 1)
			}
			return page, nil
		},
	}
}

// Of all that a server could make of the set {0, 1, 2} in up to six items and
// page breaks, a walk accepts just the set itself, in order, with no empty page.
func TestEveryShortWalk(t *testing.T) {
	accepted := 0
	var try func(pages [][]int, room int)
	try = func(pages [][]int, room int) {
		whole := slices.Equal(slices.Concat(pages...), []int{0, 1, 2}) &&
			!slices.ContainsFunc(pages, func(page []int) bool { return len(page) == 0 })
		var got []int
		_, err := scripted(pages, 3).Walk(t.Context(), func(items []int) error {
			got = append(got, items...)
			return nil
		})
		if whole && (err != nil || len(got) != 3) || !whole && !errors.Is(err, completeness.ErrIncomplete) {
			t.Fatalf("the pages %v gave %v, %v", pages, got, err)
		}
		if whole {
			accepted++
		}
		if last := len(pages) - 1; room > 0 {
			try(append(slices.Clip(pages), nil), room-1)
			for item := range 3 {
				try(append(pages[:last:last], append(slices.Clip(pages[last]), item)), room-1)
			}
		}
	}
	if try([][]int{nil}, 6); accepted != 4 {
		t.Errorf("accepted %d walks, but three items split into pages in 4 ways", accepted)
	}
}

func TestCursorThatComesBackLater(t *testing.T) {
	cursors, calls := []string{"a", "b", "a", ""}, 0
	source := completeness.Source[int]{Compare: cmp.Compare[int], Fetch: func(context.Context, completeness.Request) (completeness.Page[int], error) {
		calls++
		return completeness.Page[int]{Items: []int{calls}, NextCursor: cursors[calls-1], TotalInScope: new(int64(4))}, nil
	}}
	if _, err := source.Walk(t.Context(), func([]int) error { return nil }); !errors.Is(err, completeness.ErrIncomplete) {
		t.Errorf("Walk: %v", err)
	}
}

// synctest fails this test if a fetch outlives the walk, or if the walk waits for ever.
func TestWalkFetchesOnePageAhead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		source := scripted([][]int{{0}, {1}, {2}, {3}}, 4)
		fetch, secondBegun := source.Fetch, make(chan struct{})
		var begun atomic.Int32
		source.Fetch = func(ctx context.Context, r completeness.Request) (completeness.Page[int], error) {
			begun.Add(1)
			switch r.Cursor {
			case "":
				r.Hint("1")
				<-secondBegun
			case "1":
				close(secondBegun)
			default:
				<-ctx.Done()
			}
			return fetch(ctx, r)
		}
		stop := errors.New("stop")
		_, err := source.Walk(t.Context(), func(items []int) error {
			if synctest.Wait(); int(begun.Load()) != items[0]+2 {
				t.Errorf("at page %d, %d fetches have begun", items[0], begun.Load())
			}
			if items[0] == 1 {
				return stop
			}
			return nil
		})
		if !errors.Is(err, stop) {
			t.Errorf("Walk: %v", err)
		}
	})
}

func TestPositionNeedsAKeyThatSurvivesJSON(t *testing.T) {
	type item struct {
		Name string
		key  int
	}
	source := completeness.Source[item]{
		Compare: func(a, b item) int { return cmp.Compare(a.key, b.key) },
		Fetch: func(context.Context, completeness.Request) (completeness.Page[item], error) {
			return completeness.Page[item]{Items: []item{{key: 1}}, TotalInScope: new(int64(1))}, nil
		},
	}
	if _, err := source.Resume(t.Context(), completeness.Position{}, nil); !errors.Is(err, completeness.ErrPosition) {
		t.Errorf("Resume: %v", err)
	}
}
