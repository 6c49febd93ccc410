package main

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/auditapi/auditapi/client"
	"github.com/auditapi/auditapi/internal/proof"
)

func checkpointCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "checkpoint",
		Short:   "Print a signed checkpoint of a log, to keep out of the reach of the database's owner",
		Example: "  auditapi checkpoint > january.txt\n  auditapi checkpoint --after january.txt > february.txt",
		Args:    cobra.NoArgs,
	}
	log := cmd.Flags().String("log", "events", "events or system")
	after := cmd.Flags().String("after", "", "fail unless the log has only grown since the checkpoint in this `FILE`")
	publicKey := cmd.Flags().String("public-key", "", "check signatures with this `KEY`, and not with the one that the server gives")
	cmd.MarkFlagsMutuallyExclusive("log", "after")
	cmd.RunE = printFromServer(func(ctx context.Context, c *client.Client) (_ string, err error) {
		if !cmd.Flag("public-key").Changed {
			if *publicKey, err = c.PublicKey(ctx); err != nil {
				return "", err
			}
		}
		var checkpoint client.Checkpoint
		if !cmd.Flag("after").Changed {
			checkpoint, err = c.Checkpoint(ctx, *publicKey, client.WithLog(client.Log(*log)))
		} else if checkpoint, err = openCheckpoint(*after, *publicKey); err == nil {
			checkpoint, err = c.CheckpointAfter(ctx, checkpoint)
		}
		return checkpoint.String(), err
	})
	cmd.AddCommand(&cobra.Command{
		Use:   "key",
		Short: "Print the public key that signs the tenant's checkpoints and manifests",
		Args:  cobra.NoArgs,
		RunE: printFromServer(func(ctx context.Context, c *client.Client) (string, error) {
			key, err := c.PublicKey(ctx)
			return key + "\n", err
		}),
	})
	return cmd
}

func printFromServer(fetch func(context.Context, *client.Client) (string, error)) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, _ []string) error {
		c, err := connect()
		if err != nil {
			return err
		}
		text, err := fetch(cmd.Context(), c)
		if err == nil {
			_, err = fmt.Fprint(cmd.OutOrStdout(), text)
		}
		return err
	}
}

func openCheckpoint(path, publicKey string) (client.Checkpoint, error) {
	file, err := os.ReadFile(path)
	if err != nil {
		return client.Checkpoint{}, err
	}
	notes, err := proof.SplitCheckpoints(file)
	if err != nil || len(notes) != 1 {
		return client.Checkpoint{}, fmt.Errorf("%s must hold one checkpoint, as this command prints it", path)
	}
	return client.OpenCheckpoint(string(notes[0]), publicKey)
}
