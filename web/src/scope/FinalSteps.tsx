import { useState } from "preact/hooks";
import { addValue } from "../state/route";
import { useSnapshot } from "../state/snapshot";
import { Chips } from "../ui/controls";
import { Dialog } from "../ui/Dialog";
import { ValuePicker } from "./ValuePicker";

/** Says what makes a flow completed, and lets the user choose the steps that do. */
export function FinalSteps({ named = [] }: { named?: string[] }) {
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
          ? "one of these steps has succeeded:"
          : "its latest step has succeeded, unless you name its final step."}
      </p>
      <Chips name="final_step" />
      <button type="button" class="add" onClick={() => setOpen(true)}>
        + Final step
      </button>
      {open && (
        <Dialog title="Which step completes a flow?" onClose={() => setOpen(false)}>
          <ValuePicker field="activity_type" scope={scope} onPick={pick} />
        </Dialog>
      )}
    </div>
  );
}
