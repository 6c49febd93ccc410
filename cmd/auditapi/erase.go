package main

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/google/uuid"
	"github.com/spf13/cobra"

	"github.com/auditapi/auditapi/client"
)

func eraseCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "erase (--actor-id ID | --entity-type TYPE --entity-id ID)",
		Short: "Destroy the restricted values of one actor or entity",
		Long: `Destroy the restricted values of every event of one actor or entity, in the log and in the archive.
The events stay, with their standard fields. It cannot be undone, and needs a key with admin.
Events under a legal hold keep their values until the hold is released.`,
		Example: "  auditapi erase --actor-id u-7 --dry-run\n  auditapi erase --entity-type Vehicle --entity-id V-1042",
		Args:    cobra.NoArgs,
	}
	var actor string
	var entity client.EntityKey
	flags := cmd.Flags()
	once(flags, "actor-id", "the `ID` of the actor", setText(&actor))
	once(flags, "entity-id", "the `ID` of the entity", setText(&entity.ID))
	once(flags, "entity-type", "the `TYPE` of the entity", setText(&entity.Type))
	untyped := flags.Bool("no-entity-type", false, "the entity has no type")
	dryRun := flags.Bool("dry-run", false, "say what would go, and erase nothing")
	view := viewFlags(cmd, nil)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ofActor := actor != "" && entity == client.EntityKey{} && !*untyped
		ofEntity := actor == "" && entity.ID != "" && (entity.Type == "") == *untyped
		if !ofActor && !ofEntity {
			return errors.New("give --actor-id alone, or --entity-id with either --entity-type or --no-entity-type")
		}
		c, err := connect()
		if err != nil {
			return err
		}
		var x client.Erasure
		switch ctx := cmd.Context(); {
		case *dryRun && ofActor:
			x, err = c.PreviewEraseActor(ctx, actor)
		case *dryRun:
			x, err = c.PreviewEraseEntity(ctx, entity)
		case ofActor:
			x, err = c.EraseActor(ctx, actor)
		default:
			x, err = c.EraseEntity(ctx, entity)
		}
		if err != nil && x.ID != uuid.Nil {
			return fmt.Errorf("%w\nThe server goes on with the erasure: see GET /v1/erasures/%v", err, x.ID)
		} else if err != nil {
			return err
		}
		return printErasure(view, x)
	}
	return cmd
}

func printErasure(v *view, x client.Erasure) error {
	erased := "ERASED"
	if x.DryRun {
		erased = "WOULD ERASE"
	}
	err := printRows(v, []client.Erasure{x},
		textColumn("ACTOR", "actor_id"), textColumn("TYPE", "entity_type"), textColumn("ENTITY", "entity_id"),
		listColumn("OTHER IDS", "other_entity_ids"), numberColumn(erased, "erased"), numberColumn("ALREADY ERASED", "already_erased"),
		numberColumn("HELD", "held"), numberColumn("AS OF", "as_of"), textColumn("ERASURE", "id"))
	if err != nil {
		return err
	}
	for _, hold := range slices.SortedFunc(maps.Keys(x.HeldBy), func(a, b uuid.UUID) int { return slices.Compare(a[:], b[:]) }) {
		v.notef("Hold %v keeps the values of %s until it is released.", hold, plural(x.HeldBy[hold], "event"))
	}
	if x.Erased+x.AlreadyErased+x.Held == 0 {
		v.notef("No event of that actor or entity has restricted values. Ids match exactly.")
	}
	if x.DryRun {
		v.notef("This was a dry run, and nothing was erased.")
	}
	return nil
}
