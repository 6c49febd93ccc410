import { useState } from "preact/hooks";
import { addValue } from "../state/route";
import { useSnapshot } from "../state/snapshot";
import { Chips } from "../ui/controls";
import { Dialog } from "../ui/Dialog";
import { Text } from "../ui/Text";
import { ValuePicker } from "./ValuePicker";

/** Says what makes a flow completed, and lets the user choose the steps that do. */
export function FinalSteps({ named = [], unmatched }: { named?: string[]; unmatched?: string[] }) {
  const { scope } = useSnapshot();
  const [open, setOpen] = useState(false);
  const pick = (step: string) => {
    setOpen(false);
    addValue("final_step", step);
  };

  return (
    <div class="toolbar">
      <p class="muted">
        Figures cover whole flows. A flow counts as completed when{" "}
        {named.length
          ? "one of these steps has succeeded, if its type has any of them:"
          : "its latest step has succeeded, unless you name its final step."}
      </p>
      <Chips name="final_step" />
      <button type="button" class="add" onClick={() => setOpen(true)}>
        + Final step
      </button>
      <Unmatched steps={unmatched} />
      {open && (
        <Dialog title="Which step completes a flow?" onClose={() => setOpen(false)}>
          <ValuePicker field="activity_type" scope={scope} onPick={pick} />
        </Dialog>
      )}
    </div>
  );
}

/** A final step that is misspelled leaves every flow unfinished. */
export function Unmatched({ steps }: { steps?: string[] }) {
  if (!steps?.length) return null;
  return (
    <p class="caution" role="note">
      No flow here has the final step <Text>{steps.join(" or ")}</Text>. Check its spelling.
    </p>
  );
}
